"""What a calibrated proxy and validated rows say about a gap.

The identities are checked in fractions, and then the library's estimators against them in floats.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st

from fairnoise.estimators.gaps.evidence.birdie import Birdie
from fairnoise.estimators.gaps.evidence.bounds import LEAST_BIN_ROWS, Bounds
from fairnoise.estimators.gaps.evidence.probabilities import Linear, Probabilities, Weighted
from fairnoise.estimators.gaps.evidence.validated import Validated
from fairnoise.simulator.groups import UNLABELLED
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.theory_checks.exact.comparison import Comparison, at_most, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.strategies import rates

ROUNDING = 1e-9
CONVERGENCE = 1e-5
# For each thing that the proxy may read, the counts of (A, Y) = (0, 0), (0, 1), (1, 0), (1, 1).
Counts: TypeAlias = Sequence[Sequence[int]]
_CELL = st.sampled_from([c for c in itertools.product((1, 0, 3), repeat=4) if any(c)])
_COUNTS = st.tuples(_CELL, _CELL, _CELL)
_INSIDE = st.sampled_from([Fraction(top, 8) for top in (4, 2, 6, 1, 3, 5, 7)])


class Level(NamedTuple):
    """The rows with one value of b = P(A=1 | b): their mass, P(Y=1 | b) and P(A=1, Y=1 | b)."""

    mass: Fraction
    b: Fraction
    e: Fraction
    both: Fraction


def _levels(counts: Counts) -> list[Level]:
    merged: dict[Fraction, list[int]] = {}
    for cell in counts:
        b = Fraction(cell[2] + cell[3], sum(cell))
        merged[b] = [old + new for old, new in zip(merged.get(b, [0] * 4), cell, strict=True)]
    total = sum(map(sum, counts))
    return [
        Level(Fraction(sum(c), total), b, Fraction(c[1] + c[3], sum(c)), Fraction(c[3], sum(c)))
        for b, c in merged.items()
    ]


def _mean(levels: Sequence[Level], value: Callable[[Level], Fraction]) -> Fraction:
    return sum((level.mass * value(level) for level in levels), Fraction(0))


def _library(kind: type[Probabilities], levels: Sequence[Level], copies: int = 1) -> Any:
    """The groups' means from a row for each b and outcome, weighted by its probability."""
    rows = [
        (v.b, y, v.mass * (v.e if y else 1 - v.e)) for v in levels if 0 < v.e < 1 for y in (0, 1)
    ]
    # Where the outcome is certain it takes both rows, so that every b has equally many.
    rows += [(v.b, int(v.e), v.mass / 2) for v in levels if v.e in (0, 1)] * 2
    b, outcome, mass = np.array(rows, float).repeat(copies, axis=0).T
    evidence = kind((0, 1), mass / mass.mean(), np.column_stack([1 - b, b]))
    (rate,) = get_constraint("demographic_parity").rates
    return evidence.means(rate, outcome, np.zeros(len(b), np.int64))


@claim(counts=_COUNTS)
def weighted_and_linear(
    counts: Counts, sign: int = 1, power: int = 1, linear_is_unbiased: bool = False
) -> Iterator[Comparison]:
    """For a calibrated probability b of group 1, true gap D and π = P(A=1), the weighted estimate
    is D_w = D − E[Cov(Y, A | b)] / (π(1−π)), the linear one is D_l = D + E[Cov(Y, b | A)] / Var(b),
    and D_w = s·D_l with s = Var(b) / (π(1−π))."""
    if len(levels := _levels(counts)) < 2:
        return
    share, outcome = _mean(levels, lambda v: v.b), _mean(levels, lambda v: v.e)
    spread, both = share * (1 - share), _mean(levels, lambda v: v.both)
    square, product = _mean(levels, lambda v: v.b**2), _mean(levels, lambda v: v.b * v.e)
    variance = square - share**2
    gap = both / share - (outcome - both) / (1 - share)
    weighted = product / share - (outcome - product) / (1 - share)
    linear = (product - share * outcome) / variance
    given_proxy = _mean(levels, lambda v: v.both - v.b * v.e)
    given_group = (
        product - both * square / share - (outcome - both) * (share - square) / (1 - share)
    )
    bias = 0 if linear_is_unbiased else given_group / variance
    yield equal(weighted, gap - sign * given_proxy / spread, ("D_w", "its formula"))
    yield equal(linear, gap + bias, ("D_l", "its formula"))
    yield equal(weighted, (variance / spread) ** power * linear, ("D_w", "s·D_l"))
    for kind, exact in ((Weighted, weighted), (Linear, linear)):
        zero, one = _library(kind, levels).estimate
        yield equal(one - zero, exact, (kind.method, "its definition"), within=ROUNDING)


weighted_and_linear.refutes(
    "covariance_added",
    "For a calibrated probability b of group 1, the estimate weighted by b exceeds the true "
    "gap by E[Cov(Y, A | b)] / (π(1−π)), where π = P(A=1).",
    sign=-1,
)
weighted_and_linear.refutes(
    "calibration_suffices",
    "The slope of the outcome on a probability b of group 1 equals the true gap whenever b is "
    "calibrated.",
    linear_is_unbiased=True,
)
weighted_and_linear.refutes(
    "scaled_the_other_way",
    "For a calibrated probability b of group 1, the linear estimate of the gap is the "
    "weighted estimate times Var(b) / (π(1−π)), where π = P(A=1).",
    power=-1,
)


