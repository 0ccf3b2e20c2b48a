"""From an audit's columns to evidence about the group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.tables import listing
from fairnoise.estimators.gaps.evidence.columns import Origin, read_chances
from fairnoise.estimators.gaps.evidence.estimated_noise import ValidatedLabels
from fairnoise.estimators.gaps.evidence.registry import (
    PROXY_METHODS,
    READING_METHODS,
    Gathered,
    coded_labels,
    coded_readings,
    indicators,
    validated_rows,
)
from fairnoise.estimators.gaps.evidence.validated import Validated
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.groups import UNLABELLED

from .groups import (
    AND,
    check_several,
    grouping,
    readings_of,
    refuse_probabilities,
    true_groups,
)
from .noise import FORMS, Assumed
from .probabilities import read_proxy
from .roles import Roles
from .rows import Rows

BOOTSTRAP_SEED = 0


@dataclass(frozen=True)
class Source:
    """What the columns say of the group.

    `methods` makes the evidence of each method that they allow. `truth` is set beside
    probabilities, `true` beside observed groups, and `noises` (least, middle, most) if stated.
    """

    description: str
    names: list[str]
    methods: dict[str, Callable[[], Gathered]]
    truth: Validated | None = None
    true: Ints | None = None
    noises: list[KnownNoise] = field(default_factory=list)


def _chances(rows: Rows, roles: Roles, validated: NDArray[np.bool_]) -> Floats:
    import pandas as pd

    chance = strata = origin = None
    if roles.chance is not None:
        column = rows.columns[roles.chance]
        if (blank := column.absent()).any():
            raise column.refuse(blank, "is not a `chance`; every row needs one, validated or not")
        chance = column.numbers()
        origin = Origin(f"`chance` (column {column.name!r})", column.lines)
    for column in rows.of(roles.strata):
        codes, names, _ = grouping([column], None)
        part = pd.Categorical.from_codes(codes + 1, ["(no value)", *names])
        if strata is not None:
            pairs = strata.codes.astype(np.int64) * len(part.categories) + part.codes
            codes, found = pd.factorize(pairs)
            first, second = np.divmod(found, len(part.categories))
            part = pd.Categorical.from_codes(
                codes, strata.categories[first] + AND + part.categories[second]
            )
        strata = part
    return read_chances(validated, chance, strata, origin)


def _validated(
    rows: Rows, roles: Roles, names: list[str], survey: Floats | None, proxy: Floats
) -> Validated:
    true = true_groups(rows.of(roles.true_group), names).codes
    return validated_rows(tuple(names), survey, proxy, true, partial(_chances, rows, roles))


def _described(roles: Roles, truth: Validated) -> str:
    drawn = "equal chances"
    if roles.chance is not None:
        drawn = f"the chances in {roles.chance!r}"
    elif roles.strata:
        drawn = f"equal chances within {listing(roles.strata)}"
    return f"{truth.validated.sum():,} validated rows, drawn with {drawn}"


def _all_rows(truth: Validated) -> Gathered:
    return Gathered(truth, np.ones(len(truth.true), bool))


def _by_proxy(method: str, names: list[str], survey: Floats | None, proxy: Floats) -> Gathered:
    used = ~np.isnan(proxy[:, 0])
    return Gathered(PROXY_METHODS[method](tuple(names), survey, proxy).take(used), used)


def _contaminated(truth: Validated, codes: Ints) -> Gathered:
    used = codes != UNLABELLED
    return Gathered(ValidatedLabels.from_truth(truth.take(used), codes[used]), used)


def _under_noise(
    assumed: Assumed, noise: KnownNoise, names: list[str], survey: Floats | None, codes: Ints
) -> Gathered:
    labels = coded_labels(tuple(names), survey, codes, noise, assumed.estimator)
    return Gathered(labels, np.ones(len(codes), bool))


def _from_probabilities(
    rows: Rows, roles: Roles, order: Sequence[Any] | None, survey: Floats | None
) -> Source:
    proxy, names = read_proxy(rows.proba, order, rows.of(roles.true_group))
    methods: dict[str, Callable[[], Gathered]] = {
        method: partial(_by_proxy, method, names, survey, proxy) for method in PROXY_METHODS
    }
    description = f"the probabilities in {listing(roles.group_proba)}"
    if len(roles.group_proba) == 1:
        description = f"the probability of group 1 in {roles.group_proba[0]!r}"
    if not roles.true_group:
        return Source(description, names, methods)
    truth = _validated(rows, roles, names, survey, proxy)
    methods = {truth.method: partial(_all_rows, truth), **methods}
    return Source(f"{description}, and {_described(roles, truth)}", names, methods, truth)


def _from_readings(
    rows: Rows, roles: Roles, order: Sequence[Any] | None, survey: Floats | None
) -> Source:
    codes, names, _ = readings_of(rows.of(roles.readings), order)
    methods: dict[str, Callable[[], Gathered]] = {
        method: partial(coded_readings, tuple(names), survey, codes, method, BOOTSTRAP_SEED)
        for method in READING_METHODS
    }
    return Source(f"the readings in {listing(roles.readings)}", names, methods)


def _from_validated(
    rows: Rows, roles: Roles, order: Sequence[Any] | None, survey: Floats | None
) -> Source:
    if roles.group:
        found = grouping(rows.of(roles.group), order)
    else:
        found = true_groups(rows.of(roles.true_group), order)
    codes, names, _ = found.occupied() if order is None else found
    check_several(names)
    k = len(names)
    proxy = indicators(codes, k) if roles.group else np.full((k, len(codes)), 1 / k).T
    truth = _validated(rows, roles, names, survey, proxy)
    methods: dict[str, Callable[[], Gathered]] = {truth.method: partial(_all_rows, truth)}
    description = _described(roles, truth)
    if roles.group:
        methods[ValidatedLabels.method] = partial(_contaminated, truth, codes)
        description = f"the groups in {listing(roles.group)}, and {description}"
    return Source(description, names, methods, true=truth.true)


def _from_noise(
    rows: Rows, roles: Roles, order: list[Any] | None, survey: Floats | None, assumed: Assumed
) -> Source:
    assumed = assumed.over(rows.of(roles.group))
    codes, names, ordered = found = grouping(rows.of(roles.group), assumed.groups(order))
    noises = assumed.models(names, ordered)
    if (sizes := found.sizes()).min() == 0:
        raise InputError(
            f"group {names[sizes.argmin()]!r} is empty: no row of {listing(roles.group)} has it"
        )
    true = true_groups(rows.of(roles.true_group), names).codes if roles.true_group else None
    method = "known_noise" if assumed.estimator is None else "estimated_noise"
    make = partial(_under_noise, assumed, noises[1], names, survey, codes)
    return Source(
        f"the groups in {listing(roles.group)}", names, {method: make}, None, true, noises
    )


def read_source(
    rows: Rows, roles: Roles, order: list[Any] | None, assumed: Assumed | None
) -> Source:
    """The evidence in the columns, with the groups in the stated `order`."""
    survey = rows.survey_weights(roles.weight)
    for column in rows.of([*roles.group, *roles.readings]):
        refuse_probabilities(column, order if assumed is None else assumed.groups(order))
    if assumed is not None:
        return _from_noise(rows, roles, order, survey, assumed)
    if roles.group_proba:
        return _from_probabilities(rows, roles, order, survey)
    if roles.readings:
        return _from_readings(rows, roles, order, survey)
    if roles.true_group:
        return _from_validated(rows, roles, order, survey)
    raise InputError(
        f"give the noise in {listing(roles.group)}, as the table has no .noise.json file beside "
        f"it: {FORMS}. Or give some rows' `true_group`, or probabilities as `group_proba`"
    )
