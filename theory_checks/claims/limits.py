"""Where Theorem 2 stops. Each claim is what survives, and its wrong variants go one step on."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import cast

from fairnoise.simulator import CCNoise
from fairnoise.theory_checks.exact.comparison import Comparison, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import (
    Distribution,
    Rate,
    ZeroProbability,
    flip_matrix,
)
from fairnoise.theory_checks.exact.strategies import Case, cases, cc_noises


def _difference(case: Case, law: Distribution) -> Fraction:
    return law.gap(case.f)


def _quotient(top: Fraction, bottom: Fraction) -> Fraction:
    if bottom == 0:
        raise ZeroProbability("a group is never predicted 1")
    return top / bottom


def _disparate_impact(case: Case, law: Distribution) -> Fraction:
    loss = case.f.loss("demographic_parity")
    return _quotient(law.mean(loss, 1), law.mean(loss, 0)) - 1


def _precision(case: Case, law: Distribution) -> Fraction:
    one, zero = (
        _quotient(law.mean(lambda x, y: y * case.f(x), a), law.mean(lambda x, y: case.f(x), a))
        for a in (1, 0)
    )
    return one - zero


@claim(case=cases())
def mean_differences(
    case: Case, measure: Callable[[Case, Distribution], Fraction] = _difference
) -> Comparison:
    """Noise multiplies a difference of group means by the scale s = 1 − α − β."""
    return equal(
        measure(case, case.noisy),
        case.noise.scale * measure(case, case.clean),
        ("the noisy measure", "s × the clean one"),
    )


mean_differences.refutes(
    "disparate_impact",
    "Noise multiplies the ratio of the groups' positive rates, less 1, by the scale s = 1 − α − β.",
    measure=_disparate_impact,
)
mean_differences.refutes(
    "precision",
    "Noise multiplies the gap in precision by the scale s = 1 − α − β.",
    measure=_precision,
)


@claim(case=cases(cc_noises()))
def blind_classifier(case: Case, reads: Callable[[int], int] = lambda observed: 1) -> Comparison:
    """Under flips, the gap scales by s for a classifier that sees X only."""
    flip, loss = flip_matrix(case.noise), case.f.loss("demographic_parity")
    noisy = [reads(j) * case.noisy.mean(loss, j) for j in (0, 1)]
    clean = [sum(flip[a][j] * reads(j) for j in (0, 1)) * case.clean.mean(loss, a) for a in (0, 1)]
    scale = case.noise.to_mc(case.clean.share()).scale
    return equal(noisy[1] - noisy[0], scale * (clean[1] - clean[0]), ("noisy gap", "s × clean gap"))


blind_classifier.refutes(
    "reads_noisy_group",
    "Flips multiply the gap by the scale s even for a classifier that reads the observed "
    "group Ã, and predicts 1 with probability f(x) × Ã.",
    reads=lambda observed: observed,
)


@claim(case=cases(cc_noises()), other=cc_noises())
def flips_within_labels(
    case: Case,
    other: CCNoise,
    uses_other: Callable[[int, int], int] = lambda x, y: y,
    constraint: str = "equalized_odds",
) -> Iterator[Comparison]:
    """If rows with Y=1 flip at other rates, each label's gap still scales by that label's own
    s′."""
    clean, loss = case.clean, case.f.loss(constraint)
    flips = flip_matrix(case.noise), flip_matrix(other)
    noisy = clean.flip(lambda x, y, a: flips[uses_other(x, y)][a])

    def flip_chance(a: int, x: int, y: int) -> Fraction:
        return flips[uses_other(x, y)][a][1 - a]

    for label in filter(clean.has, (1, 0) if constraint == "equalized_odds" else (None,)):
        # The fairest reading of "the" flip rates is their mean over the event's members of a group.
        plus, minus = (clean.mean(partial(flip_chance, a), a, label) for a in (1, 0))
        if plus + minus < 1:
            noise = CCNoise(cast(Rate, plus), cast(Rate, minus))
            yield equal(
                noisy.difference(loss, label),
                noise.to_mc(clean.share(1, label)).scale * clean.difference(loss, label),
                (f"noisy {constraint} gap", "the mean flip rates' scale × clean gap"),
            )


flips_within_labels.refutes(
    "demographic_parity",
    "When the flip rates depend on the label, the demographic parity gap is still multiplied "
    "by the scale of the mean flip rates.",
    constraint="demographic_parity",
)
flips_within_labels.refutes(
    "error_rate",
    "When the flip rates depend on the label, the gap in error rate is still multiplied by "
    "the scale of the mean flip rates.",
    constraint="error_rate",
)
flips_within_labels.refutes(
    "flips_depend_on_x",
    "When the flip rates depend on the feature x, the demographic parity gap is still "
    "multiplied by the scale of the mean flip rates.",
    uses_other=lambda x, y: int(x > 0),
    constraint="demographic_parity",
)