def _ends(b: Fraction, e: Fraction) -> tuple[Fraction, Fraction]:
    return max(Fraction(0), b + e - 1), min(b, e)


def _ends_from_own_outcome(b: Fraction, e: Fraction) -> tuple[Fraction, Fraction]:
    one, zero = _ends(b, Fraction(1)), _ends(b, Fraction(0))
    return e * one[0] + (1 - e) * zero[0], e * one[1] + (1 - e) * zero[1]


@claim(counts=_COUNTS)
def calibration_bounds(
    counts: Counts, ends: Callable[[Fraction, Fraction], tuple[Fraction, Fraction]] = _ends
) -> Iterator[Comparison]:
    """For a calibrated b and e = P(Y=1 | b), E[max(0, b+e−1)] ≤ P(A=1, Y=1) ≤ E[min(b, e)]. With
    the row's own Y for e, both ends collapse to the weighted estimate."""
    levels = _levels(counts)
    if not 0 < (share := _mean(levels, lambda v: v.b)) < 1:
        return
    both = _mean(levels, lambda v: v.both)
    low, high = (
        _mean(levels, lambda v: ends(v.b, v.e)[0]),
        _mean(levels, lambda v: ends(v.b, v.e)[1]),
    )
    yield at_most(low, both, ("the lower bound", "P(A=1, Y=1)"))
    yield at_most(both, high, ("P(A=1, Y=1)", "the upper bound"))
    for level in levels:
        for end in _ends_from_own_outcome(level.b, level.e):
            yield equal(end, level.b * level.e, ("an end with the row's own Y", "E[bY | b]"))
    found = _library(Bounds, levels, LEAST_BIN_ROWS // 2).ends[:, 1]
    for value, exact in zip(found, (low, high), strict=True):
        yield equal(value, exact / share, ("bounds", "its definition"), within=ROUNDING)


calibration_bounds.refutes(
    "own_outcome",
    "For a calibrated probability b of group 1, the bounds on P(A=1, Y=1) are the same when "
    "each row's own Y stands in for P(Y=1 | b).",
    ends=_ends_from_own_outcome,
)


@claim(guess=rates(), chance=rates(zero=False), group=st.sampled_from((0, 1)))
def two_phase_weights(
    guess: Fraction, chance: Fraction, group: int, power: int = 1
) -> Iterator[Comparison]:
    """If a row is validated (V = 1) with chance ρ, then q + V(A − q)/ρ is unbiased for its true
    group A, for any guess q."""
    weights = guess + (group - guess) / chance**power, guess
    yield equal(chance * weights[0] + (1 - chance) * weights[1], group, ("E[w]", "A"))
    guesses = np.array([[1 - guess, guess]] * 2, float)
    rows = Validated(
        (0, 1), None, guesses, np.array([group, UNLABELLED]), np.full(2, float(chance))
    )
    for value, exact in zip(rows.unbiased(guesses)[:, 1], weights, strict=True):
        yield equal(value, exact, ("two_phase", "its definition"), within=ROUNDING / float(chance))


two_phase_weights.refutes(
    "chance_left_out",
    "A row's guessed group q, replaced by its true group A if the row is validated, is "
    "unbiased for A without weighting by the chance of validation.",
    power=0,
)


def _em_step(levels: Sequence[Level], zero: Fraction, one: Fraction) -> tuple[Fraction, Fraction]:
    """Each group's rate, when the rows count by their posterior under the rates given."""
    ones = _mean(levels, lambda v: v.e * v.b * one / (v.b * one + (1 - v.b) * zero))
    zeros = _mean(
        levels, lambda v: (1 - v.e) * v.b * (1 - one) / (1 - v.b * one - (1 - v.b) * zero)
    )
    return (_mean(levels, lambda v: v.e) - ones) / (1 - ones - zeros), ones / (ones + zeros)


@claim(counts=_COUNTS, rate0=_INSIDE, rate1=_INSIDE)
def birdie_fixed_point(
    counts: Counts, rate0: Fraction, rate1: Fraction, from_equal: bool = False
) -> Iterator[Comparison]:
    """If a calibrated b says nothing on Y once A is known, the groups' true rates are a fixed point
    of BIRDiE's EM step, and `birdie` finds them."""
    levels = [
        Level(v.mass, v.b, v.b * rate1 + (1 - v.b) * rate0, v.b * rate1) for v in _levels(counts)
    ]
    if len(levels) < 2:
        return
    start = (Fraction(1, 2), Fraction(1, 2)) if from_equal else (rate0, rate1)
    yield equal(
        _em_step(levels, *start), (rate0, rate1), ("the rates after a step", "the true ones")
    )
    for value, exact in zip(_library(Birdie, levels).estimate, (rate0, rate1), strict=True):
        yield equal(value, exact, ("birdie", "the true rate"), within=CONVERGENCE)


birdie_fixed_point.refutes(
    "one_step",
    "One EM step of BIRDiE from equal rates, which gives the weighted estimate, reaches the "
    "groups' true rates.",
    from_equal=True,
)
