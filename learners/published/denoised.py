"""Constraints denoised through the matrix inverse (Celis, Huang, Keswani and Vishnoi 2021)."""

from dataclasses import replace
from typing import Any

from fairnoise._core.checks import Floats, Ints, Seed, check_rate
from fairnoise._core.errors import InputError
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.learners.fair.classifier import FairClassifier
from fairnoise.learners.noise_tolerant.noise_source import as_flips
from fairnoise.learners.solvers.problem import Problem, Tolerance, tolerances
from fairnoise.simulator.measures.contrasts import RATIO
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.measures.registry import get_constraint


class MatrixInverseClassifier(FairClassifier):
    """Constrain the group means that the inverse of the flip matrix recovers. Provisional.

    With `ratio`, the constraint is that of Celis et al. with their floor and slack at 0; the study
    method `celis` has both. They bound no difference. It is solved by FairClassifier's reduction,
    where they minimise a logistic loss directly.

    Parameters
    ----------
    noise : known noise, among any number of groups.
    ratio : require least mean ≥ `ratio` × greatest mean, as they do, in place of τ. With
        demographic parity this is the disparate-impact ratio.
    estimator, constraint, tau, random_state : as for FairClassifier.
    """

    takes_group_weights = False

    def __init__(
        self,
        estimator: Any = None,
        noise: Any = None,
        *,
        constraint: str = "demographic_parity",
        tau: Tolerance = 0.05,
        ratio: float | None = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, constraint=constraint, tau=tau, random_state=random_state)
        self.noise = noise
        self.ratio = ratio

    def _problem(
        self, y: Ints, groups: Any, constraint: Measure, sample_weight: Any, group_weights: Any
    ) -> Problem:
        if group_weights is not None:
            raise InputError("this learner takes its group weights from noise")
        flips, codes, labels = as_flips(self.noise, groups)
        members = NoisyLabels(labels, None, codes, flips).membership(constraint, y)
        if self.ratio is not None:
            check_rate("ratio", self.ratio)
            constraint = replace(constraint, contrast=RATIO)
        return Problem(y, members, labels, constraint, sample_weight)

    def _tolerances(self) -> Floats:
        return tolerances(self.tau if self.ratio is None else self.ratio, self._summary.constraint)

    def _reported(self) -> Measure:
        return get_constraint(self._summary.constraint.name)
