"""The interface of noise that can be undone."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise.simulator.groups import encode_groups

from .channel import Channel, CleanLaw
from .unmixing import Unmixing, check_shares


class KnownNoise(ABC):
    """The base class of noise models that depend on the true group alone, at stated rates.

    A is the true group, and Ã the observed one. Use `MCNoise`, `CCNoise`, `MatrixNoise` or
    `WithinLabelNoise`, or subclass this as a frozen dataclass with a field `groups`. The formulas
    keep the type of their inputs, so they also run on Fractions and on symbols.

    Attributes
    ----------
    groups : sequence or None
        The groups' labels, from group 0 up.
    estimated : bool
        Whether an estimator gave the rates.
    """

    groups: Sequence[Hashable] | None
    # The names of its own rates as options, of which group 1's comes first.
    rate_names: ClassVar[tuple[str, ...]] = ()
    # Whether an estimator gave these rates. It plays no part in equality, and is not stored.
    estimated = False

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return 2

    @property
    @abstractmethod
    def errors(self) -> Floats:
        """The model's own matrix of error rates, with zeros on the diagonal."""

    @abstractmethod
    def with_errors(self, errors: Floats) -> Self:
        """Make the same kind of noise at other rates.

        Parameters
        ----------
        errors : ndarray of shape (groups, groups)
            The new rates, laid out as in the attribute `errors`.

        Returns
        -------
        KnownNoise
            A model of the same class, with the same groups.
        """

    @abstractmethod
    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        """Work out how to correct the observed groups' means within a subset of the rows.

        Parameters
        ----------
        rows : ndarray of shape (groups,)
            The number of the subset's rows in each observed group.
        sizes : ndarray of shape (groups,)
            The number of all rows in each observed group.
        label : {0, 1}, optional
            The label that all rows of the subset have, if there is one.

        Returns
        -------
        Unmixing
            Its `weights` is the matrix that takes the observed groups' means to the true groups'.
        """

    @abstractmethod
    def joint(self, observed_shares: Floats) -> Floats:
        """Compute the joint distribution of the true and the observed group.

        Parameters
        ----------
        observed_shares : ndarray of shape (groups,)
            P(Ã=j) for each observed group.

        Returns
        -------
        ndarray of shape (groups, groups)
            P(A=a, Ã=j), indexed `[a, j]`.
        """

    @abstractmethod
    def flips_on(self, base_rates: Floats) -> Flips:
        """Express the noise as flip rates, given the true groups' shares.

        Parameters
        ----------
        base_rates : ndarray of shape (groups,)
            P(A=a) for each true group.

        Returns
        -------
        CCNoise or MatrixNoise
            The flips that give this noise to such rows.
        """

    @abstractmethod
    def flips_seen(self, observed_shares: Floats) -> Flips:
        """Express the noise as flip rates, given the observed groups' shares.

        Parameters
        ----------
        observed_shares : ndarray of shape (groups,)
            P(Ã=j) for each observed group.

        Returns
        -------
        CCNoise or MatrixNoise
            The flips that this noise amounts to.
        """

    @abstractmethod
    def channel(self, population: CleanLaw) -> Channel:
        """Work out how the noise acts on a population. `Population.sample` calls this.

        Parameters
        ----------
        population : Population
            The clean population.

        Returns
        -------
        Channel
            The true groups' shares under the noise, and each row's probabilities of being flipped.
        """

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same in any order of the groups."""
        return bool(np.ptp(self.errors[~np.eye(self.n_groups, dtype=bool)]) < 1e-12)

    @property
    def parameters(self) -> dict[str, Any]:
        """The rates by name, as plain numbers."""
        return {name: float(getattr(self, name)) for name in self.rate_names}

    def describe(self) -> str:
        """The rates in a few words."""
        return ", ".join(f"{name} = {rate:.3g}" for name, rate in self.parameters.items())

    def strata(self) -> Mapping[int | None, KnownNoise]:
        """The noise for each label for which it is stated; the key None stands for all rows."""
        return {None: self}

    def named(self, groups: Sequence[Hashable] | None) -> Self:
        """Copy the noise, with labels for its groups.

        Parameters
        ----------
        groups : sequence or None
            The groups' labels, from group 0 up.

        Returns
        -------
        KnownNoise
            The copy.
        """
        return replace(self, groups=groups)  # type: ignore[type-var]

    def as_estimate(self) -> Self:
        """A copy that remembers that its rates were estimated."""
        marked = copy.copy(self)
        object.__setattr__(marked, "estimated", True)
        return marked

    def encode(
        self, values: Any, *, name: str = "sensitive_features", allow_empty: bool = False
    ) -> tuple[Ints, tuple[Hashable, ...]]:
        """Turn group labels into the codes 0 to k−1 that this noise uses.

        Parameters
        ----------
        values : array_like of shape (rows,)
            Each row's group.
        name : str, default "sensitive_features"
            What to call `values` in an error message.
        allow_empty : bool, default False
            Allow a group that has no rows.

        Returns
        -------
        codes : ndarray of shape (rows,)
            Each row's code.
        labels : tuple
            The label of each code.
        """
        return encode_groups(
            values,
            self.groups,
            n_groups=self.n_groups,
            any_order=self.symmetric,
            name=name,
            allow_empty=allow_empty,
        )

    def in_event(self, counts: Floats, label: int | None) -> Unmixing:
        """Work out the correction within one label, from a table of counts.

        Parameters
        ----------
        counts : ndarray of shape (groups, 2)
            The number of rows with each observed group and label.
        label : {0, 1, None}
            The label to condition on, or None for all rows.

        Returns
        -------
        Unmixing
            As from `unmixing`.
        """
        sizes = counts.sum(axis=1)
        return self.unmixing(sizes if label is None else counts[:, label], sizes, label)

    def check_plausible(self, counts: Floats, labels: tuple[int | None, ...]) -> None:
        """Raise an InputError if the rates cannot have produced the observed group sizes.

        Only flip rates can be rejected in this way.

        Parameters
        ----------
        counts : ndarray of shape (groups, 2)
            The number of rows with each observed group and label.
        labels : tuple
            The labels within which to check, besides all rows together.
        """
        return None

    def clean_error_weights(self, base_rate: float) -> Floats:
        """Weigh the observed groups' error rates into the error on the clean population.

        Only an `MCNoise` has such weights, since flips leave the distribution of (X, Y) unchanged.

        Parameters
        ----------
        base_rate : float
            P(A=1) in the clean population.

        Returns
        -------
        ndarray of shape (2,)
            The weights of observed groups 0 and 1. One may be negative.
        """
        raise InputError(
            "base_rate needs the overall α and β, as an MCNoise; with flip rates, leave it out"
        )

    def order_in(self, population: CleanLaw) -> Ints:
        """Match a population's groups with this noise's.

        Parameters
        ----------
        population : Population
            A population with as many groups as the noise.

        Returns
        -------
        ndarray of shape (groups,)
            This noise's code for each of the population's groups.
        """
        if self.n_groups != len(population.groups):
            raise InputError(
                f"the noise has {self.n_groups} groups, and the population {len(population.groups)}"
            )
        return self.encode(list(population.groups), name="the population")[0]


class Flips(KnownNoise):
    """Noise stated as `flip[a, j]`, which is P(Ã=j | A=a)."""

    flip: Floats

    @property
    def errors(self) -> Floats:
        return np.asarray(self.flip * (1 - np.eye(self.n_groups)))

    @property
    def epsilon(self) -> float:
        """The least ε for which the flips are differentially private; infinite if a rate is 0."""
        return math.inf if self.flip.min() == 0 else math.log(self.privacy_odds)

    @property
    def privacy_odds(self) -> Any:
        """e^ε: the largest ratio between two true groups' probabilities of one observed group."""
        return max(max(column) / min(column) for column in self.flip.T)

    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        return Unmixing(self.flip.T, rows, np.full(len(rows), rows.sum()), from_flips=True)

    def joint(self, observed_shares: Floats) -> Floats:
        base_rates = np.linalg.solve(self.flip.T, observed_shares).clip(0)
        return np.asarray(base_rates[:, None] * self.flip)

    def flips_on(self, base_rates: Floats) -> Flips:
        return self

    def flips_seen(self, observed_shares: Floats) -> Flips:
        return self

    def flip_in(self, population: CleanLaw) -> Floats:
        """Put the flip matrix in a population's order of groups.

        Parameters
        ----------
        population : Population
            A population with as many groups as the noise.

        Returns
        -------
        ndarray of shape (groups, groups)
            P(Ã=j | A=a), indexed `[a, j]`.
        """
        order = self.order_in(population)
        return self.flip[np.ix_(order, order)]

    def channel(self, population: CleanLaw) -> Channel:
        return Channel.of(population.base_rates, self.flip_in(population))

    def check_plausible(self, counts: Floats, labels: tuple[int | None, ...]) -> None:
        check_shares({label: self.in_event(counts, label) for label in (None, *labels)})


def is_known(noise: object) -> TypeGuard[KnownNoise]:
    return isinstance(noise, KnownNoise)


def check_known(noise: object) -> KnownNoise:
    """A noise model that can be undone."""
    if not is_known(noise):
        raise InputError(
            f"noise must be an MCNoise, CCNoise, MatrixNoise or WithinLabelNoise; got {noise!r}"
        )
    return noise


def check_flips(name: str, noise: object) -> Flips:
    if not isinstance(noise, Flips):
        raise InputError(f"{name} must be flip rates, a CCNoise or a MatrixNoise; got {noise!r}")
    return noise


def response_rates(odds: Any, n_groups: int) -> tuple[Any, Any]:
    """Randomised response's chances to keep a group and to give one other, at `odds` = e^−ε."""
    whole = 1 + (n_groups - 1) * odds
    return 1 / whole, odds / whole
