"""Elkan and Noto (2008): their estimators e₁ and e₃."""

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range
from fairnoise.estimators.noise.scores import ScoreEstimator

from .liu_tao import LiuTao


class ElkanNoto(ScoreEstimator):
    """e₁: an observed group's mean score, taken as the chance that a member keeps its group.

    It assumes both that one group is pure and that the true groups do not overlap at all. `zero`
    states only the first: with overlap the scale is too low even then, and even with no noise.
    When both groups are contaminated, it gives about the square of the scale.
    """

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        return from_range(scores[a == 0].mean(), scores[a == 1].mean(), a.mean(), self.zero)


class ElkanNotoMaximum(LiuTao):
    """e₃: the greatest score, taken as that chance. It allows overlap, but not outlying scores.

    Run in both directions it is Liu and Tao's estimator, and gives the same numbers. Ivanov (2020)
    reads a 5% quantile in place of the extreme, which is `MenonQuantiles`.
    """
