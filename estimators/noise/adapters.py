"""Other people's estimators behind the common interface."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone

from fairnoise._core.checks import Floats, check_number
from fairnoise._core.errors import InputError
from fairnoise._core.seeds import draw_seed
from fairnoise.simulator import MatrixNoise
from fairnoise.simulator.groups import UNLABELLED
from fairnoise.simulator.noise.known import is_known

from .base import NoiseEstimator, TwoGroupEstimator
from .matrix import group_scores
from .rates import NoiseEstimate, from_noise
from .rows import EstimatorRows
from .scores import cross_fit_scores
from .two_way import both_ways

OFFERED = ("y", "a_true", "random_state", "zero", "scores")
EXPECTED = (
    "expected a function of (X, a_noisy) that returns MCNoise(alpha, beta), CCNoise or "
    "MatrixNoise, or a class whose fit(X, a_noisy, *, y=None, a_true=None) stores one as "
    "self.noise_"
)


class WrongShapeError(InputError):
    """A user's estimator does not take or give what the interface asks for."""


@dataclass(eq=False, repr=False)
class MixtureProportionAdapter(TwoGroupEstimator):
    """Estimate α and β by running your mixture-proportion estimator in both directions.

    Parameters
    ----------
    proportion : callable
        `proportion(mixture, component)` takes two arrays of rows, and returns the largest share of
        the component's distribution inside the mixture's.
    groups : sequence, optional
        The labels of group 0 and group 1. By default the labels are sorted.
    random_state : int or numpy.random.Generator, optional
        Accepted as by every estimator. It is not passed to `proportion`.
    zero : {"alpha", "beta"}, optional
        Fix this rate at 0, as in positive-unlabelled data.
    label : {0, 1}, optional
        Estimate the rates among the rows with this label; `fit` then needs `y`.

    Attributes
    ----------
    noise_ : MCNoise or WithinLabelNoise
        The estimate; the second if `label` is given.
    alpha_, beta_, scale_ : float
        Its rates, and 1 − α − β.
    """

    proportion: Callable[[Any, Any], float]

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        if not callable(self.proportion) or isinstance(self.proportion, type):
            raise InputError(f"proportion must be a function; got {self.proportion!r}")
        X = rows.features

        def proportion(group: int) -> float:
            share = self.proportion(X[rows.a == group], X[rows.a != group])
            return check_number("the result of proportion(mixture, component)", share)

        return both_ways(proportion, self.zero)


@dataclass(eq=False, repr=False)
class UserEstimator(TwoGroupEstimator):
    """A user's function, or object with `fit`, given checked copies of the rows, coded 0 and 1.

    It gets `y`, `random_state`, `zero` and the cross-fitted `scores` if it takes them, and
    `a_true` only if it also has the attribute `needs_labelled_subset = True`.

    Attributes
    ----------
    answer_ : KnownNoise
        The noise as the user's estimator gave it.
    """

    estimator: Any

    min_group_rows = 1

    @property
    def needs_labelled_subset(self) -> bool:  # type: ignore[override]
        return _needs_subset(self.estimator)

    @property
    def reads_label(self) -> bool:
        """Whether the label reaches the user's estimator, as `y` or through `scores`."""
        return any(_wants(self.estimator, name) for name in ("y", "scores"))

    def fit_like_field(
        self, X: Any, a_noisy: Any, *, y: Any, a_true: Any, scores: Callable[[], Floats]
    ) -> Self:
        """`fit`, where `scores()` gives the values of P(Ã=1 | x, y) that a study shares."""
        rows = self._rows(X, a_noisy, y, a_true)
        return self._store(self._run(rows, scores), rows)

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        return self._run(
            rows, lambda: cross_fit_scores(rows.features, rows.a, random_state=rows.rng)
        )

    def _run(self, rows: EstimatorRows, scores: Callable[[], Floats]) -> NoiseEstimate:
        self.answer_, fitted = _ask(self.estimator, rows, scores, self.zero)
        if fitted is not None:
            self.estimator_ = fitted
        interval = _check_interval(getattr(fitted, "scale_interval_", None))
        return replace(self._rates(self.answer_, rows), interval=interval)

    def _rates(self, noise: Any, rows: EstimatorRows) -> NoiseEstimate:
        if not is_known(noise) or noise.n_groups != 2 or None not in noise.strata():
            raise WrongShapeError(f"the estimator gave {noise!r:.80}: {EXPECTED}")
        if noise.groups not in (None, (0, 1)):
            raise WrongShapeError(
                f"the estimator is given groups 0 and 1, but named {noise.groups}"
            )
        return from_noise(noise, rows.noisy_rate, self.zero)


