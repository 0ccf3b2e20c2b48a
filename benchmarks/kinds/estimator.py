"""How well an estimator finds the noise, and what Algorithm 1 reaches with its estimate."""

import warnings
from typing import Any

import numpy as np

from fairnoise import estimators
from fairnoise._core.arguments import check_text
from fairnoise._core.checks import Floats, as_matrix, check_count, check_positive, check_switch
from fairnoise._core.errors import InputError
from fairnoise.benchmarks.spec.kind import Axis, Kind, Outputs
from fairnoise.benchmarks.spec.populations import (
    noise_of,
    population_of,
    sample_of,
    with_population,
)
from fairnoise.benchmarks.spec.row import Row, Scalar, Values
from fairnoise.estimators.noise.adapters import UserEstimator
from fairnoise.estimators.noise.rates import from_proportions
from fairnoise.estimators.noise.registry import as_estimator
from fairnoise.learners import ConstantClassifierWarning, FairClassifier
from fairnoise.simulator import Sample

INTEGRATION_ROWS = 40_000
ROUNDING = 1e-9
KERNEL_METHODS = ("km1", "km2")


def replicate(row: Row) -> Outputs:
    with warnings.catch_warnings():
        # Both are results here: one is an output, and the other shows in the error.
        warnings.simplefilter("ignore", estimators.WeakSeparationWarning)
        warnings.simplefilter("ignore", ConstantClassifierWarning)
        sample = _coded(row)
        start = row.clock()
        fitted = _fit(row, sample)
        seconds = row.clock() - start
        gap, error = _after_reduction(row, sample, fitted.scale_)
        scale = population_of(row).mc_noise(noise_of(row)).scale
        known = row.shared(("known", row["tau"]), lambda _: _after_reduction(row, sample, scale))
    outputs = {
        "alpha_hat": fitted.alpha_,
        "beta_hat": fitted.beta_,
        "scale_hat": fitted.scale_,
        "clipped": bool(fitted.clipped_),
        "weak": fitted.weak_,
        "population_gap": gap,
        "population_error": error,
        "known_gap": known[0],
        "known_error": known[1],
    }
    if fitted.scale_interval_ is not None:
        outputs["scale_low"], outputs["scale_high"] = fitted.scale_interval_
    return outputs | ({"seconds": seconds} if row["timed"] else {})


def _coded(row: Row) -> Sample:
    sample, order = sample_of(row), population_of(row).mc_noise(noise_of(row))
    a, a_noisy = (order.encode(g, allow_empty=True)[0] for g in (sample.a, sample.a_noisy))
    return Sample(sample.X, sample.y, a, a_noisy)


def _fit(row: Row, sample: Sample) -> Any:
    estimator = as_estimator(row["estimator"])
    if estimator.random_state is None:
        estimator.set_params(random_state=row.rng)
    if row["kernel_rows"] is not None:
        estimator.set_params(max_rows=row["kernel_rows"])
    if row["zero"] is not None:
        estimator.set_params(zero=row["zero"])

    def scores() -> Floats:
        features = np.column_stack([as_matrix("X", sample.X), sample.y])
        return row.shared(
            "scores",
            lambda rng: estimators.cross_fit_scores(features, sample.a_noisy, random_state=rng),
        )

    if hasattr(estimator, "fit_scores") and (estimator.model, estimator.folds) == (None, 5):
        return estimator.fit_scores(scores(), sample.a_noisy)
    a_true = None
    if row["labelled"] is not None:
        # The rows are in random order, so the first ones are a random subset.
        a_true = np.where(np.arange(len(sample.a)) < row["labelled"], sample.a, np.nan)
    if isinstance(estimator, UserEstimator):
        return estimator.fit_like_field(
            sample.X, sample.a_noisy, y=sample.y, a_true=a_true, scores=scores
        )
    return estimator.fit(sample.X, sample.a_noisy, y=sample.y, a_true=a_true)


def _after_reduction(row: Row, sample: Sample, scale: float) -> tuple[float, float]:
    """The clean demographic-parity gap and the clean error of a learner held to `scale`·τ."""
    path = row.shared(
        "path",
        lambda _: FairClassifier().fit(sample.X, sample.y, sensitive_features=sample.a_noisy),
    )
    truth = population_of(row).evaluate(path.at(scale * row["tau"]), size=INTEGRATION_ROWS)
    return abs(truth.gap), truth.error


def _check_plugin(value: Any) -> None:
    estimator = as_estimator(value)
    if isinstance(estimator, estimators.MatrixEstimator) or estimator.label is not None:
        raise InputError("the benchmark compares estimators of α and β over all rows")
    if estimator.groups is not None:
        raise InputError("the benchmark codes the groups 0 and 1 itself: leave groups unset")


def _settle(values: Values) -> dict[str, Scalar]:
    own = values["estimator"]
    sees_subset = as_estimator(own).needs_labelled_subset
    return {
        "labelled": min(values["labelled"], values["n"]) if sees_subset else None,
        "kernel_rows": values["kernel_rows"] if own in KERNEL_METHODS else None,
    }


def _record(values: Values) -> dict[str, float]:
    population, noise, zero = population_of(values), noise_of(values), values["zero"]
    limit = estimators.identifiable_limit(population, noise)
    alpha, beta = limit.alpha, limit.beta
    if zero is not None:
        if (rate := getattr(population.mc_noise(noise), zero)) > ROUNDING:
            raise InputError(f"zero says that {zero} is 0, and this noise has {zero} = {rate:.3g}")
        one_sided = from_proportions(alpha / (1 - beta), beta / (1 - alpha), zero)
        alpha, beta = one_sided.alpha, one_sided.beta
    return {"limit_alpha": alpha, "limit_beta": beta, "limit_scale": 1 - alpha - beta}


KIND = with_population(
    Kind(
        replicate,
        axes={
            "tau": Axis(0.1, check=check_positive),
            "zero": Axis(choices=("alpha", "beta")),
            "track": Axis(check=check_text, anonymous=True),
            "estimator": Axis(
                "auto", choices=estimators.names, plugin=_check_plugin, anonymous=True
            ),
            "labelled": Axis(200, check=check_count),
            "kernel_rows": Axis(400, check=check_count),
            "timed": Axis(False, check=check_switch),
        },
        outputs={
            "alpha_hat": "estimated α",
            "beta_hat": "estimated β",
            "scale_hat": "estimated scale",
            "scale_low": "lower end of the scale's interval",
            "scale_high": "upper end of the scale's interval",
            "clipped": "share of fits clipped",
            "weak": "share of fits that warn",
            "population_gap": "clean gap",
            "population_error": "clean error",
            "known_gap": "clean gap with the true scale",
            "known_error": "clean error with the true scale",
            "seconds": "CPU seconds a fit",
        },
        may_be_undefined=("scale_low", "scale_high", "seconds"),
        settle=_settle,
        record=_record,
        version=3,
    )
)
