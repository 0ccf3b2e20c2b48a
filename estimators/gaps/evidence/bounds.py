"""What calibration alone allows (Kallus, Mao and Zhou 2022).

Among rows with a mean probability b and a mean outcome e, the share that is both in the group and
has the outcome lies between max(0, b + e − 1) and min(b, e). Bins of b stand for what the proxy
reads.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fairnoise._core.checks import Floats, Ints
from fairnoise.estimators.gaps.limits import GroupMeans
from fairnoise.simulator.measures.contrasts import Contrast
from fairnoise.simulator.measures.measure import GroupRate

from .normal import IMAGINED_ROWS
from .probabilities import CALIBRATED, Probabilities

BINS = 20
LEAST_BIN_ROWS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class BoundedMeans(GroupMeans):
    """`ends` holds each group's least and greatest rate, and `errors` their standard errors."""

    ends: Floats
    errors: Floats

    def limits(self, tail: float) -> Floats:
        return np.asarray(self.ends + np.array([[1], [-1]]) * self.errors * ndtri(tail)).clip(0, 1)

    def upper(self, contrast: Contrast, tail: float) -> Floats:
        low, high = self.limits(tail)
        return np.where(np.eye(len(low)), -np.inf, contrast.of(high[:, None], low))

    def contrasts(self, contrast: Contrast) -> Floats:
        return self.upper(contrast, 0.5)


def _ends(chance: Floats, top: Floats, bottom: Floats) -> tuple[Floats, Floats]:
    """One group's least and greatest rate, with their standard errors."""
    inside = chance[bottom > 0]
    count = int(np.clip(len(inside) // LEAST_BIN_ROWS, 1, BINS))
    edges = np.unique(np.quantile(inside, np.arange(1, count) / count))
    # A value on an edge, which many rows may share, has a bin to itself.
    bins = np.searchsorted(edges, chance) + np.searchsorted(edges, chance, side="right")
    mass = chance * bottom
    group, outcome, whole = (np.bincount(bins, v)[bins] for v in (mass, top, bottom))
    least = np.where(group + outcome > whole, mass + top - bottom, 0)
    terms = np.array([least, np.where(group < outcome, mass, top)])
    ends = terms.sum(axis=1) / mass.sum()
    spread = ((terms - np.outer(ends, mass)) ** 2).sum(axis=1) + IMAGINED_ROWS * bottom.max() ** 2
    return ends, np.sqrt(spread) / mass.sum()


class Bounds(Probabilities):
    """Gives a range and no estimate."""

    method = "bounds"
    assumes = CALIBRATED
    is_linear = False

    def means(self, rate: GroupRate, y_pred: Floats, y: Ints) -> GroupMeans:
        top, bottom = map(self.weighted, rate.terms(y_pred, y))
        if (sizes := bottom @ self.proxy).min() <= 1e-9:
            return self.undefined(rate, int(sizes.argmin()), "has no weight")
        ends, errors = np.array([_ends(b, top, bottom) for b in self.proxy.T]).transpose(1, 2, 0)
        return BoundedMeans(np.full(len(self.groups), np.nan), ends=ends, errors=errors)
