"""Evidence: what is known about each row's true group."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.features import Features
from fairnoise.estimators.gaps.limits import GroupMeans
from fairnoise.simulator.measures.measure import GroupRate, Measure

from .membership import Membership


def likeliest(scores: Floats) -> Ints:
    """`argmax` of each row, which numpy is slow at where the columns are few and long."""
    best, codes = scores[:, 0], np.zeros(len(scores), np.int16)
    for group in range(1, scores.shape[1]):
        codes = np.maximum(codes, (scores[:, group] > best) * np.int16(group))
        best = np.maximum(best, scores[:, group])
    return codes.astype(np.int64)


@dataclass(frozen=True, eq=False)
class Evidence(ABC):
    """Gives each row a weight for each true group, and the uncertainty of the means that follow.

    `survey` holds the number of people that each row stands for, with a mean of 1, or None.
    """

    groups: tuple[Hashable, ...]
    survey: Floats | None

    method: ClassVar[str]
    assumes: ClassVar[str]
    # Whether `membership` gives the same means as `means`, so that a learner can hold them itself.
    is_linear: ClassVar[bool] = True
    # The fields with an entry for each row, beside `survey`.
    row_fields: ClassVar[tuple[str, ...]]

    @abstractmethod
    def means(self, rate: GroupRate, y_pred: Floats, y: Ints) -> GroupMeans:
        """The true groups' values of one rate."""

    @abstractmethod
    def membership(self, measure: Measure, y: Ints, X: Features) -> Membership:
        """The rows' weights in the true groups, as a learner on the features X takes them."""

    @abstractmethod
    def face_value(self) -> Ints:
        """The group that each row would be given if the evidence were taken for the truth."""

    def cautions(self, measure: Measure, y_pred: Floats, y: Ints) -> list[str]:
        """Signs in the data that this evidence's assumption fails."""
        return []

    def take(self, index: Any) -> Self:
        """The evidence about some of the rows."""
        if getattr(index, "dtype", None) == np.bool_ and index.all():
            return self
        parts = {name: getattr(self, name) for name in ("survey", *self.row_fields)}
        taken: dict[str, Any] = {k: None if v is None else v[index] for k, v in parts.items()}
        return replace(self, **taken)

    def weighted(self, values: Floats) -> Floats:
        """Row values, or a column of them for each group, times the survey weights."""
        return values if self.survey is None else np.asarray((values.T * self.survey).T)

    def naive_means(self, rate: GroupRate, y_pred: Floats, y: Ints) -> Floats:
        """The rate in each group at face value."""
        codes, k = self.face_value(), len(self.groups)
        top, bottom = (np.bincount(codes, self.weighted(v), k) for v in rate.terms(y_pred, y))
        return np.asarray(top / np.where(bottom > 0, bottom, np.nan))

    def undefined(self, rate: GroupRate, group: int, cause: str) -> GroupMeans:
        where = "" if rate.event == "all" else f" among the rows with {rate.event}"
        reason = f"the gap has no estimate: group {self.groups[group]!r} {cause}{where}"
        return GroupMeans(np.full(len(self.groups), np.nan), reason=reason)
