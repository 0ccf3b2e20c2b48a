"""More than two groups: a matrix takes the place of the scale."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import TypeAlias

import numpy as np
from hypothesis import strategies as st

from fairnoise._core.checks import Floats
from fairnoise._core.linear import inverse
from fairnoise.simulator import MatrixNoise
from fairnoise.theory_checks.exact.comparison import Comparison, at_most, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import EVENTS, Classifier, Distribution, Rate
from fairnoise.theory_checks.exact.matrix_scale import worst_case_scale
from fairnoise.theory_checks.exact.strategies import (
    WEIGHTS,
    Case,
    cases,
    distributions,
    flip_matrices,
)

THREE_GROUPS = cases(flip_matrices(3), distributions(3))
MANY_GROUPS = st.one_of(THREE_GROUPS, cases(flip_matrices(4), distributions(4)))
Factor: TypeAlias = Callable[[list[list[Rate]]], Rate]


def _library_mixing(case: Case, label: int | None) -> Floats:
    shares = [case.clean.share(a, label) for a in range(case.clean.n_groups)]
    return MatrixNoise(np.array(case.noise, dtype=float)).mixing(shares)


@claim(case=MANY_GROUPS)
def matrix_identity(
    case: Case, mixing: Callable[[Case, int | None], Floats] = _library_mixing
) -> Iterator[Comparison]:
    """In each event the noisy group means are that event's M, from `MatrixNoise.mixing`, times the
    clean ones (to 1e-12)."""
    groups = range(case.clean.n_groups)
    for constraint in ("demographic_parity", "error_rate", "equalized_odds"):
        loss = case.f.loss(constraint)
        for label in filter(case.clean.has, EVENTS[constraint]):
            clean = [float(case.clean.mean(loss, a, label)) for a in groups]
            for j, mixed in enumerate(mixing(case, label) @ clean):
                names = f"mean {constraint} loss given Ã={j}", "M × clean means"
                yield equal(case.noisy.mean(loss, j, label), float(mixed), names, within=1e-12)


matrix_identity.refutes(
    "flips_as_mixing",
    "With three groups, the noisy group means are the flip matrix times the clean means.",
    case=THREE_GROUPS,
    mixing=lambda case, label: np.array(case.noise, dtype=float),
)


def _revealing(case: Case) -> Case:
    """The same groups and flips, with X equal to the true group."""
    groups = range(case.clean.n_groups)
    return Case(Distribution({(a, 0, a): case.clean.share(a) for a in groups}), case.noise)


def _mixing(revealing: Case) -> list[list[Rate]]:
    groups = range(revealing.clean.n_groups)
    return [[revealing.noisy.law(j).get((a, 0), 0) for a in groups] for j in groups]


def _revealing_cases(k: int) -> st.SearchStrategy[Case]:
    shares = st.tuples(*[st.sampled_from(WEIGHTS)] * k)
    clean = shares.map(lambda drawn: Distribution({(a, 0, a): w for a, w in enumerate(drawn)}))
    return cases(flip_matrices(k), clean, classifier=False)


@claim(case=_revealing_cases(2))
def one_factor(case: Case) -> Comparison:
    """With two groups, classifiers with the same clean gap have the same noisy gap. Here X reveals
    the group, and they say 1 to the first group alone or to the last alone."""
    points = case.clean.points
    first, last = (Classifier({x: Fraction(x == a) for x in points}) for a in (0, points[-1]))
    names = "the first one's noisy gap", "the last one's"
    return equal(abs(case.noisy.gap(first)), abs(case.noisy.gap(last)), names)


one_factor.refutes(
    "three_groups",
    "With three groups, classifiers with the same clean gap have the same noisy gap, so one "
    "scale describes the noise.",
    case=_revealing_cases(3),
)


@claim(case=MANY_GROUPS)
def worst_case_factor(
    case: Case, factor: Factor = lambda mixing: worst_case_scale(mixing)
) -> Comparison:
    """`worst_case_scale` times the largest clean gap is at most the largest noisy gap."""
    return at_most(
        factor(_mixing(_revealing(case))) * case.clean.gap(case.f),
        case.noisy.gap(case.f),
        ("factor × largest clean gap", "largest noisy gap"),
    )


worst_case_factor.refutes(
    "no_factor",
    "With three groups, the largest clean gap is at most the largest noisy gap.",
    case=THREE_GROUPS,
    factor=lambda mixing: 1,
)


def _least_diagonal(mixing: Sequence[Sequence[Rate]]) -> Rate:
    first, second, *_ = sorted(row[j] for j, row in enumerate(mixing))
    return first + second - 1


@claim(case=_revealing_cases(3))
def worst_case_factor_is_best(
    case: Case, factor: Factor = lambda mixing: worst_case_scale(mixing)
) -> Comparison:
    """When X reveals the group, some classifier attains `worst_case_scale`, so no larger factor
    holds."""
    mixing = _mixing(case)
    unmixing, ratios = inverse(np.array(mixing, dtype=object)), []
    # The ratio is least at a corner of the cube of noisy means; a shift and a stretch, which leave
    # it alone, turn the matching clean means into scores.
    for corner in list(product((0, 1), repeat=len(mixing)))[1:-1]:
        means = unmixing @ corner
        low, high = min(means), max(means)
        f = Classifier({x: (mean - low) / (high - low) for x, mean in enumerate(means)})
        ratios.append(case.noisy.gap(f) / case.clean.gap(f))
    return equal(min(ratios), factor(mixing), ("least noisy gap / clean gap", "the factor"))


worst_case_factor_is_best.refutes(
    "two_worst_groups",
    "With three groups, the least ratio of the noisy gap to the clean gap is 1 − α − β for "
    "the two most contaminated groups.",
    factor=_least_diagonal,
)
