"""The estimators of a flip matrix that the benchmark sets beside `MatrixEstimator`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairnoise._core.checks import Floats, Ints, check_rate
from fairnoise._core.errors import InputError
from fairnoise.simulator import MatrixNoise
from fairnoise.simulator.groups import UNLABELLED

from .base import NoiseEstimator
from .matrix import GroupScores, MatrixFromScores
from .published.confident import ROUNDING
from .rows import EstimatorRows


@dataclass(kw_only=True, eq=False, repr=False)
class AnchorPoints(MatrixFromScores):
    """Patrini, Rozza, Menon, Nock and Qu (2017): row a is the scores of one anchor of group a.

    The anchor is the row at `quantile` of the scores for group a; 1 takes the greatest.
    """

    quantile: float = 0.97

    def _from_scores(self, scores: GroupScores, rows: EstimatorRows) -> Self:
        place = int(check_rate("quantile", self.quantile) * (len(rows.a) - 1))
        anchors = np.argsort(scores.values, axis=0, kind="stable")[place]
        self.noise_ = _estimate(scores.values[anchors], self, rows)
        return self


class ConfidentJoint(MatrixFromScores):
    """Northcutt, Jiang and Chuang (2021): the confident joint of k groups.

    A row is confidently in a group if its score reaches the mean over that observed group. If that
    holds for several groups, it counts for the one with the greatest score.
    """

    def _from_scores(self, scores: GroupScores, rows: EstimatorRows) -> Self:
        values = scores.values
        means = np.array([column[rows.a == g].mean() for g, column in enumerate(values.T)])
        confident = values >= means - ROUNDING
        guess = np.where(confident.sum(axis=1) > 1, values.argmax(axis=1), confident.argmax(axis=1))
        guess[~confident.any(axis=1)] = UNLABELLED
        self.noise_ = _estimate(_joint(guess, rows), self, rows)
        return self


class SubsetCounts(NoiseEstimator):
    """The counts among rows whose true groups are known, which may be chosen by observed group."""

    needs_labelled_subset = True
    min_group_rows = 1

    def _fit(self, rows: EstimatorRows) -> Self:
        self.noise_ = _estimate(_joint(rows.true_groups, rows), self, rows)
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class ConstantMatrix(NoiseEstimator):
    """Each group always keeps the share `kept`, and the rest is spread evenly over the others."""

    kept: float = 0.75

    min_group_rows = 1

    def _fit(self, rows: EstimatorRows) -> Self:
        k, kept = len(rows.groups), check_rate("kept", self.kept)
        self.noise_ = _estimate(np.where(np.eye(k), kept, (1 - kept) / (k - 1)), self, rows)
        return self


def _joint(a_true: Ints, rows: EstimatorRows) -> Floats:
    """Counts by true and observed group, with each observed group scaled up to its full size."""
    k, known = len(rows.groups), a_true != UNLABELLED
    counts = np.bincount(k * a_true[known] + rows.a[known], minlength=k * k).reshape(k, k)
    for axis, kind in enumerate(("observed", "true")):
        if (sizes := counts.sum(axis=axis)).min() == 0:
            raise InputError(f"no row is counted in the {kind} group {rows.groups[sizes.argmin()]}")
    joint: Floats = counts / counts.sum(axis=0) * np.bincount(rows.a)
    return joint


def _estimate(weights: Floats, estimator: NoiseEstimator, rows: EstimatorRows) -> MatrixNoise:
    flip = weights / weights.sum(axis=1, keepdims=True)
    return MatrixNoise(flip, groups=estimator._names(rows)).as_estimate()
