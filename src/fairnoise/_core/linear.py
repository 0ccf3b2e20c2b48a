"""Small matrices of numbers, fractions or symbols."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import is_symbolic

_EXACT = ContextVar("exact", default=False)


@contextmanager
def exact_arrays() -> Iterator[None]:
    """Within this block arrays keep their Fractions, so that a proof can run the library."""
    token = _EXACT.set(True)
    try:
        yield
    finally:
        _EXACT.reset(token)


def stays_exact(*values: Any) -> bool:
    """Whether an array of these values must not become one of floats."""
    return is_symbolic(*values) or (_EXACT.get() and any(isinstance(v, Fraction) for v in values))


def as_array(rows: Any) -> NDArray[Any]:
    """An array of floats, unless an entry is a symbol."""
    entries = np.array(rows, dtype=object)
    return entries if stays_exact(*entries.flat) else entries.astype(float)


def inverse(matrix: NDArray[Any]) -> NDArray[Any]:
    """The inverse, which is exact for an array of objects. A singular one raises LinAlgError."""
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    # Gauss–Jordan elimination. Whole numbers become Fractions, so that division keeps them exact.
    k = len(matrix)
    rows = np.hstack([matrix, np.eye(k, dtype=object)]) * np.array(Fraction(1))
    for i in range(k):
        pivot = next((j for j in range(i, k) if rows[j, i] != 0), None)
        if pivot is None:
            raise np.linalg.LinAlgError("Singular matrix")
        rows[[i, pivot]] = rows[[pivot, i]]
        scaled = rows[i] / rows[i, i]
        rows = rows - np.outer(rows[:, i], scaled)
        rows[i] = scaled
    return np.asarray(rows[:, k:])
