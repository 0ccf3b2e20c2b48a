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
    """Noise that depends on the true group alone, at stated rates.

    A model is a frozen dataclass with a field `groups`: the labels of groups 0 to k−1, or None.
    Its formulas keep the type of their inputs, so they run on Fractions and on symbols.
    """

    groups: Sequence[Hashable] | None
    # The names of its own rates as options, of which group 1's comes first.
    rate_names: ClassVar[tuple[str, ...]] = ()
    # Whether an estimator gave these rates. It plays no part in equality, and is not stored.
    estimated = False

    @property
    def n_groups(self) -> int:
        return 2

    @property
    @abstractmethod
    def errors(self) -> Floats:
        """The stated chance of each wrong pair of groups, with zeros on the diagonal."""

    @abstractmethod
    def with_errors(self, errors: Floats) -> Self:
        """The same kind of noise at other rates."""

    @abstractmethod
    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        """How to undo the noise in an event that holds `rows[j]` of observed group j's `sizes[j]`.

        `label` is the label that all of the event's rows have, if there is one.
        """

    @abstractmethod
    def joint(self, observed_shares: Floats) -> Floats:
        """P(A=a, Ã=j), indexed [a, j], when the observed groups have these shares."""

    @abstractmethod
    def flips_on(self, base_rates: Floats) -> Flips:
        """The flips that give this noise to rows whose true groups have these shares."""

    @abstractmethod
    def flips_seen(self, observed_shares: Floats) -> Flips:
        """The flips that this noise amounts to, when the observed groups have these shares."""

    @abstractmethod
    def channel(self, population: CleanLaw) -> Channel: ...

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same in any order of the groups."""
        return bool(np.ptp(self.errors[~np.eye(self.n_groups, dtype=bool)]) < 1e-12)

    @property
    def parameters(self) -> dict[str, Any]:
        """The rates by name, as plain numbers."""
        return {name: float(getattr(self, name)) for name in self.rate_names}

    def describe(self) -> str:
        return ", ".join(f"{name} = {rate:.3g}" for name, rate in self.parameters.items())

    def strata(self) -> Mapping[int | None, KnownNoise]:
        """The noise in each set of rows for which it is stated: by label, or None for all rows."""
        return {None: self}

    def named(self, groups: Sequence[Hashable] | None) -> Self:
        """The same noise, with these labels for its groups."""
        return replace(self, groups=groups)  # type: ignore[type-var]

    def as_estimate(self) -> Self:
        """A copy that remembers that its rates were estimated."""
        marked = copy.copy(self)
        object.__setattr__(marked, "estimated", True)
        return marked

    def encode(
        self, values: Any, *, name: str = "sensitive_features", allow_empty: bool = False
    ) -> tuple[Ints, tuple[Hashable, ...]]:
        """Each row's group as a code in this noise's order, and the label of each code."""
        return encode_groups(
            values,
            self.groups,
            n_groups=self.n_groups,
            any_order=self.symmetric,
            name=name,
            allow_empty=allow_empty,
        )

    def in_event(self, counts: Floats, label: int | None) -> Unmixing:
        """`unmixing`, from the number of rows `counts[j, y]` in each observed group and label."""
        sizes = counts.sum(axis=1)
        return self.unmixing(sizes if label is None else counts[:, label], sizes, label)

    def check_plausible(self, counts: Floats, labels: tuple[int | None, ...]) -> None:
        """Refuse rates that the observed groups' sizes reject. Only flip rates can be rejected."""
        return None

    def clean_error_weights(self, base_rate: float) -> Floats:
        """The weights on the observed groups' errors that give the error under the clean law."""
        raise InputError("base_rate needs the overall α and β, as an MCNoise; flips need none")

    def order_in(self, population: CleanLaw) -> Ints:
        """This noise's code for each of the population's groups."""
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
        """The smallest ε for which the flips are differentially private; infinite for PU."""
        return math.inf if self.flip.min() == 0 else math.log(self.privacy_odds)

    @property
    def privacy_odds(self) -> Any:
        """e^ε: the most by which one true group is likelier than another to give a record."""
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
        """The flip probabilities, in the population's order of groups."""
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
