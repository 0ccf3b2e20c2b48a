"""What every two-group estimator shares: its options, its input checks and its fitted names."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from fairnoise._core.checks import (
    Seed,
    as_binary,
    as_rng,
    check_aligned,
    check_label,
    check_lengths,
)
from fairnoise._core.errors import InputError, warn
from fairnoise._core.features import take_rows
from fairnoise._core.fitting import all_or_nothing
from fairnoise.simulator import MCNoise, WithinLabelNoise

from .rates import Rates, WeakSeparationWarning
from .rows import Rows, code_subset, code_two_groups, dense_features


def warn_unused_truth(estimator: object) -> None:
    warn(
        f"{type(estimator).__name__} makes no use of a_true, and its estimate is the same "
        "without it. The estimator 'labelled_subset' reads the true groups"
    )


@dataclass(kw_only=True, eq=False, repr=False)
class NoiseEstimator(BaseEstimator):
    """An estimator of α and β.

    Parameters
    ----------
    groups : the labels of group 0 and group 1. Left out, labels are sorted, and `noise_.groups`
        says which is which.
    zero : "alpha" or "beta" holds that rate at a known 0, as in PU learning.
    label : 0 or 1 estimates α′ and β′ from the rows with that label; `fit` then needs `y`.
    random_state : seeds the folds and every other random choice.

    Attributes
    ----------
    noise_ : MCNoise with the observed `noisy_rate`; with `label`, a WithinLabelNoise.
    alpha_, beta_, scale_ : its rates, and 1 − α − β.
    scale_interval_ : (low, high), or None for a method that gives none.
    clipped_ : a note for each value that was moved into its valid range.
    weak_ : whether the fit gave a WeakSeparationWarning.
    """

    groups: Sequence[Hashable] | None = None
    zero: str | None = None
    label: int | None = None
    random_state: Seed = None

    needs_labelled_subset: ClassVar[bool] = False
    min_group_rows: ClassVar[int] = 10

    @all_or_nothing
    def fit(self, X: Any, a_noisy: Any, *, y: Any = None, a_true: Any = None) -> Self:
        """Estimate the noise.

        Parameters
        ----------
        X : (rows, columns) features.
        a_noisy : (rows,) observed groups.
        y : (rows,) labels 0 and 1, which serve as one more feature.
        a_true : (rows,) true groups, NaN or None outside a labelled subset.
        """
        rows, groups = self._rows(X, a_noisy, y, a_true)
        return self._store(self._estimate(rows), rows, groups)

    def _estimate(self, rows: Rows) -> Rates:
        raise NotImplementedError

    def _check_features(self, X: Any) -> Any:
        return dense_features(X)

    def _rows(
        self, X: Any, a_noisy: Any, y: Any, a_true: Any
    ) -> tuple[Rows, Sequence[Hashable] | None]:
        if not isinstance(self.zero, str | None) or self.zero not in (None, "alpha", "beta"):
            raise InputError(f"zero must be 'alpha', 'beta' or None; got {self.zero!r}")
        if self.label is not None:
            check_label("label", self.label)
        check_aligned(X=X, a_noisy=a_noisy, y=y, a_true=a_true)
        shape = getattr(X, "shape", ())
        X = self._check_features(X)
        self.n_features_in_ = (shape or X.shape)[-1]
        a, labels = code_two_groups(a_noisy, self.groups)
        named = None if self.groups is None and labels == (0, 1) else labels
        if self.zero and named and self.groups is None:
            raise InputError(
                f"zero={self.zero!r} treats the groups differently, and a_noisy holds "
                f"{list(labels)}: say which is which with groups=(group 0, group 1)"
            )
        y = None if y is None else as_binary("y", y)
        a_true = None if a_true is None else code_subset(a_true, labels)
        check_lengths(X=X, a_noisy=a, y=y, a_true=a_true)
        if a_true is not None and not self.needs_labelled_subset:
            warn_unused_truth(self)

        where = ""
        if self.label is not None:
            if y is None:
                raise InputError(f"label={self.label} needs the labels: pass y to fit")
            keep, where = y == self.label, f" with y={self.label}"
            X, a, y = take_rows(X, keep), a[keep], None
            a_true = None if a_true is None else a_true[keep]
        sizes = np.bincount(a, minlength=2)
        if sizes.min() < self.min_group_rows:
            raise InputError(
                f"group {labels[sizes.argmin()]!r} has {sizes.min()} rows{where}; estimating the "
                f"noise needs at least {self.min_group_rows} in each group"
            )
        return Rows(X, a, y, a_true, as_rng(self.random_state)), named

    def _store(self, rates: Rates, rows: Rows, groups: Sequence[Hashable] | None) -> Self:
        noise = MCNoise(rates.alpha, rates.beta, rows.noisy_rate, groups=groups)
        self.noise_: MCNoise | WithinLabelNoise = noise
        if self.label is not None:
            self.noise_ = WithinLabelNoise(*((noise, None) if self.label else (None, noise)))
        self.alpha_, self.beta_, self.scale_ = noise.alpha, noise.beta, noise.scale
        self.scale_interval_, self.clipped_ = rates.interval, rates.clipped
        self.weak_ = rates.doubt is not None
        if rates.doubt:
            warn(rates.doubt, WeakSeparationWarning)
        return self
