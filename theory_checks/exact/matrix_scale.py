"""The best single factor between the worst clean and noisy gaps of many groups."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from fairnoise._core.checks import as_matrix, is_sparse
from fairnoise._core.errors import InputError


def invert(matrix: Sequence[Sequence[Any]]) -> list[list[Fraction]]:
    """The exact inverse, by Gauss–Jordan elimination; numpy has none for Fractions."""
    k = len(matrix)
    rows = [
        [*map(Fraction, row), *(Fraction(i == j) for j in range(k))] for i, row in enumerate(matrix)
    ]
    for i in range(k):
        pivot = next((j for j in range(i, k) if rows[j][i]), None)
        if pivot is None:
            raise InputError("the mixing matrix is singular, so no factor bounds the clean gap")
        rows[i], rows[pivot] = rows[pivot], rows[i]
        top = [value / rows[i][i] for value in rows[i]]
        rows = [[v - row[i] * t for v, t in zip(row, top, strict=True)] for row in rows]
        rows[i] = top
    return [row[k:] for row in rows]


def worst_case_scale(mixing: Any) -> Fraction:
    """The largest s such that, for every classifier, s × worst clean gap ≤ worst noisy gap.

    `mixing[j][a]` is P(A=a | Ã=j). The result is 2 over the largest ℓ₁ distance between two rows
    of its inverse, and 1 − α − β for two groups.

    >>> from fractions import Fraction as F
    >>> worst_case_scale([[F(4, 5), F(1, 5)], [F(1, 10), F(9, 10)]])
    Fraction(7, 10)
    """
    array = as_matrix("mixing", mixing)
    if array.shape[0] != array.shape[1] or len(array) < 2:
        raise InputError(f"mixing must be square, for 2 groups or more; got shape {array.shape}")
    if array.min() < 0 or abs(array.sum(axis=1) - 1).max() > 1e-8:
        raise InputError("each row of mixing must hold rates in [0, 1] that sum to 1")
    exact = array if is_sparse(mixing) else np.asarray(mixing)  # the second keeps Fractions
    return Fraction(2) / max(
        sum(abs(x - y) for x, y in zip(one, other, strict=True))
        for one, other in combinations(invert(exact.tolist()), 2)
    )
