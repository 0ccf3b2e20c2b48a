"""Lemma 3: the privacy of flipping the attribute.

ε is the logarithm of a rational number of odds. The library's side is in floating point, so these
claims allow it a relative error of 1e-12; the enumeration is exact.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

from hypothesis import strategies as st

from fairnoise.simulator import CCNoise
from fairnoise.theory_checks.exact.comparison import Comparison, at_most, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import flip_matrix
from fairnoise.theory_checks.exact.strategies import cc_noises, rates

ROUNDING = Fraction(1, 10**12)
ODDS = rates(zero=False, one=False).map(lambda rate: 1 / rate)
ROWS = st.sampled_from((1, 2, 3))


def worst_ratio(noise: CCNoise, rows: int) -> Any:
    """The largest P(output | column) / P(output | neighbour), over all columns of this length."""
    flip = flip_matrix(noise)
    columns = list(product((0, 1), repeat=rows))
    chance = {
        (column, output): math.prod(flip[a][j] for a, j in zip(column, output, strict=True))
        for column, output in product(columns, columns)
    }
    ratios: list[Any] = []
    for (column, output), here in chance.items():
        for row in range(rows):
            there = chance[(*column[:row], 1 - column[row], *column[row + 1 :]), output]
            if here > there:
                ratios.append(here / there if there else math.inf)
    return max(ratios)


def _for_odds(odds: Any) -> CCNoise:
    return CCNoise.from_epsilon(math.log(odds))


@claim(odds=ODDS, rows=ROWS)
def lemma_3(
    odds: Fraction, rows: int, granted: Callable[[Any], Any] = lambda odds: odds
) -> Comparison:
    """Flipping with ρ = 1/(e^ε + 1), from `from_epsilon`, is ε-differentially private in the
    attribute (odds = e^ε)."""
    return at_most(
        worst_ratio(_for_odds(odds), rows),
        granted(odds) * (1 + ROUNDING),
        ("the worst likelihood ratio", "e^ε"),
    )


lemma_3.refutes(
    "smaller_epsilon",
    "Flipping the group with probability 1/(e^ε + 1) is differentially private at the smaller "
    "level ε − 0.000001.",
    granted=lambda odds: odds * Fraction(math.exp(-1e-6)),
)


@claim(odds=ODDS, rows=ROWS)
def lemma_3_is_tight(
    odds: Fraction, rows: int, flips: Callable[[Any], CCNoise] = _for_odds
) -> Comparison:
    """Under flips with ρ = 1/(e^ε + 1), some output is e^ε times as likely for one table as for its
    neighbour, so no smaller ε holds."""
    return at_most(
        odds * (1 - ROUNDING), worst_ratio(flips(odds), rows), ("e^ε", "the worst likelihood ratio")
    )


lemma_3_is_tight.refutes(
    "more_flips",
    "Flipping the group with the larger probability 1/(e^(ε/2) + 1) is differentially private "
    "at no level below ε.",
    flips=lambda odds: _for_odds(math.sqrt(odds)),
)


@claim(noise=cc_noises(), rows=ROWS)
def lemma_3_asymmetric(
    noise: CCNoise, rows: int, epsilon: Callable[[Any], float] = lambda noise: noise.epsilon
) -> Comparison:
    """For flip rates ρ₊ and ρ₋ the least ε is ln max((1 − ρ₊)/ρ₋, (1 − ρ₋)/ρ₊), which is infinite
    if only one group flips."""
    found = math.log(worst_ratio(noise, rows))
    return equal(found, epsilon(noise), ("ln of the worst ratio", "ε"), within=float(ROUNDING))


lemma_3_asymmetric.refutes(
    "mean_flip_rate",
    "Unequal flip rates ρ₊ and ρ₋ have the same privacy level ε as equal rates at their mean.",
    epsilon=lambda noise: CCNoise(*2 * [(noise.rho_plus + noise.rho_minus) / 2]).epsilon,
)
