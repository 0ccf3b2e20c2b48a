"""The shapes that P(A=1 | rank of a score) may take.

Each curve comes from two normal groups some distance apart, of unequal spread, where a part of
either group may lie beyond all of the other: an anchor region.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from fairnoise._core.checks import Floats
from fairnoise.estimators.noise.rates import scale_between

# Bins of rank, narrower towards the ends, where the curves differ most.
EDGES = np.sin(np.linspace(0, np.pi / 2, 49)) ** 2
TAIL = 0.05
_QUANTILES = np.linspace(-3.3, 3.3, 17)


@dataclass(frozen=True)
class Curves:
    """`purity[c, b]` is the share of group 1 in rank bin b under curve c."""

    base_rate: Floats
    purity: Floats

    def tail_scale(self) -> Floats:
        """The share of the scale that each curve's outer twentieths reveal: 1 if they are pure."""
        weights = np.diff(np.minimum(EDGES, TAIL)) / TAIL
        return scale_between(self.purity @ weights, self.purity @ weights[::-1], self.base_rate)


def draw_curves(power: int, least: float, most: float) -> Curves:
    """2^power curves, spread evenly over the family, with base rates from `least` to `most`."""
    u = qmc.Sobol(6, scramble=False).random_base2(power).T[:, :, None] + 0.5 ** (power + 1)
    base_rate = least + (most - least) * u[0]
    distance = 5.5 * u[1] ** 1.3
    spread = np.exp(0.2 * ndtri(u[2]) * np.minimum(distance / 2, 1))
    anchored = u[3] < 0.5
    anchor0 = anchored * 0.7 * u[4] ** 1.5
    anchor1 = anchored * np.minimum(0.7 * u[4] ** 1.5 * np.exp(0.5 * ndtri(u[5])), 0.95)

    cuts = np.sort(np.hstack([_QUANTILES + 0 * distance, distance + spread * _QUANTILES]), axis=1)
    zeros = (1 - anchor0) * np.diff(ndtr(cuts), prepend=0, append=1)
    ones = (1 - anchor1) * np.diff(ndtr((cuts - distance) / spread), prepend=0, append=1)
    zeros = (1 - base_rate) * np.hstack([anchor0, zeros, 0 * anchor0])
    ones = base_rate * np.hstack([0 * anchor1, ones, anchor1])
    # Shifting each curve by its number lets one interpolation serve them all.
    shift = np.arange(len(base_rate))[:, None]
    below = np.interp(shift + EDGES, np.cumsum(zeros + ones), np.cumsum(ones), left=0)
    purity = np.clip(np.diff(below) / np.diff(EDGES), 0, 1)
    return Curves(base_rate[:, 0], purity)
