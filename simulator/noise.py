"""Noise between two groups: mutual contamination, its special cases, and Lemma 1.

Every formula keeps the type of its inputs, so rates given as Fractions give exact results.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from fairnoise._core.checks import Floats, check_label, check_positive, check_rate
from fairnoise._core.errors import InputError

from .groups import check_group_labels


def _check_pair(**rates: float) -> None:
    total = sum(check_rate(name, rate) for name, rate in rates.items())
    name = " + ".join(rates)
    if total == 1:
        raise InputError(
            f"{name} = 1: the observed group says nothing about the true one, so the scale is 0 "
            "and no gap can be recovered"
        )
    if total > 1:
        first, second = reversed(rates) if "alpha" in rates else rates
        raise InputError(
            f"{name} = {float(total):g} exceeds 1: the observed groups are the wrong way round; "
            f"swap the groups and use ({', '.join(rates)}) = (1 - {first}, 1 - {second})"
        )


@dataclass(frozen=True)
class MCNoise:
    """Mutual contamination (Scott, Blanchard and Handy 2013).

    Parameters
    ----------
    alpha, beta : P(A=0 | Ã=1) and P(A=1 | Ã=0).
    noisy_rate : P(Ã=1). Left out, it is the rate that keeps the law of (X, Y) when sampling,
        and is read from the data when fitting.
    groups : the labels of group 0 and group 1, in that order.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> within = MCNoise(F(1, 10), F(1, 5)).given_label(p1=F(3, 5), p0=F(3, 10))
    >>> within.alpha, within.beta
    (Fraction(1, 19), Fraction(1, 3))
    """

    alpha: float
    beta: float
    noisy_rate: float | None = None
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        _check_pair(alpha=self.alpha, beta=self.beta)
        if self.noisy_rate is not None:
            check_rate("noisy_rate", self.noisy_rate, strict=True)
        object.__setattr__(self, "groups", check_group_labels(self.groups, 2))

    @classmethod
    def case_control(
        cls,
        base_rate: float,
        noisy_rate: float | None = None,
        *,
        groups: Sequence[Hashable] | None = None,
    ) -> MCNoise:
        """Case-control PU: a pure sample of group 1 beside a sample of everyone."""
        check_rate("base_rate", base_rate, strict=True)
        return cls(0 * base_rate, base_rate, noisy_rate, groups=groups)

    @classmethod
    def from_proportions(
        cls, kappa1: float, kappa0: float, noisy_rate: float | None = None
    ) -> MCNoise:
        """The noise from the largest share of P̃₀ inside P̃₁ (`kappa1`) and the reverse."""
        if 1 in (check_rate("kappa1", kappa1), check_rate("kappa0", kappa0)):
            raise InputError("a mixture proportion of 1 means that the observed groups are alike")
        whole = 1 - kappa0 * kappa1
        return cls(kappa1 * (1 - kappa0) / whole, kappa0 * (1 - kappa1) / whole, noisy_rate)

    @property
    def scale(self) -> float:
        """1 − α − β, the factor by which the noise shrinks a gap (Theorem 2)."""
        return 1 - self.alpha - self.beta

    @property
    def n_groups(self) -> int:
        return 2

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same whichever group is called 1."""
        return self.alpha == self.beta

    @property
    def mixing(self) -> Floats:
        """M[j, a] = P(A=a | Ã=j)."""
        return np.array([[1 - self.beta, self.beta], [self.alpha, 1 - self.alpha]], dtype=float)

    def rate_keeping(self, base_rate: float) -> float:
        """The P(Ã=1) under which the law of (X, Y) is unchanged, given P(A=1)."""
        check_rate("base_rate", base_rate, strict=True)
        if not self.beta < base_rate < 1 - self.alpha:
            raise InputError(
                "no observed rate keeps the law of (X, Y): that needs beta < P(A=1) < 1 - alpha, "
                f"but alpha={float(self.alpha):g}, beta={float(self.beta):g} and "
                f"P(A=1)={float(base_rate):g}. Give noisy_rate"
            )
        return (base_rate - self.beta) / self.scale

    def given_label(self, p1: float, p0: float) -> MCNoise:
        """Lemma 1: the noise within a label that has the clean rates `p1` and `p0`."""
        if 0 in (check_rate("p1", p1), check_rate("p0", p0)):
            raise InputError(
                f"group {int(p1 == 0)} never has this label (p1={p1}, p0={p0}), so the gap "
                "within the label is undefined"
            )
        noisy1 = (1 - self.alpha) * p1 + self.alpha * p0
        noisy0 = self.beta * p1 + (1 - self.beta) * p0
        rate = self.noisy_rate
        if rate is not None:
            rate = rate * noisy1 / (rate * noisy1 + (1 - rate) * noisy0)
        return MCNoise(self.alpha * p0 / noisy1, self.beta * p1 / noisy0, rate, groups=self.groups)

    def to_ccn(self) -> CCNoise:
        """The flips that give this joint law of (A, Ã). Needs `noisy_rate`."""
        rate = self.noisy_rate
        if rate is None:
            raise InputError("converting to flip rates needs noisy_rate, the observed P(Ã=1)")
        base_rate = rate * (1 - self.alpha) + (1 - rate) * self.beta
        return CCNoise(
            (1 - rate) * self.beta / base_rate,
            rate * self.alpha / (1 - base_rate),
            groups=self.groups,
        )


