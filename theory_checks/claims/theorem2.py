"""Theorem 2: noise shrinks a gap by the scale, so a constraint needs only a smaller tolerance."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TypeAlias

from fairnoise.theory_checks.exact.comparison import Comparison, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import EVENTS, Classifier, Distribution, Loss, Rate
from fairnoise.theory_checks.exact.strategies import Case, cases, cc_noises, rates

from .lemma1 import noise_within

Scale: TypeAlias = Callable[[Case, int | None], Rate]


def scale_within(case: Case, label: int | None) -> Rate:
    """The library's s, or its s′ within a label."""
    return noise_within(case, label).scale


def _inverted(case: Case, label: int | None) -> Rate:
    return 1 / scale_within(case, label)


def _overall(case: Case, label: int | None) -> Rate:
    return scale_within(case, None)


def _defined(case: Case) -> list[str]:
    return [name for name, labels in EVENTS.items() if all(map(case.clean.has, labels))]


def identity(case: Case, loss: Loss, label: int | None, scale: Scale, name: str) -> Comparison:
    """The noisy gap against the scale times the clean one."""
    where = "" if label is None else f" within Y={label}"
    return equal(
        case.noisy.difference(loss, label),
        scale(case, label) * case.clean.difference(loss, label),
        (f"noisy {name} gap{where}", "scale × clean gap"),
    )


@claim(case=cases())
def theorem_2(case: Case, scale: Scale = scale_within) -> Iterator[Comparison]:
    """For every constraint, the noisy signed gap is s times the clean one (s′ within a label)."""
    for constraint in _defined(case):
        for label in EVENTS[constraint]:
            yield identity(case, case.f.loss(constraint), label, scale, constraint)


theorem_2.refutes(
    "flip_rates_as_scale",
    "When the groups flip at the rates ρ₊ and ρ₋, the gap is multiplied by 1 − ρ₊ − ρ₋.",
    case=cases(cc_noises()),
    scale=lambda case, label: 1 - case.noise.rho_plus - case.noise.rho_minus,
)
theorem_2.refutes(
    "s_for_s_prime",
    "Noise multiplies a gap within one label, such as that of equal opportunity, by the "
    "overall scale s = 1 − α − β.",
    scale=_overall,
)


@claim(case=cases(classifier=False, loss=True))
def theorem_2_any_loss(case: Case, scale: Scale = scale_within) -> Iterator[Comparison]:
    """For any bounded loss of the score and the label, the noisy gap is s times the clean one (s′
    within a label)."""
    for label in filter(case.clean.has, (None, 1, 0)):
        yield identity(case, case.loss, label, scale, "loss")


theorem_2_any_loss.refutes(
    "inverted",
    "The clean gap is the scale s times the noisy gap, as the last sentence of §4.2 of the "
    "paper has it.",
    scale=_inverted,
)


@claim(case=cases(), tau=rates())
def theorem_2_equivalence(
    case: Case, tau: Fraction, scale: Scale = scale_within
) -> Iterator[Comparison]:
    """A classifier meets a constraint at τ on clean groups exactly when it meets it at sτ on noisy
    ones, with each label's own scale."""
    scales = {label: scale(case, label) for label in filter(case.clean.has, (None, 1, 0))}
    for constraint in _defined(case):
        gap, loss = abs(case.clean.gap(case.f, constraint)), case.f.loss(constraint)
        noisy = {label: abs(case.noisy.difference(loss, label)) for label in EVENTS[constraint]}
        # A wrong scale shows only near the boundary, so that is tried beside the drawn τ.
        for bound in (tau, gap, gap * Fraction(10**9 - 1, 10**9)):
            yield equal(
                gap <= bound,
                all(value <= scales[label] * bound for label, value in noisy.items()),
                (f"[clean {constraint} gap {gap} ≤ {bound}]", "[noisy gap ≤ scale × τ]"),
            )


theorem_2_equivalence.refutes(
    "tolerance_unchanged",
    "A classifier is within the tolerance τ on the clean groups exactly when it is within the "
    "same τ on the noisy ones.",
    scale=lambda case, label: 1,
)


@claim(case=cases(classifier=False, loss=True))
def equation_8(case: Case, h1: Callable[[Rate], Rate] = lambda h0: -h0) -> Comparison:
    """If h₀ + h₁ = 0, noise multiplies B = E[h₀ | group 0] + E[h₁ | group 1] by s."""

    def balanced(law: Distribution) -> Fraction:
        return law.mean(case.loss, 0) + law.mean(lambda x, y: h1(case.loss(x, y)), 1)

    return equal(
        balanced(case.noisy), case.noise.scale * balanced(case.clean), ("noisy B", "s × clean B")
    )


equation_8.refutes(
    "any_pair",
    "Noise multiplies E[h₀ | group 0] + E[h₁ | group 1] by the scale s when the losses h₀ and "
    "h₁ sum to 1, and not only when they sum to 0.",
    h1=lambda h0: 1 - h0,
)


def _with_shares(case: Case, label: int | None, other: int) -> Rate:
    shares = case.noisy.share(other, label) / case.clean.share(other, label)
    return scale_within(case, label) * shares


@claim(case=cases())
def group_against_overall(
    case: Case, factor: Callable[[Case, int | None, int], Rate] = _with_shares
) -> Iterator[Comparison]:
    """Agarwal et al.'s gap, of one group against everyone, scales by s times the other group's
    observed share over its true share."""
    f: Classifier = case.f
    for constraint in ("demographic_parity", "error_rate", "equalized_odds"):
        loss = f.loss(constraint)
        for label in filter(case.clean.has, EVENTS[constraint]):
            for group in (1, 0):
                noisy, clean = (
                    law.mean(loss, group, label) - law.mean(loss, None, label)
                    for law in (case.noisy, case.clean)
                )
                yield equal(
                    noisy,
                    factor(case, label, 1 - group) * clean,
                    (f"noisy {constraint} gap of group {group} against all", "factor × clean gap"),
                )


group_against_overall.refutes(
    "scale_alone",
    "Noise multiplies the gap between one group and the whole population by the scale s = 1 − "
    "α − β.",
    factor=lambda case, label, other: scale_within(case, label),
)
