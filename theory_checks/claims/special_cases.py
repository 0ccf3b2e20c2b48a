"""Other kinds of noise as mutual contamination, and its recovery from mixture proportions."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from hypothesis import strategies as st

from fairnoise.simulator import CCNoise, MCNoise
from fairnoise.theory_checks.exact.comparison import Comparison, at_most, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import Distribution, Law, Rate
from fairnoise.theory_checks.exact.strategies import (
    Case,
    cases,
    cc_noises,
    distributions,
    mc_noises,
    rates,
)

INSIDE = rates(zero=False, one=False)


def _same_law(found: Distribution, clean: Distribution, noise: MCNoise) -> Iterator[Comparison]:
    mixed = clean.corrupt(noise)
    for group in (1, 0):
        yield equal(found.law(group), mixed.law(group), (f"the law given Ã={group}", "the mixture"))
    yield equal(found.share(), noise.noisy_rate, ("P(Ã=1)", "noisy_rate"))


@claim(case=cases(cc_noises(), classifier=False))
def ccn_is_mc(
    case: Case, convert: Callable[[CCNoise, Rate], MCNoise] = lambda noise, rate: noise.to_mc(rate)
) -> Iterator[Comparison]:
    """Class-conditional flips give the joint law of the mutual contamination from `to_mc`, and
    `to_ccn` and `base_rate` lead back."""
    noise = convert(case.noise, case.clean.share())
    yield from _same_law(case.noisy, case.clean, noise)
    yield equal(noise.to_ccn(), case.noise, ("to_ccn", "the flip rates"))
    yield equal(
        case.noise.base_rate(case.noisy.share()), case.clean.share(), ("base_rate", "P(A=1)")
    )


ccn_is_mc.refutes(
    "flip_rates_as_weights",
    "Flips at the rates ρ₊ and ρ₋ are mutual contamination with α = ρ₋ and β = ρ₊.",
    convert=lambda noise, rate: MCNoise(
        noise.rho_minus, noise.rho_plus, noise.to_mc(rate).noisy_rate
    ),
)


@claim(clean=distributions(), rate=rates(one=False), hidden=st.sampled_from((1, 0)))
def censored_pu_is_mc(
    clean: Distribution, rate: Rate, hidden: int, pure: Callable[[int], int] = lambda hidden: hidden
) -> Iterator[Comparison]:
    """Recording a share of one group as the other is mutual contamination that leaves the rest of
    that group pure."""
    moved = (rate, 1 - rate) if hidden else (1 - rate, rate)
    found = clean.flip(lambda x, y, a: moved if a == hidden else (1 - a, a))
    noise = CCNoise.censored(rate, hidden=hidden).to_mc(clean.share())
    yield from _same_law(found, clean, noise)
    group = pure(hidden)
    yield equal((noise.beta, noise.alpha)[group], 0, (f"the contamination of Ã={group}", "none"))


censored_pu_is_mc.refutes(
    "other_group_pure",
    "Recording a share of one group as the other leaves pure the observed group that receives "
    "those rows.",
    pure=lambda hidden: 1 - hidden,
)


@claim(clean=distributions(), noisy_rate=INSIDE)
def case_control_pu_is_mc(
    clean: Distribution,
    noisy_rate: Fraction,
    model: Callable[[Rate, Rate], MCNoise] = lambda share, rate: MCNoise.case_control(share, rate),
) -> Iterator[Comparison]:
    """A sample of group 1 beside a sample of everyone is mutual contamination with α = 0 and
    β = P(A=1)."""
    found = Distribution.from_laws((1 - noisy_rate, noisy_rate), (clean.law(), clean.law(1)))
    return _same_law(found, clean, model(clean.share(), noisy_rate))


case_control_pu_is_mc.refutes(
    "other_share",
    "A sample of group 1 beside a sample of everyone is mutual contamination with α = 0 and β "
    "= P(A=0).",
    model=lambda share, rate: MCNoise(0, 1 - share, rate),
)


@claim(clean=distributions(), alpha=rates(zero=False), excess=rates(zero=False), noisy_rate=INSIDE)
def swapped_groups(
    clean: Distribution,
    alpha: Rate,
    excess: Rate,
    noisy_rate: Rate,
    swap: Callable[[Rate, Rate], tuple[Rate, Rate]] = lambda alpha, beta: (1 - beta, 1 - alpha),
) -> Iterator[Comparison]:
    """If α + β > 1 (here β = 1 − α + α × excess), swapping the observed groups gives the valid
    mixture (1 − β, 1 − α), with scale α + β − 1."""
    beta = 1 - alpha + alpha * excess
    found = clean.contaminate(alpha, beta, noisy_rate).flip(lambda x, y, a: (a, 1 - a))
    noise = MCNoise(*swap(alpha, beta), 1 - noisy_rate)
    yield from _same_law(found, clean, noise)
    yield equal(noise.scale, alpha + beta - 1, ("the scale", "α + β − 1"))


swapped_groups.refutes(
    "rates_not_exchanged",
    "If α + β > 1, swapping the observed groups gives mutual contamination at the rates (1 − "
    "α, 1 − β).",
    swap=lambda alpha, beta: (1 - alpha, 1 - beta),
)


def _anchored(law: Distribution) -> Distribution:
    weights = dict(law.mass)
    for group in (0, 1):
        weights[law.points[-1] + 1 + group, 0, group] = min(law.mass.values())
    return Distribution(weights)


def _proportion(part: Law, whole: Law) -> Rate:
    return min(whole.get(point, 0) / mass for point, mass in part.items())


def _proportions(case: Case) -> tuple[Rate, Rate]:
    one, zero = case.noisy.law(1), case.noisy.law(0)
    return _proportion(zero, one), _proportion(one, zero)


@claim(case=cases(mc_noises(), distributions().map(_anchored), classifier=False))
def recovery(
    case: Case,
    recover: Callable[[Rate, Rate], MCNoise] = lambda one, zero: MCNoise.from_proportions(
        one, zero
    ),
) -> Iterator[Comparison]:
    """If each group has a region of its own, the two mixture proportions give α and β."""
    if 1 not in (proportions := _proportions(case)):
        found = recover(*proportions)
        yield equal(found.alpha, case.noise.alpha, ("recovered α", "α"))
        yield equal(found.beta, case.noise.beta, ("recovered β", "β"))


recovery.refutes(
    "one_way_formula",
    "The observed groups' mixture proportions κ₁ and κ₀ give the noise rates as α = κ₁(1 − "
    "κ₀) and β = κ₀(1 − κ₁).",
    recover=lambda one, zero: MCNoise(one * (1 - zero), zero * (1 - one)),
)
recovery.refutes(
    "without_irreducibility",
    "The observed groups' mixture proportions give α and β even when the true groups overlap "
    "everywhere.",
    case=cases(classifier=False),
)


@claim(case=cases(classifier=False))
def identifiable_limit(case: Case, side: int = 1) -> Iterator[Comparison]:
    """When the groups overlap, the scale from the mixture proportions is at most the true scale,
    which is the safe side."""
    if 1 not in (proportions := _proportions(case)):
        scales = MCNoise.from_proportions(*proportions).scale, case.noise.scale
        names = "the identifiable scale", "the true scale"
        yield at_most(scales[1 - side], scales[side], (names[1 - side], names[side]))


identifiable_limit.refutes(
    "errs_high",
    "When the true groups overlap, the scale computed from the mixture proportions is at "
    "least the true scale.",
    side=0,
)