@dataclass(eq=False, repr=False)
class UserMatrixEstimator(NoiseEstimator):
    """`UserEstimator` for k groups, coded 0 to k−1. Its `scores` have a column for each group."""

    estimator: Any

    min_group_rows = 1

    @property
    def needs_labelled_subset(self) -> bool:  # type: ignore[override]
        return _needs_subset(self.estimator)

    def fit_like_field(
        self, X: Any, a_noisy: Any, *, y: Any, a_true: Any, scores: Callable[[], Floats]
    ) -> Self:
        """`fit`, where `scores()` gives the values of P(Ã=j | x, y) that a study shares."""
        return self._run(self._rows(X, a_noisy, y, a_true), scores)

    def _fit(self, rows: EstimatorRows) -> Self:
        return self._run(rows, lambda: group_scores(rows.features, rows.a, rows.rng).values)

    def _run(self, rows: EstimatorRows, scores: Callable[[], Floats]) -> Self:
        noise, _ = _ask(self.estimator, rows, scores, None)
        k = len(rows.groups)
        if not isinstance(noise, MatrixNoise) or noise.n_groups != k:
            raise WrongShapeError(
                f"the estimator gave {noise!r:.80}: expected a MatrixNoise for {k} groups"
            )
        if noise.groups not in (None, tuple(range(k))):
            raise WrongShapeError(
                f"the estimator is given groups 0 to {k - 1}, but named {noise.groups}"
            )
        self.noise_ = MatrixNoise(noise.flip, groups=self._names(rows)).as_estimate()
        return self


def _ask(
    estimator: Any, rows: EstimatorRows, scores: Callable[[], Floats], zero: str | None
) -> tuple[Any, Any]:
    """What a user's estimator answers, and its fitted copy; None in its place for a function."""
    seed = draw_seed(rows.rng)
    offered: dict[str, Any] = {"y": None if rows.y is None else rows.y.copy()}
    if zero is not None or _requires(estimator, "zero"):
        offered["zero"] = zero
    if _wants(estimator, "scores"):
        offered["scores"] = scores().copy()
    if _needs_subset(estimator) and rows.a_true is not None:
        offered["a_true"] = np.where(rows.a_true == UNLABELLED, np.nan, rows.a_true)
    if not hasattr(estimator, "fit"):
        return _call(estimator, rows, offered | {"random_state": seed}), None

    fitted = clone(estimator, safe=False)
    if getattr(fitted, "random_state", seed) is None:
        fitted.random_state = seed
    _call(fitted.fit, rows, offered)
    if not hasattr(fitted, "noise_"):
        raise WrongShapeError(f"{type(fitted).__name__}.fit set no noise_: {EXPECTED}")
    return fitted.noise_, fitted


def wrap(estimator: Any) -> UserEstimator:
    """A UserEstimator, after checking all that can be checked without running it."""
    function = getattr(estimator, "fit", estimator)
    if not callable(function):
        raise WrongShapeError(f"{estimator!r:.80} is not an estimator: {EXPECTED}")
    if isinstance(estimator, ClassifierMixin):
        raise WrongShapeError(
            f"{type(estimator).__name__} is a classifier, which can be the `model` of an "
            f"estimator such as 'menon': {EXPECTED}"
        )
    signature = inspect.signature(function)
    optional = {name: None for name in OFFERED if _takes(function, name)}
    try:
        signature.bind(None, None, **optional)
    except TypeError:
        name = getattr(function, "__qualname__", type(function).__name__)
        raise WrongShapeError(f"{name} takes {signature}: {EXPECTED}") from None
    return UserEstimator(clone(estimator, safe=False))


def _needs_subset(estimator: Any) -> bool:
    return bool(getattr(estimator, "needs_labelled_subset", False))


def _wants(estimator: Any, name: str) -> bool:
    return _takes(getattr(estimator, "fit", estimator), name)


def _takes(function: Callable[..., Any], name: str) -> bool:
    """Whether `name` is a parameter, other than the two that take X and a_noisy."""
    return name in list(inspect.signature(function).parameters)[2:]


def _requires(estimator: Any, name: str) -> bool:
    parameter = inspect.signature(getattr(estimator, "fit", estimator)).parameters.get(name)
    return parameter is not None and parameter.default is parameter.empty


def _call(function: Callable[..., Any], rows: EstimatorRows, offered: dict[str, Any]) -> Any:
    taken = {name: value for name, value in offered.items() if _takes(function, name)}
    return function(rows.X.copy(), rows.a.copy(), **taken)


def _check_interval(interval: Any) -> tuple[float, float] | None:
    if interval is None:
        return None
    if np.shape(interval) == (2,):
        low, high = (check_number("an end of scale_interval_", end) for end in interval)
        if low <= high:
            return float(low), float(high)
    raise WrongShapeError(f"scale_interval_ must be (low, high) or None; got {interval!r}")
