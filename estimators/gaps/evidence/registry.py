"""From the columns that a user has, and a method's name, to evidence."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints, Seed, as_rng, check_lengths, n_rows
from fairnoise._core.errors import InputError, unknown
from fairnoise._core.features import as_features, as_pandas
from fairnoise._core.seeds import draw_seed
from fairnoise.estimators.noise.rates import carried_interval
from fairnoise.simulator.groups import (
    UNLABELLED,
    as_column,
    code_subset,
    encode_groups,
    intersections,
    is_present,
)
from fairnoise.simulator.noise.known import KnownNoise, check_known

from .base import Evidence
from .birdie import Birdie
from .bounds import Bounds
from .columns import read_chances, read_probabilities, read_survey_weights
from .estimated_noise import EstimatedLabels, ValidatedLabels
from .noisy_labels import NoisyLabels
from .probabilities import Linear, Probabilities, Threshold, Weighted
from .readings import LocalReadings, Readings
from .validated import Validated

PROXY_METHODS: dict[str, type[Probabilities]] = {
    kind.method: kind for kind in (Threshold, Weighted, Linear, Birdie, Bounds)
}
READING_METHODS: dict[str, type[Readings]] = {k.method: k for k in (Readings, LocalReadings)}
TRUTH_METHODS = (Validated.method, ValidatedLabels.method)
METHODS = (*TRUTH_METHODS, *PROXY_METHODS, *READING_METHODS)


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupColumns:
    """What is known of each row's group, as the user gave it. Any part may be None."""

    a_noisy: Any = None
    group_proba: Any = None
    readings: Any = None
    a_true: Any = None
    chance: Any = None
    strata: Any = None
    survey_weight: Any = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Gathered(NamedTuple):
    """The evidence about the rows that have any, and which rows those are."""

    evidence: Evidence
    used: NDArray[np.bool_]


def _found_groups(
    values: Any, name: str, groups: Sequence[Hashable] | None
) -> tuple[Hashable, ...]:
    present = is_present(name, values)
    if not present.any():
        raise InputError(f"{name} has no group in any row")
    return encode_groups(as_column(name, values)[present], groups, name=name, allow_empty=True)[1]


def _truth(
    columns: GroupColumns, survey: Floats | None, groups: Sequence[Hashable] | None
) -> Validated:
    a_true = intersections(columns.a_true)
    if columns.group_proba is not None:
        proxy, labels = read_probabilities(columns.group_proba, groups)
    elif columns.a_noisy is not None:
        observed = intersections(columns.a_noisy)
        labels = _found_groups(observed, "a_noisy", groups)
        proxy = indicators(code_subset(observed, labels, "a_noisy"), len(labels))
    else:
        labels = _found_groups(a_true, "a_true", groups)
        proxy = np.full((n_rows("a_true", a_true), len(labels)), 1 / len(labels))
    true = code_subset(a_true, labels)
    chances = partial(read_chances, chance=columns.chance, strata=columns.strata)
    return validated_rows(labels, survey, proxy, true, chances)


def indicators(codes: Ints, k: int) -> Floats:
    """Observed groups as probabilities of 0 and 1, with NaN in a row that has none."""
    return np.hstack([np.eye(k), np.full((k, 1), np.nan)]).take(codes, axis=1).T


def validated_rows(
    labels: tuple[Hashable, ...],
    survey: Floats | None,
    proxy: Floats,
    true: Ints,
    chances: Callable[[NDArray[np.bool_]], Floats],
) -> Validated:
    """Coded true groups as evidence. `chances` gives each row's, from which rows are validated."""
    if np.isnan(proxy).any():  # Any guess serves, so a row with no proxy gets the mean.
        proxy = np.where(np.isnan(proxy), np.nanmean(proxy, axis=0), proxy)
    if (sizes := np.bincount(true[true != UNLABELLED], minlength=len(labels))).min() == 0:
        raise InputError(
            f"group {labels[sizes.argmin()]!r} has no validated row among the {sizes.sum():,} with "
            "a true group, so nothing is known of it: validate more rows, or merge rare groups"
        )
    return Validated(labels, survey, proxy, true, chances(true != UNLABELLED))


def _with_truth(
    columns: GroupColumns, method: str, survey: Floats | None, groups: Sequence[Hashable] | None
) -> Gathered:
    truth = _truth(columns, survey, groups)
    if method == Validated.method:
        return Gathered(truth, np.ones(len(truth.true), bool))
    if columns.a_noisy is None:
        raise InputError(f"the method {method} needs an observed group for each row")
    used = is_present("a_noisy", intersections(columns.a_noisy))
    truth = truth.take(used)
    return Gathered(ValidatedLabels.from_truth(truth, truth.face_value()), used)


