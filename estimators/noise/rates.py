"""From what a method measures to α and β, with a record of every value that was clipped."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise.simulator import KnownNoise, MCNoise
from fairnoise.simulator.noise.unmixing import two_group_scale

# A proportion of 1 gives a scale of 0, which no noise model can hold.
LARGEST_PROPORTION = 0.995


class WeakSeparationWarning(FairnoiseWarning):
    """The features tell the groups apart too weakly to identify the noise."""


@dataclass(frozen=True)
class NoiseEstimate:
    """A method's answer. `doubt` says why the data do not identify it, if they do not.

    A `conditional` interval holds only if the features tell the true groups apart, which the data
    neither show nor contradict.
    """

    alpha: float
    beta: float
    clipped: tuple[str, ...] = ()
    interval: tuple[float, float] | None = None
    doubt: str | None = None
    conditional: bool = False


def carried_interval(fitted: Any) -> tuple[float, float] | None:
    """The interval that audits and learners allow for. A conditional one is taken up to 1."""
    found: tuple[float, float] | None = getattr(fitted, "scale_interval_", None)
    return (found[0], 1.0) if found and getattr(fitted, "_conditional", False) else found


def scale_between(low: Any, high: Any, noisy_rate: Any) -> Floats:
    """The scale when P(Ã=1 | x) runs from `low` to `high`, elementwise."""
    forward = (1 - low, 1 - high), (low, high)
    return np.asarray(two_group_scale(forward, 1 - noisy_rate, noisy_rate))


def from_proportions(kappa1: float, kappa0: float, zero: str | None) -> NoiseEstimate:
    """The rates from the largest share of P̃₀ inside P̃₁ (`kappa1`), and the reverse."""
    raw = {
        "kappa1": 0.0 if zero == "alpha" else kappa1,
        "kappa0": 0.0 if zero == "beta" else kappa0,
    }
    kept, clipped, doubt = {}, [], None
    for name, value in raw.items():
        if math.isnan(value):
            raise InputError(f"the estimate of {name} is undefined (NaN) on these rows")
        kept[name] = min(max(float(value), 0.0), LARGEST_PROPORTION)
        if kept[name] != value:
            clipped.append(f"{name} from {value:.4g} to {kept[name]:g}")
        if value > LARGEST_PROPORTION:
            doubt = "the observed groups look alike, so the estimate of the scale is near 0"
    noise = MCNoise.from_proportions(**kept)
    return NoiseEstimate(noise.alpha, noise.beta, tuple(clipped), doubt=doubt)


def from_range(low: float, high: float, noisy_rate: float, zero: str | None) -> NoiseEstimate:
    """The rates from the least and the greatest P(Ã=1 | x), which are ρ₋ and 1 − ρ₊."""
    odds = noisy_rate / (1 - noisy_rate)
    kappa1 = low / (1 - low) / odds if low < 1 else math.inf
    kappa0 = (1 - high) / high * odds if high > 0 else math.inf
    return from_proportions(kappa1, kappa0, zero)


def from_noise(noise: KnownNoise, noisy_rate: float, zero: str | None) -> NoiseEstimate:
    """The rates of any noise between two groups."""
    rates = noise.parameters
    if "alpha" in rates:
        return from_shares(rates["alpha"], rates["beta"], zero)
    flip = noise.flips_seen(np.array([1 - noisy_rate, noisy_rate])).flip
    return from_range(flip[0, 1], flip[1, 1], noisy_rate, zero)


def from_shares(alpha: float, beta: float, zero: str | None) -> NoiseEstimate:
    """The rates from direct estimates of α and β in [0, 1], whose sum may reach 1."""
    alpha, beta = 0.0 if zero == "alpha" else alpha, 0.0 if zero == "beta" else beta
    if alpha + beta < LARGEST_PROPORTION:
        return NoiseEstimate(float(alpha), float(beta))
    shrink = LARGEST_PROPORTION / (alpha + beta)
    return NoiseEstimate(
        float(alpha * shrink),
        float(beta * shrink),
        (f"alpha + beta from {alpha + beta:.4g} to {LARGEST_PROPORTION:g}",),
        doubt="the observed groups look alike or swapped, so the estimate of the scale is near 0",
    )
