"""Liu and Tao (2016): the extremes of the class probability."""

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range
from fairnoise.estimators.noise.scores import ScoreEstimator


class LiuTao(ScoreEstimator):
    """The range of P(Ã=1 | x), read as the least and the greatest score."""

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        return from_range(scores.min(), scores.max(), a.mean(), self.zero)
