"""Gaps from group means, and from rows."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import (
    Floats,
    Ints,
    as_binary,
    as_probabilities,
    check_aligned,
    check_lengths,
)
from fairnoise._core.errors import FairnoiseWarning, InputError

from .constraints import Constraint, get_constraint
from .groups import encode_groups


def event_gaps(means: Floats) -> Floats:
    """From means shaped (..., groups): signed for two groups, else the largest difference."""
    gaps: Floats = means[..., 1] - means[..., 0] if means.shape[-1] == 2 else np.ptp(means, axis=-1)
    return gaps


def overall_gap(gaps: Floats) -> Floats:
    """From gaps shaped (..., events): the only one as it is, else the largest absolute one."""
    gap: Floats = gaps[..., 0] if gaps.shape[-1] == 1 else np.abs(gaps).max(axis=-1)
    return gap


def group_means(mass: Floats, positive: Floats, constraint: Constraint) -> Floats:
    """Each group's mean loss in each event, shaped (..., events, groups); NaN without mass.

    `mass[..., a, y]` is the weight of a cell, and `positive` the part of it predicted 1.
    """
    loss = positive
    if constraint.on_error:
        loss = np.stack([positive[..., 0], mass[..., 1] - positive[..., 1]], axis=-1)
    events = np.array(constraint.rows(np.arange(2)), dtype=float).T
    with np.errstate(invalid="ignore", divide="ignore"):
        means: Floats = (loss @ events) / (mass @ events)
    return np.swapaxes(means, -1, -2)


def why_empty(mass: Floats, constraint: Constraint, groups: Sequence[Hashable]) -> str | None:
    """Why the gap is undefined, if it is, given the mass of each (group, label)."""
    for label, event in zip(constraint.labels, constraint.rows(np.arange(2)), strict=True):
        sizes = mass[:, event].sum(axis=1)
        if sizes.min() <= 0:
            cause = "is empty" if label is None else f"has nobody with y={label}"
            if sizes.min() < 0:
                cause += " once corrected for noise"
            group = groups[sizes.argmin()]
            return f"the {constraint.name} gap is undefined: group {group!r} {cause}"
    return None


def cell_totals(values: Floats | None, a: Ints, y: Ints, k: int) -> Floats:
    """The sum of `values`, or else the count of rows, in each (group, label) cell."""
    return np.bincount(2 * a + y, values, minlength=2 * k).reshape(k, 2).astype(float)


def labels_for(constraint: Constraint, y: Any, n: int) -> Ints:
    """The checked labels; zeros where there are none and the constraint reads none."""
    if y is not None:
        return as_binary("y", y)
    if constraint.needs_labels:
        raise InputError(f"{constraint.name} needs the true labels y")
    return np.zeros(n, np.int64)


def sample_gap(y_pred: Any, a: Any, y: Any = None, constraint: str = "demographic_parity") -> float:
    """The gap of predictions, or of probabilities of predicting 1, between the groups `a`.

    Groups are taken in sorted order. An undefined gap is NaN, with a warning that says why.

    >>> sample_gap([1, 1, 1, 0], [1, 1, 0, 0])
    0.5
    """
    rule = get_constraint(constraint)
    check_aligned(y_pred=y_pred, a=a, y=y)
    predicted = as_probabilities("y_pred", y_pred)
    codes, groups = encode_groups(a, name="a")
    labels = labels_for(rule, y, len(codes))
    check_lengths(y_pred=predicted, a=codes, y=labels)
    mass, positive = (cell_totals(v, codes, labels, len(groups)) for v in (None, predicted))
    means = group_means(mass, positive, rule)
    if reason := why_empty(mass, rule, groups):
        warnings.warn(reason, FairnoiseWarning, stacklevel=2)
    return float(overall_gap(event_gaps(means)))