def _from_readings(
    values: Any, method: str, survey: Floats | None, groups: Sequence[Hashable] | None, seed: int
) -> Gathered:
    table = as_pandas(as_features(values)).to_numpy(object)
    labels = _found_groups(table.ravel(), "readings", groups)
    codes = code_subset(table.ravel(), labels, "readings").reshape(table.shape)
    return coded_readings(labels, survey, codes, method, seed)


def coded_readings(
    labels: tuple[Hashable, ...], survey: Floats | None, codes: Ints, method: str, seed: int
) -> Gathered:
    """Readings shaped (rows, readings) as evidence about the rows that have any."""
    if codes.shape[1] < 3:
        raise InputError(f"the noise needs three readings or more; got {codes.shape[1]}")
    if (codes != UNLABELLED).sum(axis=1).max() < 3:
        raise InputError("no row has three readings, and fewer do not identify the noise")
    used = (codes != UNLABELLED).any(axis=1)
    return Gathered(READING_METHODS[method](labels, survey, codes, seed).take(used), used)


def noisy_labels(
    a_noisy: Any, noise: Any, survey: Floats | None = None, *, allow_empty: bool = False
) -> Gathered:
    """Observed groups under a noise model, or under a fitted estimator of one."""
    name, observed = "a_noisy", intersections(a_noisy)
    used = is_present(name, observed)
    model = check_known(getattr(noise, "noise_", noise))
    codes, groups = model.encode(
        as_column(name, observed)[used], name=name, allow_empty=allow_empty
    )
    survey = None if survey is None else survey[used]
    estimator = None if model is noise else noise
    return Gathered(coded_labels(groups, survey, codes, model, estimator), used)


def coded_labels(
    groups: tuple[Hashable, ...],
    survey: Floats | None,
    codes: Ints,
    model: KnownNoise,
    estimator: object | None,
) -> NoisyLabels:
    """Coded observed groups under a noise, with the error of the `estimator` that gave it."""
    if estimator is None:
        return NoisyLabels(groups, survey, codes, model)
    interval = carried_interval(estimator)
    found = getattr(estimator, "scale_intervals_", dict.fromkeys(model.strata(), interval))
    intervals = found if all(found.values()) else {}
    level = getattr(estimator, "confidence", 0.95)
    return EstimatedLabels(groups, survey, codes, model, intervals, level)


def default_method(columns: GroupColumns) -> str:
    if columns.a_true is not None:
        return Validated.method
    if columns.readings is not None:
        return Readings.method
    if columns.group_proba is not None:
        raise InputError(
            "with no true groups, each way to use probabilities rests on an assumption of its own, "
            f"so name one: {', '.join(PROXY_METHODS)}. Or give the true group of some rows"
        )
    raise InputError("give the observed groups' noise, or the true group of some rows")


def gather(
    columns: GroupColumns,
    *,
    noise: Any = None,
    method: str | None = None,
    groups: Sequence[Hashable] | None = None,
    random_state: Seed = 0,
) -> Gathered:
    """The evidence for a method, or for a stated noise. A column that it cannot use is refused."""
    given = columns.given()
    check_lengths(**given)
    if len(sources := given.keys() & {"a_noisy", "group_proba", "readings"}) > 1:
        raise InputError(f"give one of {' and '.join(sorted(sources))}, and not both")
    if noise is not None and (method is not None or groups is not None):
        raise InputError(
            "`noise` already determines the method and the groups: leave out `method` and `groups`"
        )
    if method is not None and (not isinstance(method, str) or method not in METHODS):
        raise unknown("method", method, METHODS)
    name = "a stated noise" if noise is not None else method or default_method(columns)
    needed = "a_noisy" if noise is not None else "a_true" if name in TRUTH_METHODS else None
    needed = needed or ("readings" if name in READING_METHODS else "group_proba")
    allowed = {needed, "survey_weight"}
    allowed |= {"a_noisy", "group_proba", "chance", "strata"} if name in TRUTH_METHODS else set()
    if needed not in given:
        raise InputError(f"{name} needs {needed}")
    if unused := given.keys() - allowed:
        raise InputError(f"{name} has no use for {' or '.join(sorted(unused))}")

    survey = None if columns.survey_weight is None else read_survey_weights(columns.survey_weight)
    if noise is not None:
        return noisy_labels(columns.a_noisy, noise, survey)
    if name in TRUTH_METHODS:
        return _with_truth(columns, name, survey, groups)
    if name in READING_METHODS:
        return _from_readings(
            columns.readings, name, survey, groups, draw_seed(as_rng(random_state))
        )
    proxy, labels = read_probabilities(columns.group_proba, groups)
    used = ~np.isnan(proxy[:, 0])
    return Gathered(PROXY_METHODS[name](labels, survey, proxy).take(used), used)
