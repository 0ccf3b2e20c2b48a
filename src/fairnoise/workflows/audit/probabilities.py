"""A proxy's probabilities in an audit: where they are, and which group each belongs to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.errors import InputError
from fairnoise._core.tables import Column, fold, listing
from fairnoise._core.tables.frames import as_frame
from fairnoise.estimators.gaps.evidence.columns import SURGEO_GROUPS, Origin, read_probabilities

from .groups import true_groups
from .roles import column_names, without_surgeo_inputs


def locate(group_proba: Any) -> tuple[list[str], Any]:
    """The columns' names, and the frame that holds them if the audited table does not."""
    import pandas as pd

    if isinstance(group_proba, np.ndarray | pd.Series) and group_proba.dtype.kind in "iuf":
        group_proba = pd.DataFrame(group_proba)
    if not hasattr(group_proba, "columns"):
        return without_surgeo_inputs(column_names("group_proba", group_proba)), None
    frame = as_frame(group_proba)
    names = [name for position, name in enumerate(frame.header) if position not in frame.index]
    if not names:
        raise InputError("`group_proba` has no columns")
    return list(SURGEO_GROUPS) if set(SURGEO_GROUPS) <= set(names) else names, group_proba


def _two_names(column: Column, truth: Sequence[Column]) -> list[str]:
    """Group 0 and group 1, where one column is the probability of group 1."""
    if not truth:
        return ["0", "1"]
    _, names, ordered = true_groups(truth, None).occupied()
    if set(map(fold, names)) <= {"0", "1"}:
        return ["0", "1"]
    if len(names) == 2 and fold(column.name) in map(fold, names):
        return sorted(names, key=lambda name: fold(name) == fold(column.name))
    if len(names) == 2 and ordered:
        return names
    advice = "List the two groups in `groups`, with that one last"
    if len(names) > 2:
        advice = "Give `group_proba` a column for every group, or merge the true groups into two"
    raise InputError(
        f"column {column.name!r} is the probability of one group, and the true groups are "
        f"{listing(names)}. {advice}"
    )


def _names(
    columns: Sequence[Column], order: Sequence[Any] | None, truth: Sequence[Column]
) -> tuple[list[str], Sequence[Column]]:
    """The groups' names, and the columns in their order."""
    if order is None:
        several = [column.name for column in columns]
        return several if len(columns) > 1 else _two_names(columns[0], truth), columns
    names = [str(name).strip() for name in order]
    if not len(set(map(fold, names))) == len(names) == max(2, len(columns)):
        raise InputError(
            f"`groups` must be {max(2, len(columns))} different names, to go with the columns of "
            f"`group_proba`; got {listing(names)}"
        )
    by_name = {fold(column.name): column for column in columns}
    if by_name.keys() == set(map(fold, names)):
        return names, [by_name[fold(name)] for name in names]
    for name, column in zip(reversed(names), reversed(columns), strict=False):
        named = by_name.get(fold(name), column) is not column
        if named or (fold(column.name) != fold(name) and fold(column.name) in map(fold, names)):
            raise InputError(
                f"`groups` would make column {column.name!r} the probability of {name!r}. List "
                "the groups in the columns' order; one column belongs to the last group"
            )
    return names, columns


def read_proxy(
    columns: Sequence[Column], order: Sequence[Any] | None, truth: Sequence[Column]
) -> tuple[Floats, list[str]]:
    """Probabilities shaped (rows, groups), with NaN in a row that has none, and the groups."""
    names, columns = _names(columns, order, truth)
    where = "column" if len(columns) == 1 else "columns"
    title = f"`group_proba` ({where} {listing([column.name for column in columns])})"
    numbers = np.array([column.numbers() for column in columns]).T
    return read_probabilities(numbers, names, Origin(title, columns[0].lines))[0], names
