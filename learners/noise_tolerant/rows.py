"""The rows that the reduction learns from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.features import Features, take_rows
from fairnoise.estimators.gaps.evidence.base import Evidence
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.learners.solvers.problem import Problem
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.unmixing import Unmixing


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Features, labels and any weights on the error. `evidence` is about the `grouped` rows."""

    X: Features
    y: Ints
    evidence: Evidence
    grouped: NDArray[np.bool_]
    weights: Floats | None

    def take(self, index: Ints) -> "TrainingRows":
        grouped, weights = (
            self.grouped[index],
            None if self.weights is None else self.weights[index],
        )
        evidence = self.evidence.take((np.cumsum(self.grouped) - 1)[index[grouped]])
        return TrainingRows(take_rows(self.X, index), self.y[index], evidence, grouped, weights)

    def with_group(self) -> "TrainingRows":
        return self if self.grouped.all() else self.take(np.flatnonzero(self.grouped))

    @property
    def frequency(self) -> Floats | None:
        """How often each row occurs, if not once. Such rows all have a group, and no weight."""
        return self.evidence.frequency if isinstance(self.evidence, NoisyLabels) else None

    def _mean(self, values: Floats | Ints) -> float:
        weights = self.frequency if self.weights is None else self.weights
        return float(np.average(values, weights=weights))

    def error(self, rate: Floats | float) -> float:
        return self._mean(np.abs(rate - self.y))

    def constant(self, measure: Measure) -> float:
        """The most accurate constant rate whose gap is 0 in any population."""
        return 0.5 if measure.on_error else float(self._mean(self.y) > 0.5)

    def unmixings(self, measure: Measure) -> list[Unmixing]:
        """Each event's unmixing, if the evidence is noisy labels."""
        if not isinstance(self.evidence, NoisyLabels):
            return []
        return self.evidence.parts(measure, self.y[self.grouped])

    def lost_groups(self, measure: Measure) -> list[Hashable]:
        """The groups of which the correction for noise leaves no rows."""
        lost = [part.clean_shares.argmin() for part in self.unmixings(measure) if not part.usable]
        return sorted({self.evidence.groups[a] for a in lost}, key=str)

    def can_train(self, measure: Measure) -> bool:
        """Whether these rows, a part of all, leave every group some weight in every event."""
        if not self.grouped.any() or self.lost_groups(measure):
            return False
        try:
            self.problem(measure)
        except InputError:
            return False
        return True

    def problem(self, measure: Measure) -> Problem:
        """A row with no group counts in the error alone."""
        known, weights = self.with_group(), self.weights
        members = self.evidence.membership(measure, known.y, known.X)
        if not self.grouped.all():
            members = members.widened(self.grouped, self.y)
            weights = np.ones(len(self.y)) if weights is None else weights
        return Problem(self.y, members, self.evidence.groups, measure, weights)
