"""Running a one-way mixture-proportion estimator in both directions."""

from collections.abc import Callable

from fairnoise._core.checks import Floats, Ints

from .rates import NoiseEstimate, from_proportions
from .scores import ScoreEstimator


def both_ways(proportion: Callable[[int], float], zero: str | None) -> NoiseEstimate:
    """The rates from `proportion(g)`: the largest share of the other group inside group g."""
    kappa1 = 0.0 if zero == "alpha" else proportion(1)
    kappa0 = 0.0 if zero == "beta" else proportion(0)
    return from_proportions(kappa1, kappa0, zero)


class ProportionFromScores(ScoreEstimator):
    """A one-way method on scores that are high where the component is likely."""

    def _proportion(self, mixture: Floats, component: Floats) -> float:
        raise NotImplementedError

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        def proportion(group: int) -> float:
            towards_other = 1 - scores if group else scores
            return self._proportion(towards_other[a == group], towards_other[a != group])

        return both_ways(proportion, self.zero)
