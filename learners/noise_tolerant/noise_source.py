"""From what a user gives as `noise` to a noise model, or to a lower bound on its scales."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fairnoise import estimators
from fairnoise._core.checks import Ints, check_instance
from fairnoise._core.features import Features, encoded, take_rows
from fairnoise._core.seeds import seeded
from fairnoise.estimators.gaps.evidence.registry import (
    METHODS,
    Gathered,
    GroupColumns,
    default_method,
    gather,
)
from fairnoise.estimators.gaps.evidence.validated import Validated
from fairnoise.estimators.noise.rates import carried_interval
from fairnoise.estimators.noise.registry import as_estimator
from fairnoise.simulator import (
    KnownNoise,
    MCNoise,
    WithinLabelNoise,
    load_noise,
)
from fairnoise.simulator.groups import as_column, count_groups, is_present
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.known import Flips, check_known, is_known


def _many(a_noisy: Any) -> bool:
    observed = as_column("sensitive_features", a_noisy)
    return count_groups(observed[is_present("sensitive_features", observed)]) > 2


def resolve(noise: Any, a_noisy: Any) -> Any:
    """A noise model, read from its file if need be, or else an unfitted estimator."""
    if isinstance(noise, str) and noise == "auto" and _many(a_noisy):
        return estimators.MatrixEstimator()
    if isinstance(noise, os.PathLike) or (isinstance(noise, str) and noise.endswith(".json")):
        return load_noise(noise)
    return noise if is_known(noise) else as_estimator(noise)


class Estimate(NamedTuple):
    """What `noisy_labels` reads of a fitted estimator, for fits within each label."""

    noise_: KnownNoise
    scale_intervals_: dict[int | None, tuple[float, float] | None]
    confidence: float


def _estimate(
    estimator: Any, X: Features, y: Ints, columns: GroupColumns, measure: Measure, seed: int
) -> Any:
    """The estimator fitted to all rows, or else to each label's own rows."""
    if getattr(estimator, "model", None) is None:
        X = encoded(X)
    observed = as_column("sensitive_features", columns.a_noisy)
    present = is_present("sensitive_features", observed)

    def fit(rows: Any, with_label: bool) -> Any:
        extra = {"y": y[rows]} if with_label else {}
        if columns.a_true is not None:
            extra["a_true"] = as_column("a_true", columns.a_true)[rows]
        return seeded(estimator, seed).fit(take_rows(X, rows), observed[rows], **extra)

    if _many(observed) or measure.labels == (None,):
        return fit(present, with_label=True)
    events = zip(measure.labels, measure.rows(y), strict=True)
    fits = {label: fit(rows & present, with_label=False) for label, rows in events}
    within = {}
    for label, fitted in fits.items():
        part = check_instance("the noise estimated within a label", fitted.noise_, MCNoise)
        within[label] = replace(part, noisy_rate=None)
    intervals = {label: carried_interval(fitted) for label, fitted in fits.items()}
    level = getattr(estimator, "confidence", 0.95)
    return Estimate(WithinLabelNoise(within.get(1), within.get(0)), intervals, level)


def method_named(noise: Any, columns: GroupColumns) -> str | None:
    """The kind of evidence that `noise` asks for, unless it is a noise model or an estimator."""
    if not isinstance(noise, str):
        return None
    if noise == "auto" and columns.given().keys() & {"a_true", "group_proba", "readings"}:
        return default_method(columns)
    return Validated.method if noise == "validated" else noise if noise in METHODS else None


def labels_with_noise(
    source: Any, X: Features, y: Ints, columns: GroupColumns, measure: Measure, seed: int
) -> Gathered:
    """The observed groups, with `source` as their known noise or as its estimator."""
    if not is_known(source):
        source, columns = (
            _estimate(source, X, y, columns, measure, seed),
            replace(columns, a_true=None),
        )
    return gather(columns, noise=source)


def as_flips(noise: Any, a_noisy: Any) -> tuple[Flips, Ints, tuple[Hashable, ...]]:
    """Known noise as flips, with the rows' codes and the groups' labels."""
    known = check_known(None if noise is None else resolve(noise, a_noisy))
    codes, groups = known.encode(a_noisy)
    flips = known.flips_seen(np.bincount(codes) / len(codes))
    flips.check_plausible(cell_totals(None, codes, 0 * codes, len(groups)), (None,))
    return flips, codes, groups
