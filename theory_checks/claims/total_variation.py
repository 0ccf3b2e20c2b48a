"""A bound on the clean gap when the noise is only close to mutual contamination."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from fairnoise import estimators
from fairnoise.theory_checks.exact.comparison import Comparison, at_most
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import Distribution, Law, mixture
from fairnoise.theory_checks.exact.strategies import Case, cases, rates


def _distance(one: Law, other: Law) -> Any:
    return sum(map(abs, mixture((1, one), (-1, other)).values()), Fraction(0)) / 2


def _library(gap: Any, noise: Any, tv: Any) -> Any:
    return estimators.robust_gap_bound(gap, noise, tv)


@claim(case=cases(), moved0=rates(), moved1=rates())
def total_variation(
    case: Case, moved0: Fraction, moved1: Fraction, bound: Callable[[Any, Any, Any], Any] = _library
) -> Iterator[Comparison]:
    """If observed group j is within total variation tⱼ of the model, the clean |gap| is at most
    (|noisy gap| + t₀ + t₁) / s. Here a share of each group moves to where it hides the gap most."""
    points = list(case.clean.law())
    for constraint in ("demographic_parity", "error_rate"):
        gap, loss = case.clean.gap(case.f, constraint), case.f.loss(constraint)
        ends = sorted(points, key=lambda point: loss(*point), reverse=gap >= 0)
        laws = [
            mixture((1 - moved, case.noisy.law(group)), (moved, {end: Fraction(1)}))
            for group, moved, end in ((0, moved0, ends[0]), (1, moved1, ends[-1]))
        ]
        seen = Distribution.from_laws((1, 1), laws).gap(case.f, constraint)
        tv = tuple(_distance(law, case.noisy.law(group)) for group, law in enumerate(laws))
        for given in (tv, max(tv)):
            yield at_most(
                abs(gap), bound(seen, case.noise, given), (f"clean |{constraint} gap|", "the bound")
            )


total_variation.refutes(
    "distance_not_scaled",
    "If the observed groups are within total variation t₀ and t₁ of the noise model, the "
    "clean |gap| is at most |noisy gap| / s + t₀ + t₁.",
    bound=lambda gap, noise, tv: _library(gap, noise, 0) + noise.scale * _library(0, noise, tv),
)
