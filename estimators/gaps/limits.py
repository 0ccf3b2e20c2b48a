"""Confidence limits for the true groups' rates, and for the contrast between any two.

A rate or a contrast is a ratio N/D of functions of independent estimates. As in Fieller's method,
a value θ is kept while the interval for N − θD holds 0. That interval is built from each
estimate's own limits (MOVER; Zou and Donner 2008), so it follows their skew at small counts and
equals the delta method's at large ones.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import brentq

from fairnoise._core.checks import Floats
from fairnoise.simulator.measures.contrasts import Contrast

# From a tail probability to each group's numerator and denominator. Both are indexed [lower or
# upper, which estimate is moved to that limit, group], and the last move changes nothing.
Moves: TypeAlias = Callable[[float], tuple[Floats, Floats]]


def _upper_limit(top: Floats, bottom: Floats, least: float, most: float) -> float:
    """The upper limit of a ratio that lies in [`least`, `most`], from its moved parts."""

    def margin(theta: float) -> float:
        values = top - theta * bottom
        rises = (values - values[0, -1]).max(axis=0).clip(0)
        return float(values[0, -1] + np.sqrt(rises @ rises))

    if bottom[0, -1] <= 0:
        return most
    start = float(np.clip(top[0, -1] / bottom[0, -1], least, most))
    # The limit is also `most` where no value in the range fits the data.
    if margin(most) >= 0 or margin(start) < 0:
        return most
    return float(brentq(margin, start, most, xtol=1e-10))


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """The true groups' rates in one event, and what their uncertainty comes from.

    Where they have no estimate, `estimate` is NaN, `moves` is None and `reason` says why.
    """

    estimate: Floats
    moves: Moves | None = None
    reason: str | None = None
    scale: float = math.nan

    def contrasts(self, contrast: Contrast) -> Floats:
        """[a, b] is the contrast of group a with group b, at the widest that is allowed."""
        values = contrast.of(self.estimate[:, None], self.estimate)
        return np.where(np.eye(len(values)), -np.inf, values)

    def limits(self, tail: float) -> Floats:
        """Each group's lower and upper limit, shaped (2, groups)."""
        limits = np.outer([0.0, 1.0], np.ones(len(self.estimate)))
        if self.moves is not None:
            sums, sizes = (np.moveaxis(part, -1, 0) for part in self.moves(tail))
            for a, (top, bottom) in enumerate(zip(sums, sizes, strict=True)):
                limits[0, a] = 1 - _upper_limit(bottom - top, bottom, 0, 1)
                limits[1, a] = _upper_limit(top, bottom, 0, 1)
        return limits

    def upper(self, contrast: Contrast, tail: float) -> Floats:
        """[a, b] is an upper limit for the contrast of group a with group b."""
        k = len(self.estimate)
        fractions = np.full((k, k), contrast.fraction_range[1])
        if self.moves is not None:
            sums, sizes = (np.moveaxis(part, -1, 0) for part in self.moves(tail))
            for a, b in itertools.permutations(range(k), 2):
                parts = contrast.fraction(
                    sums[a] * sizes[b], sums[b] * sizes[a], sizes[a] * sizes[b]
                )
                fractions[a, b] = _upper_limit(*parts, *contrast.fraction_range)
        return np.where(np.eye(k), -np.inf, contrast.from_fraction(fractions))
