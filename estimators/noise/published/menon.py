"""Menon, van Rooyen, Ong and Williamson (2015): quantiles of the class probability."""

from dataclasses import dataclass

import numpy as np

from fairnoise._core.checks import Floats, Ints, check_rate
from fairnoise._core.errors import InputError
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range
from fairnoise.estimators.noise.scores import ScoreEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class MenonQuantiles(ScoreEstimator):
    """The range of P(Ã=1 | x), read at `quantile` and 1 − `quantile` of the scores."""

    quantile: float = 0.05

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        if check_rate("quantile", self.quantile) >= 0.5:
            raise InputError(f"quantile must be below 0.5; got {self.quantile}")
        low, high = np.quantile(scores, [self.quantile, 1 - self.quantile])
        return from_range(low, high, a.mean(), self.zero)
