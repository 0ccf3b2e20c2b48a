"""Statistical checks that the samplers draw from the enumerated laws.

Each cell of (X, Y, A, Ã) gets an exact binomial test, and Bonferroni's inequality bounds the
chance of a false alarm at any sample size.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction as F
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.stats.binomial import range_pvalue
from fairnoise.simulator import (
    CCNoise,
    Component,
    GaussianPopulation,
    KnownNoise,
    LabelFlips,
    MatrixNoise,
    MCNoise,
    Population,
    SampledPopulation,
    corrupt,
)
from fairnoise.simulator.noise.channel import Noise
from fairnoise.theory_checks.claims.truth import as_population
from fairnoise.theory_checks.exact.distribution import Distribution, flip_matrix

from .check import FALSE_ALARM, Finding, StatisticalCheck

ROWS = 100_000
Draw: TypeAlias = Callable[..., tuple[Any, Any, Any, Any]]

_RATES: Any = F(1, 10), F(1, 5), F(2, 5)
MC, FLIPS = MCNoise(*_RATES), CCNoise(*_RATES[:2])
CELLS = {(0, 0): 4, (0, 1): 2, (1, 0): 1, (1, 1): 3}
TWO_GROUPS = Distribution(
    {(x, y, a): w * (1 + x * a + y * (x == 0)) for x in range(3) for (a, y), w in CELLS.items()}
)
THREE_GROUPS = Distribution(
    {(x, y, a): 1 + x * a + y for x in (0, 1) for y in (0, 1) for a in range(3)}
)
MATRIX = [[F(count, 10) for count in row] for row in ((7, 2, 1), (0, 9, 1), (1, 3, 6))]


def _tagged(clean: Distribution) -> Distribution:
    """The same law with the true group stored in x, so that it outlives the corruption."""
    return Distribution({(clean.n_groups * x + a, y, a): m for (x, y, a), m in clean.mass.items()})


def _compare(draw: Draw, law: Distribution, rng: np.random.Generator) -> Finding:
    x, y, a, observed = (np.asarray(column, np.int64) for column in draw(rng=rng))
    cells = np.array([law.n_groups * x + a, y, observed])
    shape = np.maximum(cells.max(axis=1), np.max(list(law.mass), axis=0)) + 1
    expected = np.zeros(shape)
    for cell, mass in law.mass.items():
        expected[cell] = mass
    counts = np.bincount(np.ravel_multi_index(tuple(cells), shape), minlength=expected.size)
    chance = expected.ravel()
    tails = range_pvalue(counts, len(x), chance, chance)
    p_value = min(1.0, 2 * len(law.mass) * float(tails.min()))
    return Finding(p_value > FALSE_ALARM, len(x), "row", f"p = {p_value:.2g}")


def _sample(
    population: Population,
    noise: Noise | None,
    point: Callable[[Any], Any],
    rng: np.random.Generator,
) -> tuple[Any, Any, Any, Any]:
    sample = population.sample(ROWS, noise, rng=rng)
    return point(sample.X), sample.y, sample.a, sample.a_noisy


def _corrupted_rows(noise: KnownNoise, rng: np.random.Generator) -> tuple[Any, Any, Any, Any]:
    x, y, a, _ = _sample(as_population(TWO_GROUPS), None, np.ravel, rng)
    return x, y, a, corrupt(a, noise, rng)


def _split(above: Callable[[int, int], float]) -> Distribution:
    """CELLS, with x = 1 for a share `above(a, y)` of each cell."""
    return Distribution(
        {
            (x, y, a): w * F(above(a, y) if x else 1 - above(a, y))
            for x in (0, 1)
            for (a, y), w in CELLS.items()
        }
    )


def _gaussian() -> tuple[Population, Distribution]:
    # X₁ + X₂ has the variance 1 + 2 + 2 × 0.5 = 4 in every component.
    parts = ((0.25, 1.0), (0.75, -1.0))
    components = [
        Component(a, y, weight * share, [a + shift, y], [[1, 0.5], [0.5, 2]])
        for (a, y), weight in CELLS.items()
        for share, shift in parts
    ]
    law = _split(
        lambda a, y: sum(share * math.erfc(-(a + y + shift) / 8**0.5) / 2 for share, shift in parts)
    )
    return GaussianPopulation(components), law


def _exponential(scale: float, n: int, rng: np.random.Generator) -> Floats:
    return rng.exponential(scale, n)


def sampler_checks() -> Iterator[StatisticalCheck]:
    """Each sampler against its law, then with the noise slightly wrong."""
    finite, two = as_population(TWO_GROUPS), _tagged(TWO_GROUPS)
    censored = CCNoise.censored(_RATES[1])
    gaussian, gaussian_law = _gaussian()
    sampled = SampledPopulation(
        {(a, y): (w, partial(_exponential, 1 + a + 2 * y)) for (a, y), w in CELLS.items()}
    )
    sampled_law = _split(lambda a, y: math.exp(-1 / (1 + a + 2 * y)))
    by_label = flip_matrix(censored), flip_matrix(FLIPS)
    off = (
        MCNoise(MC.alpha + 0.04, MC.beta, MC.noisy_rate),
        CCNoise(FLIPS.rho_plus + 0.04, FLIPS.rho_minus),
    )
    matrix = np.array(MATRIX, dtype=float)
    settings: dict[str, tuple[str, Callable[..., Any], Distribution, Noise, Noise]] = {
        "mc": (
            "A finite population under MC noise",
            partial(_sample, finite, point=np.ravel),
            two.corrupt(MC),
            MC,
            off[0],
        ),
        "ccn": (
            "A finite population under flips",
            partial(_sample, finite, point=np.ravel),
            two.corrupt(FLIPS),
            FLIPS,
            off[1],
        ),
        "label_flips": (
            "A finite population under flips that depend on Y (censored PU where Y=0)",
            partial(_sample, finite, point=np.ravel),
            two.flip(lambda x, y, a: by_label[y][a]),
            LabelFlips(FLIPS, censored),
            LabelFlips(off[1], censored),
        ),
        "matrix": (
            "A population of three groups under a flip matrix",
            partial(_sample, as_population(THREE_GROUPS), point=np.ravel),
            _tagged(THREE_GROUPS).corrupt(MATRIX),
            MatrixNoise(matrix),
            MatrixNoise(0.85 * matrix + 0.15 * np.eye(3)),
        ),
        "gaussian": (
            "A Gaussian mixture under MC noise",
            partial(_sample, gaussian, point=lambda X: X.sum(axis=1) > 0),
            _tagged(gaussian_law).corrupt(MC),
            MC,
            off[0],
        ),
        "sampled": (
            "A population of samplers under MC noise",
            partial(_sample, sampled, point=lambda X: X[:, 0] > 1),
            _tagged(sampled_law).corrupt(MC),
            MC,
            off[0],
        ),
        "corrupt": ("`corrupt` on given rows", _corrupted_rows, two.corrupt(FLIPS), FLIPS, off[1]),
    }
    for name, (what, draw, law, right, wrong) in settings.items():
        name = f"sampler_{name}"
        test, variant = (partial(_compare, partial(draw, noise), law) for noise in (right, wrong))
        yield StatisticalCheck(name, f"{what} draws from the enumerated law of (X, Y, A, Ã).", test)
        false = f"{what} draws from the enumerated law even with rates that are off by about 0.04."
        yield StatisticalCheck("wrong_noise", false, variant, name)
