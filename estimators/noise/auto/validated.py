"""α and β from the ranking together with validated rows, which show how pure its ends are.

The ranking alone fixes P(Ã=1 | rank), but not how far beyond its range the flip rates lie. So
curves are drawn from its posterior, each is widened by a grid of amounts, and the validated rows
weigh the results.
"""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from fairnoise._core.checks import Floats
from fairnoise.estimators.noise.rates import NoiseEstimate
from fairnoise.estimators.noise.subset import from_validated

from .overlaps import Overlaps
from .posterior import Likelihood, flip_range
from .summary import interval

DRAWS = 400
# An end stays as drawn with the chance AS_DRAWN. Otherwise it moves a uniform share of the way to
# 0 or 1, which is gridded by its square root.
STEPS = np.linspace(0, 1, 33)
AS_DRAWN = 0.5
TINY = 1e-6
# The validated rows are used alone if their own scale has a standard error below PRECISE, which
# the curves cannot better, or lies CONFLICT standard errors from the joint estimate.
PRECISE, CONFLICT = 0.015, 3.3


def with_validated(
    fit: Likelihood, validated: Floats, zero: str | None, rng: np.random.Generator
) -> NoiseEstimate:
    """The estimate, from `validated[a, j, b]`: the rows with A=a and Ã=j in rank bin b."""
    both, cells = _posterior_mean(fit, validated, zero, rng), validated.sum(axis=2)
    free = np.array([zero != "beta", zero != "alpha"])
    wrong, sizes = np.array([cells[1, 0], cells[0, 1]])[free], cells.sum(axis=0)[free]
    if not sizes.all():
        return both
    expected = np.array([both.beta, both.alpha])[free]
    error = np.sqrt(((expected * (1 - expected) + 1 / sizes) / sizes).sum())
    if error < PRECISE:
        return from_validated(cells, zero, 0.95)
    if abs((wrong / sizes - expected).sum()) < CONFLICT * error:
        return both
    return replace(
        from_validated(cells, zero, 0.95),
        doubt="the features and the validated rows disagree about the noise, so the estimate rests "
        "on the validated rows alone. The flips may depend on the features, or the validated rows "
        "may not be a random sample of each observed group",
    )


def _posterior_mean(
    fit: Likelihood, validated: Floats, zero: str | None, rng: np.random.Generator
) -> NoiseEstimate:
    rate = fit.noisy_rate
    chance, low, high = _draw(fit, zero, rng)
    moves = np.pad((STEPS[:-1] + np.diff(STEPS) * rng.random((DRAWS, 1))) ** 2, ((0, 0), (1, 0)))
    prior = np.append(AS_DRAWN, (1 - AS_DRAWN) * np.diff(STEPS**2))
    low = low * (1 - moves)
    high = high + (1 - high) * moves

    # P(A=1, Ã=1 | rank) is high·(chance − low)/(high − low), and likewise for the other cells.
    by_bin, by_cell = validated.sum(axis=1), validated.sum(axis=2)
    of_low = np.log(np.maximum(chance[:, None] - low[:, :, None], TINY)) @ by_bin[1]
    of_low += xlogy(by_cell[0, 1], np.maximum(low, TINY)) + by_cell[0, 0] * np.log1p(-low)
    of_high = np.log(np.maximum(high[:, :, None] - chance[:, None], TINY)) @ by_bin[0]
    of_high += xlogy(by_cell[1, 0], np.maximum(1 - high, TINY)) + by_cell[1, 1] * np.log(high)
    observed = validated.sum(axis=0)
    of_curve = np.log1p(-chance) @ observed[0] + np.log(chance) @ observed[1]
    low, high = low[:, :, None], high[:, None, :]
    joint = of_low[:, :, None] + of_high[:, None, :] - validated.sum() * np.log(high - low)
    joint -= of_curve[:, None, None]

    weights = np.exp(np.maximum(joint - joint.max(), -200)) * np.outer(prior, prior)
    weights /= weights.sum()
    alpha = low * (high - rate) / (high - low) / rate
    beta = (1 - high) * (rate - low) / (high - low) / (1 - rate)
    return NoiseEstimate(
        float(np.vdot(weights, alpha)),
        float(np.vdot(weights, beta)),
        interval=interval(alpha, beta, weights, fit.sizes),
    )


def _draw(
    fit: Likelihood, zero: str | None, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Curves of P(Ã=1 | rank bin) from the posterior, with the flip rates that go with each."""
    cumulative = np.cumsum(fit.relative * fit.area)
    places = (np.arange(DRAWS) + rng.random(DRAWS)) / DRAWS * cumulative[-1]
    c, i, j = np.unravel_index(np.searchsorted(cumulative, places), fit.relative.shape)
    base_rate = fit.base_rate[i]
    low, high = flip_range(base_rate, fit.scale[i, j][:, None], fit.noisy_rate)
    low, high = low.clip(0, 1 - (zero == "alpha")), high.clip(int(zero == "beta"), 1)
    purity = Overlaps(fit.overlaps.zeros[c], fit.overlaps.ones[c]).purity(base_rate)
    return np.clip(low + (high - low) * purity, TINY, 1 - TINY), low, high
