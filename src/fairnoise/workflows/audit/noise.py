"""The noise that an audit assumes: given as rates, as a model, or in a side file."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import check_number, check_path
from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise._core.tables import check_values, fold, listing
from fairnoise.simulator import (
    KnownNoise,
    load_noise,
)
from fairnoise.simulator.noise.files import noise_path
from fairnoise.simulator.noise.known import is_known
from fairnoise.simulator.noise.registry import noise_from


def _ends(name: str, value: Any) -> tuple[float, float]:
    pair = value if isinstance(value, tuple | list) else (value, value)
    if len(pair) != 2 or check_number(name, pair[0]) > check_number(name, pair[1]):
        raise InputError(f"{name} must be a number, or a range from low to high; got {value!r}")
    return pair[0], pair[1]


def _from_side_file(table: Any, group: str) -> KnownNoise | None:
    """The noise beside a file, if it is that of the column `group`."""
    if not isinstance(table, str | os.PathLike) or not os.path.isfile(noise_path(table)):
        return None
    noise = load_noise(table)
    notes = json.loads(noise_path(table).read_bytes()).get("notes")
    column = notes.get("column", group) if isinstance(notes, dict) else group
    return noise if fold(column) == fold(group) else None


@dataclass(frozen=True)
class Assumed:
    """A noise `model`, or else the ends of each rate's range, which wait for the groups."""

    model: KnownNoise | None
    rates: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, table: Any, group: str, noise: Any, rates: dict[str, Any]) -> "Assumed":
        given = {name: _ends(name, value) for name, value in rates.items() if value is not None}
        options = "rho_plus and rho_minus, alpha and beta, epsilon, or noise"
        if given and noise is not None:
            raise InputError(
                f"give the noise in one form: {options}. Got noise, {', '.join(given)}"
            )
        noise_from(**{name: ends[0] for name, ends in given.items()})
        if noise is not None:
            in_file = isinstance(noise, str | os.PathLike)
            model = load_noise(check_path("noise", noise)) if in_file else noise
            if not is_known(model):
                raise InputError(f"noise must be a noise model or its file; got {noise!r}")
            return cls(model, {})
        beside = _from_side_file(table, group)
        if beside is None and not given:
            raise InputError(
                f"give the noise in {group!r}, as no side file describes it: {options}"
            )
        if beside is not None and given:
            message = f"the given rates are used, and not those in {noise_path(table)}"
            warnings.warn(message, FairnoiseWarning, stacklevel=3)
        return cls(None if given else beside, given)

    def groups(self, stated: Sequence[Any] | None) -> Sequence[Any] | None:
        """The groups in order, as far as the user or the model names them."""
        stated = None if stated is None else check_values("groups", stated)
        if self.model is None or self.model.groups is None:
            return stated
        own = list(self.model.groups)
        if stated is None or list(map(fold, stated)) == list(map(fold, own)):
            return own
        if self.model.symmetric and set(map(fold, stated)) == set(map(fold, own)):
            return stated
        raise InputError(f"the noise is for the groups {own}, in that order; got {list(stated)}")

    def _at(self, share: float, k: int) -> KnownNoise:
        """The noise at a share of the way from the least to the most."""
        # The noise rises with every rate, and falls with ε.
        places = {name: 1 - share if name == "epsilon" else share for name in self.rates}
        rates = {name: float(np.interp(places[name], (0, 1), self.rates[name])) for name in places}
        return noise_from(k if "epsilon" in rates else 2, **rates)

    def models(self, names: list[str], ordered: bool) -> list[Any]:
        """The least, the middle and the most noise, with the groups' names."""
        k = len(names)
        if k < 2:
            raise InputError(f"every row is in the group {names[0]!r}: the other one is empty")
        models = [self.model or self._at(share, k) for share in (0, 0.5, 1)]
        if models[0].n_groups != k:
            raise InputError(
                f"the noise is for {models[0].n_groups} groups, and the column has {k}: "
                f"{listing(names)}. Name a value that is no group in `missing`; for more than two "
                "groups give `epsilon`, or a flip matrix with `noise`"
            )
        if not ordered and not all(model.symmetric for model in models):
            raise InputError(
                f"the noise is asymmetric, so it matters which of {listing(names)} is group 1. "
                f"List them in `groups` from group 0 up, such as {','.join(names)}"
            )
        return [model.named(names) for model in models]
