"""A rate's sums in each observed group, and the limits of its mean there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import betaincinv

from fairnoise._core.checks import Floats, Ints

from .normal import IMAGINED_ROWS


@dataclass(frozen=True, eq=False)
class Moments:
    """The count, sum and sum of squares of a loss in [0, 1], by observed group."""

    count: Floats
    total: Floats
    squares: Floats

    @classmethod
    def of(cls, loss: Floats, groups: Ints, k: int) -> "Moments":
        sums = (np.bincount(groups, v, minlength=k).astype(float) for v in (None, loss, loss**2))
        return cls(*sums)

    @property
    def mean(self) -> Floats:
        mean: Floats = self.total / np.where(self.count > 0, self.count, 1)
        return mean

    def limits(self, tail: float) -> Floats:
        """Each mean's lower and upper limit, each missed with probability about `tail`.

        One more row is put at 0, or at 1, and a beta law is matched to the Bayesian bootstrap of
        the mean. For losses of 0 and 1, these are exactly Clopper and Pearson's limits.
        """
        extra = np.array([[0.0], [1.0]])
        mean = (self.total + extra) / (self.count + 1)
        variance = ((self.squares + extra) / (self.count + 1) - mean**2) / (self.count + 2)
        spread = variance > 1e-300
        size = np.where(spread, mean * (1 - mean) / np.where(spread, variance, 1) - 1, 1)
        limit = betaincinv(size * mean, size * (1 - mean), [[tail], [1 - tail]])
        limits: Floats = np.where(spread & np.isfinite(limit), limit, mean)
        return limits


@dataclass(frozen=True, eq=False)
class SurveyMoments(Moments):
    """With survey weights: each group's [numerator, denominator, size], and their covariance."""

    totals: Floats
    covariance: Floats

    @classmethod
    def of_weighted(
        cls, top: Floats, bottom: Floats, weights: Floats, groups: Ints, k: int
    ) -> Self:
        terms = np.array([top * weights, bottom * weights, weights])
        imagined = IMAGINED_ROWS * np.array([[1.0, 1, 1], [1, 2, 2], [1, 2, 2]])
        totals, blocks = np.zeros((k, 3)), []
        for group in range(k):
            own = terms.take(np.flatnonzero(groups == group), axis=1)
            totals[group], block = own.sum(axis=1), own @ own.T
            blocks.append(block + imagined * (block[2, 2] / max(totals[group, 2], 1e-300)) ** 2)
        return cls(totals[:, 1], totals[:, 0], totals[:, 0], totals, block_diag(*blocks))
