"""The methods that the studies of learners compare. Each takes a `Training` to a predictor."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from fairnoise import learners
from fairnoise._core.checks import as_matrix
from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise._core.seeds import draw_seed
from fairnoise.benchmarks.spec.row import Row, Scalar
from fairnoise.learners.base import is_fair_learner
from fairnoise.learners.fair.classifier import blind_classifier
from fairnoise.simulator import KnownNoise, LinearMixture, Sample
from fairnoise.simulator.measures.gaps import cell_totals, why_empty
from fairnoise.simulator.measures.registry import get_constraint

LEARNERS = {
    "fair": learners.FairClassifier,
    "plugin": learners.PluginClassifier,
    "fairlearn": learners.FairlearnClassifier,
}
OFFERED = ("noise", "constraint", "tau", "rng")
ASSUMED = ("assumed_rho_plus", "assumed_rho_minus")


def as_learner(value: Any) -> Any:
    """A new, unfitted fair learner from a name, a class or an instance."""
    made = LEARNERS[value] if isinstance(value, str) else value
    made = made() if isinstance(made, type) else made
    if not is_fair_learner(made):
        raise InputError(
            "expected a fair learner: clonable, with the parameters tau and constraint, and "
            f"sensitive_features in fit; got {value!r}"
        )
    return clone(made)


@dataclass(frozen=True)
class Training:
    """A row's training data, and the noise that its method is told of."""

    row: Row
    sample: Sample
    noise: KnownNoise

    def key(self, name: str, *axes: str) -> tuple[Scalar, ...]:
        return name, *(self.row.labels[axis] for axis in ("constraint", "learner", *axes))

    def fit(self, model: Any, groups: Any, tau: Any, rng: np.random.Generator, **given: Any) -> Any:
        model.set_params(constraint=self.row["constraint"], tau=tau)
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=draw_seed(rng))
        fitted = model.fit(self.sample.X, self.sample.y, sensitive_features=groups, **given)
        return model if fitted is None else fitted

    def path(self, key: tuple[Scalar, ...], model: Any, groups: Any, tau: Any, **given: Any) -> Any:
        """`model` at `tau`. One that has `at` is fitted once, for all the rows with this key."""
        if not hasattr(model, "at"):
            return self.fit(model, groups, tau, self.row.data_rng(key))
        return self.row.shared(key, partial(self.fit, model, groups, 1.0, **given)).at(tau)

    def plain(self, name: str, groups: Any, tau: Any, *axes: str) -> Any:
        """The row's learner, taking `groups` for the true ones."""
        return self.path(self.key(name, *axes), as_learner(self.row["learner"]), groups, tau)

    def noisy(self, model: Any, *axes: str, **given: Any) -> Any:
        """`model` on the observed groups; `axes` are those that went into making it."""
        key = self.key(str(self.row.labels["method"]), *ASSUMED, *axes)
        return self.path(key, model, self.sample.a_noisy, self.row["tau"], **given)


def _rescaled(training: Training, noise: Any, *axes: str) -> Any:
    learner, groups = as_learner(training.row["learner"]), training.sample.a_noisy
    model = learners.NoiseTolerantClassifier(learner, noise)
    # With two groups, the reduction would give its learner just what `cor` does.
    if (
        training.noise.n_groups == 2
        and isinstance(training.row["learner"], str)
        and hasattr(learner, "at")
    ):
        return training.noisy(model, *axes, path=training.plain("cor", groups, 1.0))
    return training.noisy(model, *axes)


def _guaranteed(training: Training, noise: Any) -> Any:
    row = training.row
    model = learners.NoiseTolerantClassifier(
        as_learner(row["learner"]), noise, confidence=row["confidence"]
    )
    return training.noisy(model, "confidence")


def _unconstrained(training: Training) -> Any:
    sample = training.sample
    return training.row.shared("blind", lambda _: blind_classifier(sample.X, sample.y))


def _constant(training: Training) -> LinearMixture:
    X, y = as_matrix("X", training.sample.X), training.sample.y
    return LinearMixture(np.zeros(X.shape[1]), 1.0 if y.mean() > 0.5 else -1.0)


def _denoise(training: Training) -> Any:
    row, sample, noise = training.row, training.sample, training.noise
    groups = row.shared(
        ("pruned", *(row[axis] for axis in ASSUMED)),
        lambda rng: learners.rank_prune(
            sample.X, sample.a_noisy, noise, random_state=draw_seed(rng)
        ),
    )
    codes, labels = noise.encode(groups, allow_empty=True)
    if why_empty(cell_totals(None, codes, sample.y, 2), get_constraint(row["constraint"]), labels):
        message = "Rank Pruning left a group empty, so denoise is unconstrained"
        warnings.warn(message, FairnoiseWarning, stacklevel=1)
        return _unconstrained(training)
    return training.plain("denoise", groups, row["tau"], *ASSUMED)


METHODS: dict[str, Callable[[Training], Any]] = {
    "nocor": lambda t: t.plain("nocor", t.sample.a, t.row["tau"]),
    "cor": lambda t: t.plain("cor", t.sample.a_noisy, t.row["tau"]),
    "cor_scale": lambda t: _rescaled(t, t.noise),
    "cor_scale_est": lambda t: _rescaled(t, t.row["estimator"], "estimator"),
    "guaranteed": lambda t: _guaranteed(t, t.noise),
    "guaranteed_est": lambda t: _guaranteed(t, "auto"),
    "denoise": _denoise,
    "unconstrained": _unconstrained,
    "constant": _constant,
    "matrix_inverse": lambda t: t.noisy(learners.MatrixInverseClassifier(noise=t.noise)),
    "ratio": lambda t: t.noisy(
        learners.MatrixInverseClassifier(noise=t.noise, ratio=t.row["ratio"]), "ratio"
    ),
    "robust": lambda t: t.noisy(learners.RobustClassifier(noise=t.noise)),
    "two_step": lambda t: t.noisy(learners.TwoStepClassifier(noise=t.noise)),
    "post_process": lambda t: t.noisy(learners.NoisyPostProcessor()),
}
# The axes that only some methods read.
READ_BY = {
    "learner": (
        *("nocor", "cor", "cor_scale", "cor_scale_est"),
        *("guaranteed", "guaranteed_est", "denoise"),
    ),
    "estimator": ("cor_scale_est",),
    "confidence": ("guaranteed", "guaranteed_est"),
    "ratio": ("ratio",),
}


def _wanted(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return [name for name in OFFERED if takes_all or name in parameters]


def check_method(value: Any) -> None:
    """A user's method is a fair learner, or a function that returns a predictor."""
    if hasattr(value, "fit"):
        as_learner(value)
        return
    try:
        inspect.signature(value).bind(None, None, None, **dict.fromkeys(_wanted(value)))
    except (TypeError, ValueError):
        raise InputError(
            "expected a fair learner, or a function of (X, y, a_noisy) and any of the keywords "
            f"{', '.join(OFFERED)} that returns a predictor; got {value!r}"
        ) from None


def train(training: Training) -> Any:
    """The predictor of the row's method."""
    row, sample, method = training.row, training.sample, training.row["method"]
    if isinstance(method, str):
        return METHODS[method](training)
    if hasattr(method, "fit"):
        model = as_learner(method)
        if model.get_params().get("noise", 0) is None:
            model.set_params(noise=training.noise)
        return training.fit(model, sample.a_noisy, row["tau"], row.rng)
    offers = {**row, "noise": training.noise, "rng": row.rng}
    return method(sample.X, sample.y, sample.a_noisy, **{k: offers[k] for k in _wanted(method)})
