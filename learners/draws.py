"""The random number behind each row's prediction.

It is a hash of a key, the row's values and the row's count among equal rows. So under one key a
row gets the same draw alone as in a batch, and different rows get independent draws.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, is_sparse
from fairnoise._core.features import Features, as_pandas

Words: TypeAlias = NDArray[np.uint64]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mix(words: Words) -> Words:
    """Steele, Lea and Flood's (2014) SplitMix64 finaliser, a bijection that keeps 0."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _bits(values: NDArray[np.generic]) -> Words:
    numbers = np.asarray(values, dtype=np.float64) + 0.0  # + 0.0 turns -0.0 into 0.0
    return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)


def _terms(bits: Words, column: NDArray[np.integer]) -> Words:
    """What each cell adds to its row's hash. A 0 adds nothing, so sparse and dense rows agree."""
    return _mix(_mix(bits) * (_mix(column.astype(np.uint64) + GOLDEN) | np.uint64(1)))


def _row_hashes(X: Features) -> Words:
    import pandas as pd

    hashes = np.zeros(X.shape[0], np.uint64)
    if is_sparse(X):
        cells = X.tocoo()
        np.add.at(hashes, cells.row, _terms(_bits(cells.data), cells.col))
        return hashes
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf":
        return _terms(_bits(X), np.arange(X.shape[1])).sum(axis=1, out=hashes)
    for position, (_, column) in enumerate(as_pandas(X).items()):
        if pd.api.types.is_numeric_dtype(column):
            bits = _bits(column.to_numpy(float, na_value=np.nan))
        else:
            bits = pd.util.hash_array(np.array([str(value) for value in column], dtype=object))
        hashes += _terms(bits, np.array([position]))
    return hashes


def uniform_by_row(X: Features, key: int) -> Floats:
    """A uniform number in [0, 1) for each row."""
    hashes = _row_hashes(X)
    order = np.argsort(hashes, kind="stable")
    earlier = np.empty(len(order), np.uint64)
    earlier[order] = np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order])
    words = _mix(_mix(hashes ^ np.uint64(key)) + (earlier + np.uint64(1)) * GOLDEN)
    return (words >> np.uint64(11)) / 2.0**53
