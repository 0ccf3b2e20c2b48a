"""A sample-size question's rates, read from a user's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.errors import InputError, warn
from fairnoise._core.tables import TableFormat, complete_rows, read_columns
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.simulator.noise.registry import noise_from
from fairnoise.simulator.noise.unmixing import Unmixing


def _clean_rates(what: str, part: Unmixing, totals: Floats) -> list[float]:
    """The true groups' means, group 1 first, from the observed groups' totals."""
    if not part.usable:
        raise InputError(f"the table has too few rows to give {what} under this noise")
    rates = part.weights @ (totals / part.rows)
    if rates.min() < -1e-9 or rates.max() > 1 + 1e-9:
        warn(f"corrected for the noise, {what} are {rates.round(3)}; they are cut to [0, 1]")
    return [float(rate) for rate in rates.clip(0, 1)[::-1]]


def read_pilot(
    source: object,
    noise: KnownNoise,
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
    """The share of group 1, the label rates and the classifier's rates; and a sentence on them."""
    rule = get_constraint(constraint)
    needs_label = rule.labels != (None,) or (rule.on_error and prediction is not None)
    if needs_label and label is None:
        raise InputError(f"{constraint} needs the table's true labels: give `label`")
    roles = {"group": group, "label": label if needs_label else None, "prediction": prediction}
    read = read_columns(source, [name for name in roles.values() if name is not None], form)
    keep, _ = complete_rows(read, {group: groups})
    columns = {role: read[name].select(keep) for role, name in roles.items() if name is not None}
    a, names, ordered = columns["group"].groups(groups)
    if len(names) != 2 or np.ptp(a) == 0:
        raise InputError(f"column {group!r} must have rows of two groups; the groups are {names}")
    if not ordered and not noise.symmetric:
        raise InputError(f"the noise is asymmetric: give `groups`, group 0 first, to order {names}")

    y = columns["label"].binary(positive).astype(np.int64) if needs_label else 0 * a
    counts, applied = cell_totals(None, a, y, 2), noise_from() if true_groups else noise
    applied.check_plausible(counts, rule.labels)
    found: dict[str, Any] = {"base_rate" if true_groups else "noisy_rate": float(a.mean())}
    if rule.labels != (None,):
        rates = _clean_rates("the label rates", applied.in_event(counts, None), counts[:, 1])
        found["label_rate1"], found["label_rate0"] = rates
    if prediction is not None:
        loss = rule.loss(columns["prediction"].binary(positive, fractions=True), y)
        pairs = [
            _clean_rates(
                "the classifier's rates",
                applied.in_event(counts, event),
                np.bincount(a[rows], loss[rows], 2).astype(float),
            )
            for event, rows in zip(rule.labels, rule.rows(y), strict=True)
        ]
        found["rate1"], found["rate0"] = zip(*pairs, strict=True)
    return found, (
        f"From {len(a):,} rows of the table, whose groups are taken as "
        f"{'true' if true_groups else 'already noisy'}; group 1 is {names[1]!r}. Its rates are "
        "estimates, and are used as if exact."
    )
