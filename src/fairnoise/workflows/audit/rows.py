"""The rows that an audit uses, and their predictions, labels and weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, Ints, check_aligned
from fairnoise._core.errors import InputError
from fairnoise._core.tables import Column, TableFormat, complete_rows, fold, listing, read_columns
from fairnoise.estimators.gaps.evidence.columns import read_survey_weights

from .roles import Roles


@dataclass(frozen=True)
class Rows:
    """The `columns` in the complete rows, of `total` rows. `missing` counts what others lacked."""

    columns: dict[str, Column]
    proba: list[Column]
    total: int
    missing: dict[str, int]

    def of(self, names: Sequence[str]) -> list[Column]:
        return [self.columns[name] for name in names]

    def survey_weights(self, name: str | None) -> Floats | None:
        if name is None:
            return None
        column = self.columns[name]
        return read_survey_weights(column.numbers(), f"`weight` (column {name!r})", column.lines)


def read_rows(
    table: Any, roles: Roles, form: TableFormat, spared: Sequence[Any], *, need_group: bool
) -> Rows:
    """Read the table, and leave out incomplete rows. `spared` values are groups, never missing."""
    columns = source = read_columns(table, roles.names(), form)
    total = len(columns[roles.prediction].codes)
    if roles.proba_table is not None:
        check_aligned(table=table, group_proba=roles.proba_table)
        source = read_columns(roles.proba_table, roles.group_proba, TableFormat())
        if (length := len(source[roles.group_proba[0]].codes)) != total:
            raise InputError(f"`group_proba` has {length:,} rows, and the table {total:,}")
    needed = [*roles.outcomes, *(roles.group if need_group else ())]
    needed += [] if roles.weight is None else [roles.weight]
    keep, missing = complete_rows(
        {name: columns[name] for name in needed}, dict.fromkeys(roles.group, spared)
    )
    proba = [source[name].select(keep) for name in roles.group_proba]
    others = {n: column.select(keep) for n, column in columns.items()}
    return Rows(others, proba, total, missing)


def _binary(columns: list[Column], positive: Sequence[Any], prediction: str) -> list[Floats]:
    """The columns as 0 and 1. Each takes the positive word that it has."""
    found, unused = [], {fold(word) for word in positive}
    for column in columns:
        words = column.two_words()
        own = [word for word in map(fold, positive) if word in words]
        if len(own) > 1:
            raise InputError(f"both values of column {column.name!r} are given as `positive`")
        if len(words) == 1 and not column.number_like().all():
            own = own or list(map(fold, positive))[:1]
        unused -= set(own)
        try:
            found.append(
                column.binary(own[0] if own else None, fractions=column.name == prediction)
            )
        except InputError as error:
            if column.name == prediction and not words and column.number_like().all():
                raise InputError(f"{error} For scores, give `threshold`") from None
            raise
    if unused:
        raise InputError(f"no column of two values has the `positive` {listing(sorted(unused))}")
    return found


def outcomes(
    rows: Rows, roles: Roles, positive: Sequence[Any], threshold: float | None
) -> tuple[Floats, Ints]:
    """The predictions, and the labels, which are 0 where none are given."""
    columns = rows.of(roles.outcomes)
    if threshold is None:
        predicted, *labels = _binary(columns, positive, roles.prediction)
    else:
        predicted = (columns[0].numbers() >= threshold).astype(float)
        labels = _binary(columns[1:], positive, roles.prediction)
    return predicted, labels[0].astype(np.int64) if labels else np.zeros(len(predicted), np.int64)
