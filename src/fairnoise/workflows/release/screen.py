"""A quick look, before every release, for a column that is the group in another form."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError, warn
from fairnoise._core.tables import Column, fold, listing
from fairnoise._core.tables.features import holds_numbers

from .source import Published

MAX_ROWS = 20_000


def sample_rows(count: int) -> Ints:
    """The rows that are screened and measured, in their order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MAX_ROWS])


def numbers_in(column: Column) -> Floats | None:
    """Each row's number, if the column holds numbers that can be read."""
    with suppress(InputError):
        if holds_numbers(column):
            return column.numbers()
    return None


def ranks(column: Column, texts: Sequence[str]) -> Ints:
    """Each row's place in the alphabet, given a text for each of the column's values."""
    places = np.unique(np.array(texts, dtype=object), return_inverse=True)[1]
    return np.asarray(places[column.codes], dtype=np.int64)


def _sorts_the_groups(key: NDArray[Any], codes: Ints) -> bool:
    """Whether sorting by `key` gathers the groups.

    Neighbours must differ under half as often as in a random order, and by more than chance can do.
    """
    ties = np.random.default_rng(0).random(len(codes))
    changes = np.count_nonzero(np.diff(codes[np.lexsort((ties, key))]))
    expected = len(codes) - (np.bincount(codes) ** 2).sum() / len(codes)
    return bool(changes < min(expected / 2, expected - 4 * math.sqrt(expected)))


def _spells_the_group(column: Column, texts: list[str], codes: Ints, names: list[str]) -> bool:
    """Whether every cell has its row's group in it as a word. That shows in the smallest table."""
    for value, code in zip(column.codes.tolist(), codes.tolist(), strict=True):
        text, name = fold(texts[value]), fold(names[code])
        if text != name and name not in re.findall(r"[^\W\d_]+", text):
            return False
    return len(set(codes.tolist())) > 1 and not all(
        len({*map(fold, names)} & {*re.findall(r"[^\W\d_]+", fold(text))}) > 1 for text in texts
    )


def _gives_away(column: Column, codes: Ints, names: list[str]) -> bool:
    numbers = numbers_in(column)
    if numbers is not None and np.ptp(numbers - column.lines) == 0:
        return False  # It counts the rows, whose order is looked at by itself.
    if numbers is not None and _sorts_the_groups(numbers, codes):
        return True
    if numbers is not None and (numbers % 1 > 0).any():
        return False
    texts = [str(value) for value in column.values.to_pylist()]
    forms = texts, [text[::-1] for text in texts], [re.sub(r"\d", "", text) for text in texts]
    return _spells_the_group(column, texts, codes, names) or any(
        _sorts_the_groups(ranks(column, form), codes) for form in forms
    )


def screen(published: list[Published], codes: Ints, names: list[str]) -> None:
    """Refuse an index that gives the group away, and warn of a column or a row order that does.

    A column is in plain sight and may be meant for publication. An index is easily overlooked.
    """
    telling = [part for part in published if _gives_away(part.column, codes, names)]
    if indexes := [part.column.name for part in telling if part.is_index]:
        raise InputError(
            f"the index or the row names ({listing(indexes)}) give the true group away. Save the "
            "table without them, as pandas does after reset_index(drop=True) and R with "
            "row.names = FALSE"
        )
    found = [listing([part.column.name for part in telling])] if telling else []
    if _sorts_the_groups(np.arange(len(codes)), codes):
        found.append("the order of the rows")
    if found:
        warn(
            f"the true group can largely be read from {' and from '.join(found)}, which the "
            "release does not protect. Drop such columns and shuffle the rows before you release"
        )
