"""How any noise acts on a population: new group shares, then a flip of each row's group."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints, Seed, as_rng
from fairnoise._core.errors import InputError

from .groups import encode_groups, label_array
from .matrix_noise import MatrixNoise
from .noise import CCNoise, MCNoise

if TYPE_CHECKING:
    from .population import Population

RowFlips: TypeAlias = Callable[[Any, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Channel:
    """Noise in the codes of one population.

    `flips` is P(Ã=j | A=a, Y=y) indexed [a, y, j], or a function of (X, a) that gives one row of
    probabilities per row of X. `shares` is P(A=a) in the corrupted law.
    """

    shares: Floats
    flips: Floats | RowFlips

    def probabilities(self, X: Any, y: Ints, a: Ints) -> Floats:
        return self.flips(X, a) if callable(self.flips) else self.flips[a, y]


@runtime_checkable
class OutsideNoise(Protocol):
    """Noise that depends on more than the true group."""

    def channel(self, population: Population) -> Channel: ...


Noise: TypeAlias = MCNoise | CCNoise | MatrixNoise | OutsideNoise


def flip_matrix(noise: CCNoise | MatrixNoise, population: Population) -> Floats:
    """The noise's flip probabilities, in the population's order of groups."""
    if not isinstance(noise, CCNoise | MatrixNoise):
        raise InputError(f"expected flip rates, a CCNoise or a MatrixNoise; got {noise!r}")
    order = _order(noise, population)
    return noise.flip[np.ix_(order, order)]


def _order(noise: MCNoise | CCNoise | MatrixNoise, population: Population) -> Ints:
    if noise.n_groups != population.n_groups:
        raise InputError(
            f"the noise has {noise.n_groups} groups, and the population {population.n_groups}"
        )
    return encode_groups(list(population.groups), noise, name="the population")[0]


def make_channel(noise: Noise | None, population: Population) -> Channel:
    shares = population.base_rates
    if isinstance(noise, OutsideNoise):
        return noise.channel(population)
    if noise is None:
        flip = np.eye(population.n_groups)
    elif isinstance(noise, MCNoise):
        order = _order(noise, population)
        named = noise.groups is not None or set(population.groups) == {0, 1}
        if not named and noise.noisy_rate not in (None, 0.5):
            raise InputError(
                f"noisy_rate is the share of group 1, and the population has {population.groups}: "
                "say which is which with groups=(group 0, group 1) on the noise model"
            )
        rate = float(noise.noisy_rate or noise.rate_keeping(shares[order.argmax()]))
        joint = (noise.mixing.T * [1 - rate, rate])[np.ix_(order, order)]
        shares = joint.sum(axis=1)
        flip = joint / shares[:, None]
    elif isinstance(noise, CCNoise | MatrixNoise):
        flip = flip_matrix(noise, population)
    else:
        raise InputError(
            "noise must be an MCNoise, CCNoise, MatrixNoise, LabelFlips, FeatureFlips, "
            f"ProxyGroups or WorstCaseFlips; got {noise!r}"
        )
    return Channel(shares, np.stack([flip, flip], axis=1))


def draw_categories(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One category from each row of probabilities."""
    below = np.cumsum(probabilities[:, :-1], axis=1) <= rng.random(len(probabilities))[:, None]
    drawn: Ints = below.sum(axis=1)
    return drawn


def corrupt(a: Any, noise: CCNoise | MatrixNoise | MCNoise, rng: Seed) -> NDArray[Any]:
    """Flip the groups of given rows.

    MC noise is turned into the flips that give it at these rows' base rate, so it cannot carry
    a `noisy_rate` of its own.
    """
    if not isinstance(noise, CCNoise | MatrixNoise | MCNoise):
        raise InputError(f"noise must be a CCNoise, MatrixNoise or MCNoise; got {noise!r}")
    codes, labels = encode_groups(a, noise, name="a", allow_empty=True)
    if isinstance(noise, MCNoise):
        rate = noise.rate_keeping(float(codes.mean()))
        if noise.noisy_rate is not None and abs(noise.noisy_rate - rate) > 1e-9:
            raise InputError(
                f"flipping these rows gives noisy_rate={rate:g}, not {noise.noisy_rate}: leave "
                "it out, or sample from FinitePopulation.from_rows"
            )
        noise = MCNoise(noise.alpha, noise.beta, rate).to_ccn()
    return label_array(labels)[draw_categories(noise.flip[codes], as_rng(rng))]
