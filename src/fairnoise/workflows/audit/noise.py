"""The noise that an audit assumes: given as rates, as a model, or in a side file."""

import functools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairnoise._core.checks import check_number, check_path
from fairnoise._core.errors import InputError, warn
from fairnoise._core.tables import Column, fold, listing
from fairnoise.simulator import KnownNoise, MatrixNoise, load_noise
from fairnoise.simulator.noise.files import noise_path
from fairnoise.simulator.noise.known import check_flips, is_known
from fairnoise.simulator.noise.registry import noise_from

from .groups import AND, check_several, crossed, group_names, grouping, name_parts

FORMS = "rho_plus and rho_minus, alpha and beta, epsilon, or noise"
NOISE_WORDS = {"validated": "two_phase", "labelled_subset": "mutual_contamination"}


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


def _model(noise: Any) -> KnownNoise:
    in_file = isinstance(noise, str | os.PathLike)
    model = load_noise(check_path("noise", noise)) if in_file else getattr(noise, "noise_", noise)
    if is_known(model):
        return model
    if hasattr(noise, "fit"):
        raise InputError(f"the estimator given as `noise` is not fitted: {noise!r}")
    raise InputError(
        f"noise must be a noise model or its file, or a fitted estimator; got {noise!r}"
    )


def method_named(noise: Any) -> str | None:
    """The method that a word in place of a noise stands for, unless a file has that name."""
    is_word = isinstance(noise, str | os.PathLike) and not os.path.isfile(noise)
    return NOISE_WORDS.get(str(noise)) if is_word else None


@dataclass(frozen=True)
class Assumed:
    """A noise `model`, or else the ends of each rate's range, which wait for the groups.

    `estimator` is the fitted estimator that gave the model, if one did. `by_column` has the noise
    of each column of an intersection, or None for a column that is exact.
    """

    model: KnownNoise | None = None
    rates: dict[str, tuple[float, float]] = field(default_factory=dict)
    estimator: object | None = None
    by_column: "dict[str, Assumed | None]" = field(default_factory=dict)

    @classmethod
    def stated(cls, group: list[str], noise: Any, rates: dict[str, Any]) -> "Assumed | None":
        """The noise that the arguments state, if they state one."""
        given = {name: _ends(name, value) for name, value in rates.items() if value is not None}
        if given and noise is not None:
            raise InputError(f"give the noise in one form: {FORMS}. Got noise, {', '.join(given)}")
        noise_from(**{name: ends[0] for name, ends in given.items()})
        if noise is None:
            return cls(rates=given) if given else None
        if not isinstance(noise, Mapping):
            return cls(_model(noise), estimator=noise if hasattr(noise, "noise_") else None)
        if not group or set(noise) != set(group):
            raise InputError(
                f"`noise` must have a noise model for each column of `group`, {listing(group)}, or "
                f"None for one that is exact; got {listing(list(noise))}"
            )
        return cls(by_column={name: cls.stated([name], noise[name], {}) for name in group})

    @classmethod
    def or_side_file(cls, stated: "Assumed | None", table: Any, group: str) -> "Assumed | None":
        """The stated noise, or else the one in the table's side file."""
        if stated is not None and not stated.rates:
            return stated
        beside = _from_side_file(table, group)
        if beside is not None and stated is not None:
            warn(f"the given rates are used, and not those in {noise_path(table)}")
        return stated or (None if beside is None else cls(beside))

    def groups(self, stated: list[Any] | None) -> list[Any] | None:
        """The groups in order, as far as the user or the model names them."""
        own = None if self.model is None else group_names(self.model.groups)
        if self.model is None or own is None:
            return stated
        if stated is None or list(map(fold, stated)) == list(map(fold, own)):
            return own
        if self.model.symmetric and set(map(fold, stated)) == set(map(fold, own)):
            return stated
        raise InputError(f"the noise is for the groups {own}, in that order; got {list(stated)}")

    def spared(self, stated: list[Any] | None) -> list[Any]:
        """The values that name groups, and so are never taken for missing."""
        parts = [value for part in self.by_column.values() if part for value in part.spared(None)]
        return parts + name_parts(self.groups(stated))

    def over(self, columns: Sequence[Column]) -> "Assumed":
        """The noise of the intersections, if each column is flipped independently of the others."""
        if not self.by_column:
            return self
        flips, names = [], []
        for column, part in zip(columns, self.by_column.values(), strict=True):
            _, own, ordered = grouping([column], None if part is None else part.groups(None))
            names.append(own)
            if part is None:
                flips.append(np.eye(len(own)))
                continue
            model = part.models(own, ordered)[0]
            if model.estimated or part.estimator is not None:
                raise InputError(
                    f"the noise of column {column.name!r} is an estimate, whose error cannot be "
                    "carried to the intersections. Give `true_group`, and no noise"
                )
            flips.append(check_flips(f"the noise of column {column.name!r}", model).flip)
        product = functools.reduce(lambda left, right: np.kron(left, right).astype(float), flips)
        return Assumed(MatrixNoise(product, groups=crossed(names)))

    def _at(self, share: float, k: int) -> KnownNoise:
        """The noise at a share of the way from the least to the most."""
        # The noise rises with every rate, and falls with ε.
        places = {name: 1 - share if name == "epsilon" else share for name in self.rates}
        rates = {name: float(np.interp(places[name], (0, 1), self.rates[name])) for name in places}
        return noise_from(k if "epsilon" in rates else 2, **rates)

    def models(self, names: list[str], ordered: bool) -> list[KnownNoise]:
        """The least, the middle and the most noise, with the groups' names."""
        k = len(names)
        check_several(names)
        models = [self.model or self._at(share, k) for share in (0, 0.5, 1)]
        if models[0].n_groups != k:
            advice = "for more than two groups give `epsilon`, or a flip matrix with `noise`"
            if AND in names[0]:
                advice += " (in Python, also a dict of each column's noise, with None if exact)"
            raise InputError(
                f"the noise is for {models[0].n_groups} groups, and the column has {k}: "
                f"{listing(names)}. If a value is not a group, add it to `missing`; {advice}"
            )
        if not ordered and not all(model.symmetric for model in models):
            raise InputError(
                f"the noise is asymmetric, so it matters which of {listing(names)} is group 1. "
                f"List them in `groups` from group 0 up, such as {','.join(names)}"
            )
        named = [model.named(names) for model in models]
        return [model.as_estimate() for model in named] if models[0].estimated else named
