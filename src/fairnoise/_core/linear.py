"""Small matrices of numbers, fractions or symbols."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import is_symbolic


def as_array(rows: Any) -> NDArray[Any]:
    """An array of floats, unless an entry is a symbol."""
    entries = np.array(rows, dtype=object)
    return entries if is_symbolic(*entries.flat) else entries.astype(float)


def _minor(matrix: NDArray[Any], row: int, column: int) -> NDArray[Any]:
    return np.delete(np.delete(matrix, row, axis=0), column, axis=1)


def determinant(matrix: NDArray[Any]) -> Any:
    """By cofactors, which need no pivot and so no comparison."""
    if len(matrix) == 1:
        return matrix[0, 0]
    return sum((-1) ** j * x * determinant(_minor(matrix, 0, j)) for j, x in enumerate(matrix[0]))


def inverse(matrix: NDArray[Any]) -> NDArray[Any]:
    """The inverse, which is exact for an array of objects."""
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    places = range(len(matrix))
    adjugate = [
        [(-1) ** (i + j) * determinant(_minor(matrix, j, i)) for j in places] for i in places
    ]
    return np.asarray(np.array(adjugate, dtype=object) / determinant(matrix))
