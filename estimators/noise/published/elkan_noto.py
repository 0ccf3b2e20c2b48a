"""Elkan and Noto (2008): their estimator e₁."""

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range
from fairnoise.estimators.noise.scores import ScoreEstimator


class ElkanNoto(ScoreEstimator):
    """The mean score of an observed group, taken as the chance that a member keeps its group.

    That is right for a group that is pure and does not overlap the other, as in PU data, so give
    `zero`. When both groups are contaminated, it gives about the square of the scale.
    """

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        return from_range(scores[a == 0].mean(), scores[a == 1].mean(), a.mean(), self.zero)
