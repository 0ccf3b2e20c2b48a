"""The posterior of the range of P(Ã=1 | x), from how the observed groups fall along a ranking.

In rank bin b the count of Ã=1 is binomial with the rate low + (high − low)·purity[b]. The purity
curve is unknown, so the likelihood is worked out for thousands of curves on a grid of ranges.
"""

from dataclasses import dataclass

import numpy as np

from fairnoise._core.checks import Floats, Ints

from .purity_curves import EDGES, Curves, draw_curves

GRID = 24
# Purities are rounded to these levels, which makes the likelihood one matrix product.
LEVELS = np.sin(np.linspace(0, np.pi / 2, 48)) ** 2
# Each pass draws 2^power curves, in the region that the pass before found plausible.
PASSES = (10, 13)
PLAUSIBLE = 10.0
# The prior odds that a flip rate is exactly 0, as under PU noise or none.
ZERO_ODDS = 0.05


@dataclass(frozen=True)
class RangePosterior:
    """`log_likelihood[c, r]` of curve c and range r, at most 0, with the ranges and their prior."""

    curves: Curves
    low: Floats
    high: Floats
    prior: Floats
    log_likelihood: Floats

    def weights(self, curve_prior: Floats, temper: float = 1.0) -> Floats:
        """The posterior over curves and ranges, with the likelihood to the power `temper`."""
        joint: Floats = temper * self.log_likelihood
        np.exp(joint, out=joint)
        joint *= curve_prior[:, None]
        joint *= self.prior
        joint /= joint.sum()
        return joint


def count_by_rank(ranks: Floats, a: Ints) -> Floats:
    """counts[j, b]: the rows with Ã=j in rank bin b."""
    return np.array([np.histogram(ranks[a == j], EDGES)[0] for j in (0, 1)], dtype=float)


def range_posterior(counts: Floats, zero: str | None) -> RangePosterior:
    """The posterior for `count_by_rank`'s counts; `zero` holds one end at 0 or 1."""
    rate = counts[1].sum() / counts.sum()
    # Each end is placed by its flip rate's share of the most that it could be.
    spans = [(0.0, 0.0 if zero == name else 0.99) for name in ("alpha", "beta")]
    base_rates = (0.0, 1.0)
    for power in PASSES:
        curves = draw_curves(power, *base_rates)
        axes = [np.unique(np.linspace(*span, GRID)) for span in spans]
        shares = [grid.ravel() for grid in np.meshgrid(*axes)]
        steps = [(most - least) / (GRID - 1) or 1.0 for least, most in spans]
        low, high = rate * shares[0], 1 - (1 - rate) * shares[1]
        fit = _log_likelihood(counts, curves, low, high)
        plausible = fit > -PLAUSIBLE
        ranges, shapes = plausible.any(axis=0), curves.base_rate[plausible.any(axis=1)]
        base_rates = max(shapes.min() - 0.01, 0), min(shapes.max() + 0.01, 1)
        spans = [
            (max(share[ranges].min() - step, 0), min(share[ranges].max() + step, span[1]))
            for share, step, span in zip(shares, steps, spans, strict=True)
        ]
    prior = np.prod(
        [
            np.where(s == 0, 0.5 + ZERO_ODDS / step, 1)
            for s, step in zip(shares, steps, strict=True)
        ],
        axis=0,
    )
    return RangePosterior(curves, low, high, prior, fit)


def _log_likelihood(counts: Floats, curves: Curves, low: Floats, high: Floats) -> Floats:
    level = np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, curves.purity)
    cells = (level + len(LEVELS) * np.arange(len(level))[:, None]).ravel()
    totals = [
        np.bincount(cells, np.tile(row, len(level)), len(level) * len(LEVELS)) for row in counts
    ]
    chance = np.clip(low + (high - low) * LEVELS[:, None], 1e-4, 1 - 1e-4)
    fit = np.hstack([t.reshape(len(level), -1) for t in totals]) @ np.log([*(1 - chance), *chance])
    fit -= fit.max()
    # Far below this the exponential underflows, which is slow.
    relative: Floats = np.maximum(fit, -300, out=fit)
    return relative
