"""A few columns that stand for a wide table, where a model of the group has no use for thousands.

The group may show in single columns, in a factor that many share, or faintly in all. So three
things are kept: the columns that pass a test, the leading principal components, and one sum over
every column. They are chosen by the groups of the training rows alone.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from fairnoise._core.checks import Floats, Ints, as_matrix, is_sparse
from fairnoise._core.features import Features, as_numeric

from .rows import dense_features, standardise

NARROW_COLUMNS = 200
ROWS_PER_COLUMN = 50  # with this many, the models can use every column of a dense table
LEAST_KEPT, MOST_KEPT, MOST_COMPONENTS = 2, 50, 15
OUTLIER = 6


def is_wide(X: Features) -> bool:
    rows, columns = X.shape
    return bool(columns > NARROW_COLUMNS and (is_sparse(X) or rows < ROWS_PER_COLUMN * columns))


def dense_unless_wide(X: object) -> Features:
    """Finite numbers. A wide matrix is left as it is, for `WideTable`."""
    numbers = as_numeric(X)
    return numbers if is_wide(numbers) else dense_features(numbers)


def strongest(statistics: Floats) -> Ints:
    """The columns whose normal statistic is past the largest that chance would give."""
    passed = np.count_nonzero(statistics > np.sqrt(2 * np.log(len(statistics))))
    return np.argsort(-statistics, kind="stable")[: np.clip(passed, LEAST_KEPT, MOST_KEPT)]


def _unit_spread(X: Features) -> Features:
    """Columns of variance 1, or 0 if constant. Sparse ones are not centred."""
    if not is_sparse(X):
        X = X - X.mean(axis=0)
        return X / np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)).clip(1e-6)
    squares, means = (np.asarray(part.mean(axis=0)).ravel() for part in (X.power(2), X))
    variances = squares - means**2
    return X @ sparse.diags((variances > 1e-12) / np.sqrt(variances.clip(1e-12)))


class WideTable:
    """The work on a wide table that reads no group, which every set of training rows shares."""

    def __init__(self, X: Features) -> None:
        if is_sparse(X):
            X = sparse.csc_matrix(X)
            self.X = X @ sparse.diags(1 / abs(X).max(axis=0).toarray().ravel().clip(1e-300))
            self.values, self.sizes = _unit_spread(self.X), _unit_spread(abs(self.X.sign()))
            self.lengths = np.asarray(self.values.power(2).sum(axis=1)).ravel()
        else:
            self.X = standardise(X).astype(np.float32)
            self.values = _unit_spread(self.X.clip(-OUTLIER, OUTLIER))
            self.sizes = _unit_spread(np.abs(self.values))
            self.lengths = np.einsum("ij,ij->i", self.values, self.values)
        left, singular, _ = randomized_svd(self.values, MOST_COMPONENTS, n_iter=3, random_state=0)
        # Independent columns would give singular values of up to √rows + √columns.
        self.components = left[:, singular > 1.05 * np.sqrt(self.X.shape).sum()]

    @staticmethod
    def _residuals(member: NDArray[np.bool_], train: Ints) -> NDArray[np.float32]:
        residuals = np.zeros(len(member), np.float32)
        residuals[train] = member[train] - member[train].mean()
        residuals /= max(float(np.linalg.norm(residuals)), 1e-6)
        return residuals

    def overall(self, member: NDArray[np.bool_], train: Ints) -> Floats:
        """Each row along the difference between the group's mean and the rest's, in other rows."""
        residuals = self._residuals(member, train)
        along = self.values @ (self.values.T @ residuals) - residuals * self.lengths
        return np.asarray(along, dtype=float)

    def narrowed(self, member: NDArray[np.bool_], train: Ints) -> Floats:
        """Every row, in the columns that tell the `member`s of a group among the rows `train`."""
        residuals = self._residuals(member, train)
        shifts = [np.abs(view.T @ residuals) for view in (self.values, self.sizes)]
        kept = as_matrix("X", self.X[:, strongest(np.maximum(*shifts))])
        return np.column_stack([kept, self.components, self.overall(member, train)])
