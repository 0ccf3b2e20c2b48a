"""Counting confident rows: Rank Pruning, and its successor, confident learning."""

from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range, from_shares
from fairnoise.estimators.noise.scores import ScoreEstimator

# A mean of equal scores may round to just beyond them.
ROUNDING = 1e-9


def _confident(scores: Floats, a: Ints) -> tuple[Any, Any]:
    """For groups 0 and 1, the rows whose score reaches its mean over that observed group."""
    return scores <= scores[a == 0].mean() + ROUNDING, scores >= scores[a == 1].mean() - ROUNDING


class RankPruning(ScoreEstimator):
    """Northcutt, Wu and Chuang (2017): the flip rates among the confident rows of each group."""

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        zeros, ones = _confident(scores, a)
        return from_range(a[zeros].mean(), a[ones].mean(), a.mean(), self.zero)


class ConfidentLearning(ScoreEstimator):
    """Northcutt, Jiang and Chuang (2021): the confident joint, calibrated to the observed sizes."""

    def _from_scores(self, scores: Floats, a: Ints) -> NoiseEstimate:
        zeros, ones = _confident(scores, a)
        guess = np.where(zeros & ones, scores > 0.5, ones)
        alpha, beta = ((guess != g)[(zeros | ones) & (a == g)].mean() for g in (1, 0))
        return from_shares(alpha, beta, self.zero)
