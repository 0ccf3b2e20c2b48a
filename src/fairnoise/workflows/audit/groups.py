"""From columns of group names to codes: one column, intersections, and several readings."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fairnoise._core.checks import Ints
from fairnoise._core.errors import InputError
from fairnoise._core.tables import Column, check_values, fold, listing
from fairnoise.simulator.groups import MAX_GROUPS, UNLABELLED

AND = " & "


class Grouping(NamedTuple):
    """Each row's code, or UNLABELLED; the codes' names; and whether their order is beyond doubt."""

    codes: Ints
    names: list[str]
    ordered: bool

    def sizes(self) -> Ints:
        return np.bincount(self.codes - UNLABELLED, minlength=len(self.names) + 1)[1:]

    def occupied(self) -> "Grouping":
        """Without the groups that have no row."""
        kept = self.sizes() > 0
        codes = np.append(np.cumsum(kept) - 1, UNLABELLED)[self.codes]
        return Grouping(codes, list(itertools.compress(self.names, kept)), self.ordered)


def group_names(groups: Any) -> list[Any] | None:
    """Stated groups, with an intersection such as ("f", "black") named "f & black"."""
    if groups is None:
        return None
    if isinstance(groups, list | tuple):
        groups = [AND.join(map(str, g)) if isinstance(g, tuple) else g for g in groups]
    return check_values("groups", groups)


def name_parts(order: Sequence[Any] | None) -> list[Any]:
    """The values that stated groups are made of, which are never taken for missing."""
    return [part for name in order or () for part in (name, *str(name).split(AND))]


def refuse_probabilities(column: Column, order: Sequence[Any] | None) -> None:
    """Refuse a column of probabilities or per cents that is given as groups."""
    present = ~column.absent()
    if present.sum() <= 2 or not column.number_like()[present].all():
        return
    numbers = np.unique(replace(column, decimal=column.decimal or ".").numbers())
    numbers = numbers[~np.isnan(numbers)]
    few_fractions = order is None and len(numbers) > 2 and numbers.max() <= 1
    if numbers.min() >= 0 and numbers.max() <= 100 and (few_fractions or len(numbers) > MAX_GROUPS):
        raise InputError(
            f"column {column.name!r} looks like probabilities, and not groups: it holds "
            f"{len(numbers):,} different values from {numbers.min():.3g} to {numbers.max():.3g}. "
            "Give it as `group_proba`"
        )


def _one_column(column: Column, order: Sequence[Any] | None, spared: Sequence[Any]) -> Grouping:
    if (kept := ~column.absent(spared)).all():
        return Grouping(*column.groups(order))
    present = kept[column.codes]
    if not present.any():
        return Grouping(np.full(len(present), UNLABELLED), list(map(str, order or ())), False)
    named = replace(column, values=column.values.filter(kept), lines=column.lines[present])
    named = replace(named, codes=(np.cumsum(kept) - 1)[column.codes[present]])
    found, names, ordered = named.groups(order)
    codes = np.full(len(present), UNLABELLED)
    codes[present] = found
    if order is None:  # A blank makes pandas write the other rows' 1 as 1.0.
        names = [
            fold(name) if fold(name).lstrip("-").isdigit() and "." in name else name
            for name in names
        ]
    return Grouping(codes, names, ordered)


def crossed(names: Sequence[Sequence[str]]) -> list[str]:
    """Every intersection's name, in the order of a Kronecker product."""
    if (count := math.prod(map(len, names))) > MAX_GROUPS:
        raise InputError(f"the columns have {count:,} intersections; the limit is {MAX_GROUPS}")
    return [AND.join(parts) for parts in itertools.product(*names)]


def grouping(columns: Sequence[Column], order: Sequence[Any] | None) -> Grouping:
    """The groups of one column, or the intersections of several."""
    if len(columns) == 1:
        return _one_column(columns[0], order, order or ())
    parts = [_one_column(column, None, name_parts(order)) for column in columns]
    names, codes = crossed([part.names for part in parts]), np.zeros_like(parts[0].codes)
    for part in parts:
        codes = codes * len(part.names) + part.codes
    codes[np.any([part.codes == UNLABELLED for part in parts], axis=0)] = UNLABELLED
    found = Grouping(codes, names, all(part.ordered for part in parts))
    if order is None:
        return found
    found = found.occupied()
    values = pa.array(["", *found.names], pa.string())
    title = AND.join(column.name for column in columns)
    return _one_column(Column(title, values, found.codes + 1, columns[0].lines), order, order)


def true_groups(columns: Sequence[Column], order: Sequence[Any] | None) -> Grouping:
    """`grouping` of the validated rows, of which there must be some."""
    found = grouping(columns, order)
    if (found.codes == UNLABELLED).all():
        names = listing([column.name for column in columns])
        raise InputError(f"column {names} has no true group in any row that is used")
    return found


def readings_of(columns: Sequence[Column], order: Sequence[Any] | None) -> Grouping:
    """Codes shaped (rows, readings), for the groups that any reading names."""
    if order is None:
        seen = sorted({name for column in columns for name in grouping([column], None).names})
        positions = np.arange(len(seen))
        order = Column("readings", pa.array(seen, pa.string()), positions, positions).groups()[1]
        check_several(order)
    found = [grouping([column], order) for column in columns]
    return Grouping(np.array([part.codes for part in found]).T, found[0].names, True)


def check_several(names: Sequence[str]) -> None:
    if not names:
        raise InputError("no row has a group")
    if len(names) < 2:
        raise InputError(f"every row is in the group {names[0]!r}: the other one is empty")
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"there are {len(names):,} groups ({listing(names)}); the limit is {MAX_GROUPS}"
        )
