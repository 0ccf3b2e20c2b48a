"""A sample-size question's rates, read from a user's table."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.errors import InputError, warn
from fairnoise._core.tables import TableFormat, complete_rows, fold, read_columns
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.simulator.noise.registry import noise_from
from fairnoise.simulator.noise.unmixing import Unmixing


def _clean_rates(what: str, part: Unmixing, totals: Floats) -> list[float]:
    """The true groups' means, from the observed groups' totals."""
    if not part.usable:
        raise InputError(f"the table has too few rows to give {what} under this noise")
    rates = part.weights @ (totals / part.rows)
    if rates.min() < -1e-9 or rates.max() > 1 + 1e-9:
        warn(f"corrected for the noise, {what} are {rates.round(3)}; they are cut to [0, 1]")
    return [float(rate) for rate in rates.clip(0, 1)]


def stated_order(noise: KnownNoise, groups: Sequence[str] | None) -> Sequence[Hashable] | None:
    """The groups from group 0 up, as the caller or the noise names them."""
    if groups and noise.groups and list(map(fold, groups)) != list(map(fold, noise.groups)):
        raise InputError(f"the noise has the groups {list(noise.groups)}, and `groups` {groups}")
    return groups or noise.groups


def _true_shares(noise: KnownNoise, sizes: Floats, names: list[str]) -> Floats:
    shares = noise.unmixing(sizes, sizes).clean_shares
    if shares.min() <= 0:
        raise InputError(
            f"corrected for the noise, group {names[shares.argmin()]!r} has no rows: the table is "
            "too small to give its share"
        )
    return shares


def read_pilot(
    source: object,
    noise: KnownNoise | Callable[[int], KnownNoise],
    constraint: str,
    *,
    group: str,
    label: str | None,
    prediction: str | None,
    true_groups: bool,
    groups: Sequence[str] | None,
    positive: str | None,
    form: TableFormat,
) -> tuple[dict[str, Any], str]:
    """The groups' shares and rates, and a sentence on them.

    They are named as `GapSetting` and `rows_needed` take them, or for more than two groups as
    `plan_groups` does. `noise` may be a function of the number of groups.
    """
    noise_for = noise if callable(noise) else lambda _: noise
    order = stated_order(noise_for(2), groups)
    rule = get_constraint(constraint)
    needs_label = rule.labels != (None,) or (rule.on_error and prediction is not None)
    if needs_label and label is None:
        raise InputError(f"{constraint} needs the table's true labels: give `label`")
    roles = {"group": group, "label": label if needs_label else None, "prediction": prediction}
    read = read_columns(source, [name for name in roles.values() if name is not None], form)
    keep, _ = complete_rows(read, {group: order})
    columns = {role: read[name].select(keep) for role, name in roles.items() if name is not None}
    a, names, ordered = columns["group"].groups(order)
    if np.ptp(a) == 0 or len(np.unique(a)) < len(names):
        raise InputError(
            f"column {group!r} must have rows of two groups or more, and of each of {names}"
        )
    k, stated = len(names), noise_for(len(names))
    if stated.n_groups != k:
        raise InputError(
            f"the noise has {stated.n_groups} groups, and column {group!r} has {names}"
        )
    if not ordered and not stated.symmetric:
        raise InputError(f"the noise is asymmetric: give `groups`, group 0 first, to order {names}")

    y = columns["label"].binary(positive).astype(np.int64) if needs_label else 0 * a
    counts, applied = cell_totals(None, a, y, k), noise_from(k) if true_groups else stated
    applied.check_plausible(counts, rule.labels)
    found: dict[str, Any] = {}
    if rule.labels != (None,):
        whole = applied.in_event(counts, None)
        found["label_rates"] = _clean_rates("the label rates", whole, counts[:, 1])
    if prediction is not None:
        loss = rule.loss(columns["prediction"].binary(positive, fractions=True), y)
        found["rates"] = [
            _clean_rates(
                "the classifier's rates",
                applied.in_event(counts, event),
                np.bincount(a[rows], loss[rows], k).astype(float),
            )
            for event, rows in zip(rule.labels, rule.rows(y), strict=True)
        ]
    if k > 2:
        found["shares"] = _true_shares(applied, counts.sum(axis=1), names)
        found["noise"] = stated.named(names)
    else:
        found["base_rate" if true_groups else "noisy_rate"] = float(a.mean())
        if "label_rates" in found:
            found["label_rate0"], found["label_rate1"] = found.pop("label_rates")
        if "rates" in found:
            found["rate0"], found["rate1"] = zip(*found.pop("rates"), strict=True)
    which = f"; group 1 is {names[1]!r}" if k == 2 else ""
    return found, (
        f"From {len(a):,} rows of the table, whose groups are taken as "
        f"{'true' if true_groups else 'already noisy'}{which}. Its rates are estimates, and are "
        "used as if exact."
    )
