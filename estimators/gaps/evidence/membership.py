"""What each row counts for in each cell 2a + y of true group and label."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints
from fairnoise.simulator.noise.channel import draw_categories


class Membership(Protocol):
    """Rows are summed into columns, and `spread[column]` is a column's weight in each (a, y)."""

    counts: Floats  # the weight in each column
    spread: Floats
    frequency: Floats | None  # how often each row occurs, if not once; every sum includes it

    def totals(self, values: Floats) -> Floats:
        """The sum of the rows' values in each column."""

    def binned(self, bins: Ints, size: int) -> Floats:
        """The weight of each bin's rows in each column."""

    def by_row(self, prices: NDArray[Any]) -> NDArray[Any]:
        """What each row pays, given a price for each column."""

    def columns(self, rng: np.random.Generator) -> Ints:
        """A column for each row, drawn where the row has several."""

    def widened(self, kept: NDArray[np.bool_], y: Ints) -> "Membership":
        """The same among more rows, of which those not `kept` are in no group."""


def _padded(weights: Floats, kept: NDArray[np.bool_]) -> Floats:
    padded = np.zeros((len(kept), weights.shape[1]))
    padded[kept] = weights
    return padded


class CellMembership:
    """Each row is in one observed cell 2j + y, which is the fast case.

    `mixing[a, j]`, or `[y, a, j]` by label, is what observed group j counts for in true group a.
    """

    def __init__(
        self,
        a: Ints,
        y: Ints,
        k: int,
        mixing: Floats | None = None,
        frequency: Floats | None = None,
    ) -> None:
        self.cell, self.frequency = 2 * a + y, frequency
        self.counts: Floats = np.bincount(self.cell, frequency, minlength=2 * k).astype(float)
        by_label = np.broadcast_to(np.eye(k) if mixing is None else mixing, (2, k, k))
        self.spread: Floats = np.einsum("yaj,yz->jyaz", by_label, np.eye(2)).reshape(2 * k, k, 2)

    def totals(self, values: Floats) -> Floats:
        if self.frequency is not None:
            values = values * self.frequency
        return np.bincount(self.cell, values, minlength=len(self.counts)).astype(float)

    def binned(self, bins: Ints, size: int) -> Floats:
        width = len(self.counts)
        table = np.bincount(bins * width + self.cell, self.frequency, minlength=size * width)
        return table.reshape(size, width).astype(float)

    def by_row(self, prices: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(prices[self.cell])

    def columns(self, rng: np.random.Generator) -> Ints:
        return self.cell

    def widened(self, kept: NDArray[np.bool_], y: Ints) -> Membership:
        return RowMembership(_padded(self.spread.sum(axis=2)[self.cell], kept), y)


class RowMembership:
    """Each row has weights of its own, shaped (rows, groups).

    `weights` measure a gap. `guide` prices the rows for a learner, and may be a smoother guess.
    """

    frequency: Floats | None = None

    def __init__(self, weights: Floats, y: Ints, guide: Floats | None = None) -> None:
        self.y, k = y, weights.shape[1]
        self.table = (weights[:, :, None] * np.eye(2)[y][:, None, :]).reshape(len(y), 2 * k)
        self.guide = weights if guide is None else guide
        self.counts: Floats = self.table.sum(axis=0)
        self.spread: Floats = np.eye(2 * k).reshape(2 * k, k, 2)

    def totals(self, values: Floats) -> Floats:
        return np.asarray(values @ self.table)

    def binned(self, bins: Ints, size: int) -> Floats:
        return np.column_stack([np.bincount(bins, c, minlength=size) for c in self.table.T])

    def by_row(self, prices: NDArray[Any]) -> NDArray[Any]:
        by_label = self.guide @ prices.reshape(-1, 2)
        return np.asarray(np.where(self.y, by_label[:, 1], by_label[:, 0]), dtype=prices.dtype)

    def columns(self, rng: np.random.Generator) -> Ints:
        chances = self.guide.clip(1e-12)
        return 2 * draw_categories(chances / chances.sum(axis=1, keepdims=True), rng) + self.y

    def widened(self, kept: NDArray[np.bool_], y: Ints) -> Membership:
        weights = self.table[:, 0::2] + self.table[:, 1::2]
        return RowMembership(_padded(weights, kept), y, _padded(self.guide, kept))
