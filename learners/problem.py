"""A fair learning problem on one sample. It sees a classifier only through a tally.

A tally holds the number of rows predicted 1 in each cell 2a + y, and then the classifier's error.
Every group mean is linear in it, and so is every mixture of classifiers.
"""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, Ints, as_floats, as_vector, check_lengths, check_positive
from fairnoise._core.errors import InputError
from fairnoise.simulator import Constraint, event_gaps, group_means, overall_gap, why_empty

Tolerance = float | Sequence[float] | Mapping[str, float]


def _is_list(tau: object) -> bool:
    return isinstance(tau, list | tuple) or getattr(tau, "ndim", 0) == 1


def tolerances(tau: Any, constraint: Constraint) -> Floats:
    """One τ per event, from a number, a sequence in the events' order, or a mapping by name."""
    events = constraint.events
    if isinstance(tau, Mapping):
        values = [tau[event] for event in events] if set(tau) == set(events) else []
    else:
        values = list(tau) if _is_list(tau) else [tau] * len(events)
    if len(values) != len(events):
        raise InputError(f"tau must be a number, or one for each of {events}; got {tau!r}")
    return np.array([check_positive("tau", value, zero=True) for value in values], dtype=float)


class Problem:
    """The error to minimise, and the limits on the group means.

    `group_weights[a, j]`, or `[y, a, j]` by label, is what a row of observed group j counts for
    in the mean of group a. `sample_weight` weighs the error alone, and may be negative.
    """

    def __init__(
        self,
        y: Ints,
        a: Ints,
        groups: Sequence[Hashable],
        constraint: Constraint,
        sample_weight: Any = None,
        group_weights: Any = None,
    ) -> None:
        k = len(groups)
        self.constraint, self.n_groups, self.n_rows = constraint, k, len(y)
        self.cell = 2 * a + y
        self.counts = np.bincount(self.cell, minlength=2 * k).astype(float)

        # What predicting 1 adds to the summed error: by row if weighted, and on average by cell.
        self.row_cost: Floats | None = None
        self.cell_cost = np.tile([1.0, -1.0], k)
        self.base_error = self.counts[1::2].sum() / len(y)
        if sample_weight is not None:
            weights = as_vector("sample_weight", sample_weight)
            check_lengths(y=y, sample_weight=weights)
            if weights.sum() <= 0:
                raise InputError(
                    "sample_weight may be signed, but the weights' sum must exceed zero"
                )
            weights = weights / weights.mean()
            self.row_cost = weights * (1 - 2 * y)
            summed = np.bincount(self.cell, self.row_cost, minlength=2 * k)
            self.cell_cost = summed / np.maximum(self.counts, 1)
            self.base_error = weights @ y / len(y)

        mixing = np.eye(k) if group_weights is None else as_floats("group_weights", group_weights)
        if mixing.shape not in ((k, k), (2, k, k)) or not np.isfinite(mixing).all():
            raise InputError(f"group_weights must be finite, of shape {(k, k)} or {(2, k, k)}")
        # Row c is the weight of one row of observed cell c in each true cell.
        spread = np.einsum("yaj,yz->jyaz", np.broadcast_to(mixing, (2, k, k)), np.eye(2))
        spread = spread.reshape(2 * k, k, 2)
        mass = np.tensordot(self.counts, spread, 1)
        self.offset = group_means(mass, 0 * mass, constraint)
        if reason := why_empty(mass, constraint, groups):
            raise InputError(reason)
        self.slopes = group_means(mass, spread, constraint) - self.offset
        self.pairs = np.nonzero(~np.eye(k, dtype=bool))

    def without_rows(self) -> "Problem":
        """A copy that can still read tallies, for a fitted model to keep."""
        summary = copy.copy(self)
        summary.cell, summary.row_cost = self.cell[:0].copy(), None
        return summary

    @property
    def has_one_gap(self) -> bool:
        """Whether the limits are −τ ≤ gap ≤ τ for a single signed gap."""
        return self.n_groups == 2 and len(self.constraint.labels) == 1

    def tally(self, predicted: Any) -> Floats:
        """The tally of one classifier, from its probabilities of predicting 1."""
        positives = np.bincount(self.cell, predicted, minlength=len(self.counts))
        added = positives @ self.cell_cost if self.row_cost is None else predicted @ self.row_cost
        return np.append(positives, self.base_error + added / self.n_rows)

    def changes(self, bins: Ints, size: int) -> Floats:
        """What predicting 1 on the rows of each bin adds to a tally."""
        width = len(self.counts)
        table = np.bincount(bins * width + self.cell, minlength=size * width).reshape(size, width)
        if self.row_cost is None:
            added = table @ self.cell_cost
        else:
            added = np.bincount(bins, self.row_cost, minlength=size)
        return np.column_stack([table, added / self.n_rows])

    def constants(self) -> Floats:
        """The tallies of always predicting 0, and always 1."""
        ones = self.base_error + self.counts @ self.cell_cost / self.n_rows
        return np.column_stack([np.outer([0, 1], self.counts), [self.base_error, ones]])

    def means(self, tallies: Floats) -> Floats:
        """Group means, shaped (..., events, groups)."""
        flat = tallies[..., :-1] @ self.slopes.reshape(len(self.counts), -1)
        means: Floats = self.offset + flat.reshape(*tallies.shape[:-1], *self.offset.shape)
        return means

    def gap(self, tallies: Floats) -> Floats:
        return overall_gap(event_gaps(self.means(tallies)))

    def varies(self, tallies: Floats) -> Any:
        """Whether a rule predicts 1 on some rows and 0 on others."""
        positives = tallies[..., :-1].sum(axis=-1)
        return (positives > 0) & (positives < self.n_rows)

    def bounds(self, tau: Floats) -> Floats:
        """The bound on `limited` in each event."""
        return tau

    def contrast(self, means: Floats) -> Floats:
        """For each ordered pair of groups, the first one's mean minus the second one's."""
        return means[..., self.pairs[0]] - means[..., self.pairs[1]]

    def limited(self, tallies: Floats) -> Floats:
        """What is bounded from above, shaped (..., events, ordered pairs of groups)."""
        return self.contrast(self.means(tallies))
