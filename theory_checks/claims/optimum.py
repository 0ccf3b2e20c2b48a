"""Algorithm 1 at the level of distributions: the best fair classifier's error is unchanged."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import combinations
from typing import Any

from hypothesis import strategies as st

from fairnoise.simulator import MCNoise
from fairnoise.theory_checks.exact.comparison import Comparison, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import EVENTS, ZERO, Distribution
from fairnoise.theory_checks.exact.strategies import (
    Case,
    cases,
    cc_noises,
    constraints,
    distributions,
    rates,
)

from .theorem2 import Scale, scale_within


def _linear(law: Distribution, errors: bool, group: int | None, label: int | None) -> list[Any]:
    """A mean loss as an affine function of the scores: its constant, then a slope for each x."""
    terms = [ZERO] * (len(law.points) + 1)
    for (x, y), mass in law.law(group, label).items():
        if errors and y:
            terms[0] += mass
        terms[1 + law.points.index(x)] += -mass if errors and y else mass
    return terms


def best_error(law: Distribution, constraint: str, taus: Mapping[int | None, Any]) -> Fraction:
    """The least error of any randomised classifier whose gap in each event is within its τ.

    The linear program's dual is concave and piecewise linear in one or two multipliers, so its
    maximum lies where two of its creases cross.
    """
    costs = _linear(law, True, None, None)
    gaps = [[ZERO] * len(costs)] * 2
    for index, label in enumerate(taus):
        one, zero = (_linear(law, constraint == "error_rate", a, label) for a in (1, 0))
        gaps[index] = [high - low for high, low in zip(one, zero, strict=True)]
    constant, *points = zip(costs, *gaps, strict=True)
    first, second = [*taus.values(), 0][:2]

    def dual(u: Fraction, v: Fraction) -> Any:
        value = constant[0] + u * constant[1] + v * constant[2] - first * abs(u) - second * abs(v)
        return value + sum(min(0, cost + u * g + v * h) for cost, g, h in points)

    crossings = {
        ((h * d - c * k) / det, (c * j - g * d) / det)
        for (c, g, h), (d, j, k) in combinations([*points, (ZERO, 1, 0), (ZERO, 0, 1)], 2)
        if (det := g * k - h * j)
    }
    return Fraction(max(dual(*crossing) for crossing in crossings))


def _keeping_the_law(case: Case) -> Case:
    # Mutual contamination keeps the law of (X, Y) exactly when it is a set of flips.
    mixed = case.noise.to_mc(case.clean.share())
    rate = MCNoise(mixed.alpha, mixed.beta).rate_keeping(case.clean.share())
    return Case(case.clean, MCNoise(mixed.alpha, mixed.beta, rate))


BOTH_LABELS = distributions(both_labels=True)
TIGHT = st.one_of(rates(), rates().map(lambda rate: rate / 10))


@claim(
    case=cases(cc_noises(), BOTH_LABELS, classifier=False).map(_keeping_the_law),
    constraint=constraints(),
    tau=TIGHT,
)
def same_optimum(
    case: Case, constraint: str, tau: Fraction, scale: Scale = scale_within
) -> Comparison:
    """When the law of (X, Y) is kept, the least error at sτ on noisy groups (s′τ within a label)
    is the least error at τ on clean ones."""
    labels = EVENTS[constraint]
    return equal(
        best_error(case.noisy, constraint, {label: scale(case, label) * tau for label in labels}),
        best_error(case.clean, constraint, dict.fromkeys(labels, tau)),
        ("least noisy error", "least clean error"),
    )


same_optimum.refutes(
    "any_observed_rate",
    "The least error at sτ on noisy groups equals the least error at τ on clean ones, even "
    "when the noise changes the distribution of (X, Y).",
    case=cases(classifier=False),
    constraint="demographic_parity",
)
