"""Noise between two groups: mutual contamination with Lemma 1, and flips with Lemma 3."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from fairnoise._core.checks import Floats, check_label, check_positive, check_rate, is_symbolic
from fairnoise._core.errors import InputError
from fairnoise._core.linear import as_array
from fairnoise.simulator.groups import check_group_labels

from .channel import Channel, CleanLaw, Noise
from .known import Flips, KnownNoise, response_rates
from .unmixing import Unmixing


def _check_pair(**rates: float) -> None:
    total = sum(check_rate(name, rate) for name, rate in rates.items())
    name = " + ".join(rates)
    if is_symbolic(total):
        return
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
class MCNoise(KnownNoise):
    """Mutual contamination: each of two observed groups is a mixture of the two true groups.

    A is the true group, and Ã the observed one. The noise multiplies a gap between the groups'
    means by the scale 1 − α − β, which must be positive.

    Parameters
    ----------
    alpha : float
        P(A=0 | Ã=1), the share of observed group 1 that is truly in group 0.
    beta : float
        P(A=1 | Ã=0), the share of observed group 0 that is truly in group 1.
    noisy_rate : float, optional
        P(Ã=1). By default, sampling uses the rate that leaves the distribution of (X, Y) unchanged,
        and fitting reads it from the data.
    groups : sequence, optional
        The labels of group 0 and group 1, in that order. They are needed if the data's labels are
        not 0 and 1 and the two groups are treated differently.

    See Also
    --------
    CCNoise : The same noise stated as flip rates, which condition on the true group.

    References
    ----------
    - Scott, Blanchard and Handy (2013), for the model.
    - Lamy, Zhong, Menon and Verma (2019), "Noise-tolerant fair classification", NeurIPS, for its
      effect on gaps.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> from fairnoise.simulator import MCNoise
    >>> noise = MCNoise(F(1, 10), F(1, 5))
    >>> noise.scale
    Fraction(7, 10)
    >>> within = noise.given_label(p1=F(3, 5), p0=F(3, 10))
    >>> within.alpha, within.beta
    (Fraction(1, 19), Fraction(1, 3))
    """

    alpha: float
    beta: float
    noisy_rate: float | None = None
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    rate_names = ("alpha", "beta")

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
        """Make the noise of case-control positive-unlabelled (PU) data.

        Observed group 1 is a pure sample of group 1, and observed group 0 is a sample of everyone.

        Parameters
        ----------
        base_rate : float
            P(A=1) in the population.
        noisy_rate : float, optional
            The share of the rows that is in the pure sample.
        groups : sequence, optional
            The groups' labels, from group 0 up.

        Returns
        -------
        MCNoise
            With α = 0 and β = `base_rate`.
        """
        check_rate("base_rate", base_rate, strict=True)
        return cls(0 * base_rate, base_rate, noisy_rate, groups=groups)

    @classmethod
    def from_proportions(
        cls, kappa1: float, kappa0: float, noisy_rate: float | None = None
    ) -> MCNoise:
        """Make the noise from the two mixture proportions between the observed groups.

        Parameters
        ----------
        kappa1 : float
            The largest share of observed group 0's distribution inside observed group 1's.
        kappa0 : float
            The largest share of observed group 1's distribution inside observed group 0's.
        noisy_rate : float, optional
            P(Ã=1).

        Returns
        -------
        MCNoise
            The noise, provided that neither true group's distribution contains a share of the
            other's.
        """
        if 1 in (check_rate("kappa1", kappa1), check_rate("kappa0", kappa0)):
            raise InputError("a mixture proportion of 1 means that the observed groups are alike")
        whole = 1 - kappa0 * kappa1
        return cls(kappa1 * (1 - kappa0) / whole, kappa0 * (1 - kappa1) / whole, noisy_rate)

    @property
    def scale(self) -> float:
        """1 − α − β, the factor by which the noise shrinks a gap (Theorem 2)."""
        return 1 - self.alpha - self.beta

    @property
    def mixing(self) -> Floats:
        """The matrix of P(A=a | Ã=j), indexed `[j, a]`."""
        return as_array([[1 - self.beta, self.beta], [self.alpha, 1 - self.alpha]])

    def rate_keeping(self, base_rate: float) -> float:
        """Find the observed share of group 1 that leaves the distribution of (X, Y) unchanged.

        Parameters
        ----------
        base_rate : float
            P(A=1), which must be between β and 1 − α.

        Returns
        -------
        float
            P(Ã=1).
        """
        check_rate("base_rate", base_rate, strict=True)
        numeric = not is_symbolic(self.alpha, self.beta, base_rate)
        if numeric and not self.beta < base_rate < 1 - self.alpha:
            raise InputError(
                "no observed rate P(Ã=1) leaves the distribution of (X, Y) unchanged: that needs "
                f"beta < P(A=1) < 1 - alpha, but alpha={float(self.alpha):g}, "
                f"beta={float(self.beta):g} and P(A=1)={float(base_rate):g}. Give noisy_rate"
            )
        return (base_rate - self.beta) / self.scale

    def given_label(self, p1: float, p0: float) -> MCNoise:
        """Find the noise among the rows that have one label (the paper's Lemma 1).

        Parameters
        ----------
        p1, p0 : float
            The probability of that label in true groups 1 and 0.

        Returns
        -------
        MCNoise
            The paper's α′ and β′.
        """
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
        """Convert to the `CCNoise` with the same distribution of (A, Ã). It needs `noisy_rate`."""
        rate = self.noisy_rate
        if rate is None:
            raise InputError("converting to flip rates needs noisy_rate, the observed P(Ã=1)")
        base_rate = rate * (1 - self.alpha) + (1 - rate) * self.beta
        return CCNoise(
            (1 - rate) * self.beta / base_rate,
            rate * self.alpha / (1 - base_rate),
            groups=self.groups,
        )

    @property
    def errors(self) -> Floats:
        return np.asarray(self.mixing * (1 - np.eye(2)))

    def with_errors(self, errors: Floats) -> Self:
        return type(self)(float(errors[1, 0]), float(errors[0, 1]), groups=self.groups)

    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        return Unmixing(self.mixing, rows, sizes, from_flips=False)

    def joint(self, observed_shares: Floats) -> Floats:
        return np.asarray(self.mixing.T * observed_shares)

    def flips_seen(self, observed_shares: Floats) -> CCNoise:
        return replace(self, noisy_rate=float(observed_shares[1])).to_ccn()

    def flips_on(self, base_rates: Floats) -> CCNoise:
        rate = self.rate_keeping(float(base_rates[1]))
        if self.noisy_rate is not None and abs(self.noisy_rate - rate) > 1e-9:
            raise InputError(
                f"flipping these rows gives noisy_rate={rate:g}, not {self.noisy_rate}: leave "
                "it out, or sample from FinitePopulation.from_rows"
            )
        return replace(self, noisy_rate=rate).to_ccn()

    def clean_error_weights(self, base_rate: float) -> Floats:
        share = (check_rate("base_rate", base_rate, strict=True) - self.beta) / self.scale
        return as_array([1 - share, share])

    def channel(self, population: CleanLaw) -> Channel:
        order = self.order_in(population)
        named = self.groups is not None or set(population.groups) == {0, 1}
        if not named and self.noisy_rate not in (None, 0.5):
            raise InputError(
                f"noisy_rate is the share of group 1, and the population has {population.groups}: "
                "say which is which with groups=(group 0, group 1) on the noise model"
            )
        rate = float(self.noisy_rate or self.rate_keeping(population.base_rates[order.argmax()]))
        joint = self.joint(np.array([1 - rate, rate]))[np.ix_(order, order)]
        shares = joint.sum(axis=1)
        return Channel.of(shares, joint / shares[:, None])


@dataclass(frozen=True)
class CCNoise(Flips):
    """Class-conditional noise: each row's group is flipped at a rate set by its true group.

    A is the true group, and Ã the observed one. The factor by which the noise shrinks a gap depends
    on the groups' shares, so use `to_mc(base_rate).scale` for it.

    Parameters
    ----------
    rho_plus : float
        P(Ã=0 | A=1).
    rho_minus : float
        P(Ã=1 | A=0). The two rates must sum to less than 1.
    groups : sequence, optional
        The labels of group 0 and group 1, in that order. They are needed if the data's labels are
        not 0 and 1 and the two groups are treated differently.

    References
    ----------
    Lamy, Zhong, Menon and Verma (2019), "Noise-tolerant fair classification", NeurIPS.

    Examples
    --------
    >>> from fractions import Fraction as F
    >>> from fairnoise.simulator import CCNoise
    >>> CCNoise(F(1, 5), F(1, 10)).to_mc(base_rate=F(3, 10)).scale
    Fraction(490, 713)
    """

    rho_plus: float
    rho_minus: float
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    rate_names = ("rho_plus", "rho_minus")

    def __post_init__(self) -> None:
        _check_pair(rho_plus=self.rho_plus, rho_minus=self.rho_minus)
        object.__setattr__(self, "groups", check_group_labels(self.groups, 2))

    @classmethod
    def censored(
        cls, rate: float, *, hidden: int = 1, groups: Sequence[Hashable] | None = None
    ) -> CCNoise:
        """Make the noise of censored positive-unlabelled (PU) data, where only one group flips.

        Parameters
        ----------
        rate : float
            The share of the hidden group that is recorded as the other group.
        hidden : {0, 1}, default 1
            The group that flips.
        groups : sequence, optional
            The groups' labels, from group 0 up.

        Returns
        -------
        CCNoise
            With one rate at 0.
        """
        check_label("hidden", hidden)
        check_rate("rate", rate)
        return cls(hidden * rate, (1 - hidden) * rate, groups=groups)

    @classmethod
    def from_epsilon(cls, epsilon: float, *, groups: Sequence[Hashable] | None = None) -> CCNoise:
        """Make the least symmetric noise that is ε-differentially private (the paper's Lemma 3).

        Parameters
        ----------
        epsilon : float
            The privacy level ε.
        groups : sequence, optional
            The groups' labels, from group 0 up.

        Returns
        -------
        CCNoise
            Randomised response, with both rates at 1 / (e^ε + 1).
        """
        _, flipped = response_rates(math.exp(-check_positive("epsilon", epsilon)), 2)
        return cls(flipped, flipped, groups=groups)

    @property
    def flip(self) -> Floats:  # type: ignore[override]
        """The matrix of P(Ã=j | A=a), indexed `[a, j]`."""
        plus, minus = self.rho_plus, self.rho_minus
        return as_array([[1 - minus, minus], [plus, 1 - plus]])

    def with_errors(self, errors: Floats) -> Self:
        return type(self)(float(errors[1, 0]), float(errors[0, 1]), groups=self.groups)

    def base_rate(self, noisy_rate: float) -> float:
        """Recover the true share of group 1 from its observed share.

        Parameters
        ----------
        noisy_rate : float
            P(Ã=1), which must be between ρ₋ and 1 − ρ₊.

        Returns
        -------
        float
            P(A=1).
        """
        check_rate("noisy_rate", noisy_rate)
        numeric = not is_symbolic(self.rho_plus, self.rho_minus, noisy_rate)
        if numeric and not self.rho_minus < noisy_rate < 1 - self.rho_plus:
            raise InputError(
                f"these flip rates put the observed share of group 1 between "
                f"{float(self.rho_minus):g} and {float(1 - self.rho_plus):g}; "
                f"got {float(noisy_rate):g}"
            )
        return (noisy_rate - self.rho_minus) / (1 - self.rho_plus - self.rho_minus)

    def to_mc(self, base_rate: float) -> MCNoise:
        """Convert to mutual contamination.

        Parameters
        ----------
        base_rate : float
            P(A=1).

        Returns
        -------
        MCNoise
            The same noise as α, β and `noisy_rate`.
        """
        check_rate("base_rate", base_rate, strict=True)
        false_ones = (1 - base_rate) * self.rho_minus
        false_zeros = base_rate * self.rho_plus
        rate = base_rate - false_zeros + false_ones
        return MCNoise(false_ones / rate, false_zeros / (1 - rate), rate, groups=self.groups)


def mc_of(noise: Noise | None, joint: Floats, groups: tuple[Hashable, ...]) -> MCNoise:
    """The α, β and observed rate of P(Ã=j, A=a), indexed [j, a]. Stated ones are kept exactly."""
    rate0, rate1 = joint.sum(axis=1).tolist()
    named = None if groups == (0, 1) else groups
    if isinstance(noise, MCNoise) and (noise.groups or (0, 1)) == groups:
        return MCNoise(noise.alpha, noise.beta, noise.noisy_rate or rate1, groups=named)
    return MCNoise(float(joint[1, 0]) / rate1, float(joint[0, 1]) / rate0, rate1, groups=named)
