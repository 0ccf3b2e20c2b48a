"""Bekker and Davis (2018): tree induction for c estimation."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairnoise._core.checks import Floats, Ints, check_count
from fairnoise.estimators.noise.base import TwoGroupEstimator
from fairnoise.estimators.noise.rates import NoiseEstimate, from_range
from fairnoise.estimators.noise.rows import EstimatorRows
from fairnoise.estimators.noise.scores import assign_folds

PIECES = 4
MIN_ROWS = 10
# The max-bepp criterion shrinks a branch's share by this many unseen rows.
BEPP = 5
ROUNDS = 2


@dataclass(kw_only=True, eq=False, repr=False)
class Tice(TwoGroupEstimator):
    """The best lower limit on a group's share, over the nodes of a tree grown on other rows.

    Each of `folds` parts grows a tree, and the other parts give the limits. Columns are cut at
    their quartiles, where the authors cut the range into quarters, as `TiceQuarters` does.
    """

    folds: int = 5
    max_splits: int = 500

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        check_count("max_splits", self.max_splits)
        pieces = np.column_stack([self._cut(column) for column in rows.features.T])
        fold = assign_folds(rows.a, self.folds, rows.rng)
        low = 0.0 if self.zero == "alpha" else 1 - self._frequency(pieces, 1 - rows.a, fold)
        high = 1.0 if self.zero == "beta" else self._frequency(pieces, rows.a, fold)
        return from_range(low, high, rows.noisy_rate, self.zero)

    def _cut(self, column: Floats) -> Ints:
        values = np.unique(column)
        edges = values[:-1] if len(values) <= PIECES else np.quantile(column, [0.25, 0.5, 0.75])
        return np.searchsorted(edges, column)

    def _frequency(self, pieces: Ints, member: Ints, fold: Ints) -> float:
        """The label frequency c: the greatest P(member | x)."""
        c = 0.5
        for _ in range(ROUNDS):
            c = float(np.mean([self._best(pieces, member, fold == k, c) for k in np.unique(fold)]))
        return c

    def _best(self, pieces: Ints, member: Ints, growing: Ints, c: float) -> float:
        grow, held = np.flatnonzero(growing), np.flatnonzero(~growing)
        delta = max(0.025, 1 / (1 + 0.004 * len(held)))
        # Cantelli's inequality puts the limit this far, over the root of the rows, below a share.
        spread = np.sqrt(c * (1 - c) * (1 - delta) / delta)

        def limit(rows: Ints) -> float:
            return float(member[rows].sum() / len(rows) - spread / np.sqrt(len(rows)))

        best = float(member[held].mean())
        order = itertools.count()
        queue = [(0.0, next(order), grow, held)]
        for _ in range(self.max_splits):
            if not queue:
                break
            for grow, held in _split(pieces, member, *heapq.heappop(queue)[2:]):
                if len(held) >= MIN_ROWS:
                    best = max(best, limit(held))
                can_improve = member[held].sum() * (1 - best) ** 2 > spread**2
                if can_improve and len(grow) > MIN_ROWS and np.ptp(member[grow]) > 0:
                    heapq.heappush(queue, (-limit(grow), next(order), grow, held))
        return best


class TiceQuarters(Tice):
    """TIcE with its authors' cuts: each column's range in four equal parts."""

    def _cut(self, column: Floats) -> Ints:
        edges = np.linspace(column.min(), column.max(), PIECES + 1)[1:-1]
        return np.searchsorted(edges, column, side="right")


def _split(pieces: Ints, member: Ints, grow: Ints, held: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The branches of the column with the purest branch; none if no column divides the rows."""
    cells = pieces[grow] + PIECES * np.arange(pieces.shape[1])
    sizes, members = (
        np.bincount(part.ravel(), minlength=PIECES * pieces.shape[1]).reshape(-1, PIECES)
        for part in (cells, cells[member[grow] == 1])
    )
    merit = np.where(sizes < len(grow), members / (sizes + BEPP), 0).max(axis=1)
    if merit.max() > 0:
        column = pieces[:, merit.argmax()]
        for piece in range(PIECES):
            yield grow[column[grow] == piece], held[column[held] == piece]