@dataclass(frozen=True)
class CCNoise:
    """Class-conditional flips: 1 → 0 with probability `rho_plus`, 0 → 1 with `rho_minus`.

    `groups` gives the labels of group 0 and group 1. There is no `scale` here, because the
    scale depends on the base rate: use `to_mc(base_rate).scale`.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> CCNoise(F(1, 5), F(1, 10)).to_mc(base_rate=F(3, 10)).scale
    Fraction(490, 713)
    """

    rho_plus: float
    rho_minus: float
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        _check_pair(rho_plus=self.rho_plus, rho_minus=self.rho_minus)
        object.__setattr__(self, "groups", check_group_labels(self.groups, 2))

    @classmethod
    def censored(
        cls, rate: float, *, hidden: int = 1, groups: Sequence[Hashable] | None = None
    ) -> CCNoise:
        """Censored PU: a share `rate` of group `hidden` is recorded as the other group."""
        check_label("hidden", hidden)
        check_rate("rate", rate)
        return cls(hidden * rate, (1 - hidden) * rate, groups=groups)

    @classmethod
    def from_epsilon(cls, epsilon: float, *, groups: Sequence[Hashable] | None = None) -> CCNoise:
        """Lemma 3: the least symmetric noise that is ε-differentially private."""
        odds = math.exp(-check_positive("epsilon", epsilon))
        return cls(odds / (1 + odds), odds / (1 + odds), groups=groups)

    @property
    def epsilon(self) -> float:
        """The smallest ε for which the flips are differentially private; infinite for PU."""
        plus, minus = self.rho_plus, self.rho_minus
        if plus == 0 or minus == 0:
            return math.inf
        return math.log(max((1 - plus) / minus, (1 - minus) / plus))

    @property
    def n_groups(self) -> int:
        return 2

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same whichever group is called 1."""
        return self.rho_plus == self.rho_minus

    @property
    def flip(self) -> Floats:
        """F[a, j] = P(Ã=j | A=a)."""
        plus, minus = self.rho_plus, self.rho_minus
        return np.array([[1 - minus, minus], [plus, 1 - plus]], dtype=float)

    def base_rate(self, noisy_rate: float) -> float:
        """The P(A=1) that gives the observed P(Ã=1)."""
        check_rate("noisy_rate", noisy_rate)
        if not self.rho_minus < noisy_rate < 1 - self.rho_plus:
            raise InputError(
                f"these flip rates put the observed share of group 1 between "
                f"{float(self.rho_minus):g} and {float(1 - self.rho_plus):g}; "
                f"got {float(noisy_rate):g}"
            )
        return (noisy_rate - self.rho_minus) / (1 - self.rho_plus - self.rho_minus)

    def to_mc(self, base_rate: float) -> MCNoise:
        """The same noise as mutual contamination, when P(A=1) is `base_rate`."""
        check_rate("base_rate", base_rate, strict=True)
        false_ones = (1 - base_rate) * self.rho_minus
        false_zeros = base_rate * self.rho_plus
        rate = base_rate - false_zeros + false_ones
        return MCNoise(false_ones / rate, false_zeros / (1 - rate), rate, groups=self.groups)


@dataclass(frozen=True)
class WithinLabelNoise:
    """Mutual contamination known only within labels (the paper's equation 7).

    `positive` holds α′ and β′ among the rows with Y=1, and `negative` those with Y=0. Give
    the ones that the constraint conditions on.
    """

    positive: MCNoise | None = None
    negative: MCNoise | None = None
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        given = self._given()
        if not given or not all(isinstance(noise, MCNoise) for noise in given):
            raise InputError("give an MCNoise as positive (for Y=1), negative (for Y=0), or both")
        named = {check_group_labels(self.groups, 2), *(noise.groups for noise in given)} - {None}
        if len(named) > 1:
            raise InputError(f"the parts disagree on the groups' labels: {named}")
        object.__setattr__(self, "groups", named.pop() if named else None)

    def _given(self) -> list[MCNoise]:
        return [noise for noise in (self.positive, self.negative) if noise is not None]

    @property
    def n_groups(self) -> int:
        return 2

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same whichever group is called 1."""
        return all(noise.symmetric for noise in self._given())

    def within(self, label: int | None) -> MCNoise:
        """The noise among the rows with this label; None stands for all rows."""
        noise = (
            None if label is None else (self.negative, self.positive)[check_label("label", label)]
        )
        if noise is None:
            rows = "over all rows" if label is None else f"within Y={label}"
            raise InputError(f"the constraint needs the noise {rows}, which was not given")
        return noise
