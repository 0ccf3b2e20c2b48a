"""Evidence: what is known about each row's true group."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.gaps.limits import GroupMeans
from fairnoise.simulator.measures.measure import GroupRate, Measure

from .membership import Membership


class Evidence(ABC):
    """Gives each row a weight for each true group, and the uncertainty of the means that follow."""

    groups: tuple[Hashable, ...]

    @abstractmethod
    def means(self, rate: GroupRate, y_pred: Floats, y: Ints) -> GroupMeans:
        """The true groups' values of one rate."""

    @abstractmethod
    def membership(self, measure: Measure, y: Ints) -> Membership:
        """The rows' weights in the true groups, as a learner takes them."""
