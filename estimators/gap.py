"""The true gap of given predictions, estimated from noisy groups."""

import math
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import (
    Floats,
    as_probabilities,
    check_aligned,
    check_lengths,
    check_rate,
)
from fairnoise._core.errors import FairnoiseWarning
from fairnoise.simulator import (
    KnownNoise,
    Unmixing,
    cell_totals,
    check_known,
    check_plausible,
    encode_groups,
    event_gaps,
    get_constraint,
    labels_for,
    overall_gap,
    why_empty,
)

from .gap_limits import Moments, upper_limits


@dataclass(frozen=True)
class GapEstimate:
    """A corrected gap with its interval.

    Attributes
    ----------
    estimate, low, high : signed (group 1 minus group 0) for one gap between two groups, else for
        the largest absolute gap. The estimate is NaN where the data cannot give one.
    naive : the gap between the observed groups.
    gaps, scales : by event, the corrected gap and, for two groups, the scale that was used.
    n, groups : the number of rows, and the groups' labels from group 0 on.
    notes : why the estimate is NaN, or should be distrusted.
    """

    estimate: float
    low: float
    high: float
    naive: float
    gaps: Mapping[str, float]
    scales: Mapping[str, float]
    constraint: str
    confidence: float
    n: int
    groups: tuple[Hashable, ...]
    notes: tuple[str, ...]


class NoisyPredictions:
    """Predictions reduced to the few sums from which any noise model's correction follows."""

    def __init__(
        self, y_pred: Any, a_noisy: Any, noise: KnownNoise, y: Any, constraint: str
    ) -> None:
        self.constraint = rule = get_constraint(constraint)
        check_aligned(y_pred=y_pred, a_noisy=a_noisy, y=y)
        predicted = as_probabilities("y_pred", y_pred)
        codes, self.groups = encode_groups(a_noisy, check_known(noise), name="a_noisy")
        labels = labels_for(rule, y, len(codes))
        check_lengths(y_pred=predicted, a_noisy=codes, y=None if y is None else labels)
        k, loss = len(self.groups), rule.loss(predicted, labels)
        self.counts = cell_totals(None, codes, labels, k)
        self.moments = [Moments.of(loss[rows], codes[rows], k) for rows in rule.rows(labels)]
        self.means = np.array([np.where(m.count > 0, m.mean, np.nan) for m in self.moments])
        self.signed = k == 2 and len(rule.labels) == 1

    def correct(self, noise: KnownNoise, confidence: float) -> GapEstimate:
        tail = (1 - check_rate("confidence", confidence, strict=True)) / 2
        rule, k, notes = self.constraint, len(self.groups), []
        parts = [Unmixing.of(noise, self.counts, label) for label in rule.labels]
        if reason := why_empty(self.counts, rule, self.groups):
            notes.append(f"in this sample, {reason}")
        gaps = np.full(len(parts), np.nan)
        for index, (event, part) in enumerate(zip(rule.events, parts, strict=True)):
            if part.usable:
                gaps[index] = event_gaps(part.weights @ self.means[index])
            elif not reason:
                group = self.groups[part.clean_shares.argmin()]
                notes.append(
                    f"after the correction, group {group!r} has no rows left (event: {event}), so "
                    "the gap has no estimate: the group is too rare for this noise and n, or the "
                    "noise rates are too high"
                )
        if (np.abs(gaps) > 1 + 1e-9).any():
            notes.append(
                f"the corrected gap, {overall_gap(gaps):.3g}, is impossible and was cut to 1 in "
                "size: the sample is too small for this noise, or the noise rates are too high"
            )
        gaps = gaps.clip(-1, 1)

        upper = self._upper_limits(parts, tail)
        if self.signed:
            low, high = -upper[0, 0, 1], upper[0, 1, 0]
        else:
            # The largest gap is under its own limit, but only Bonferroni keeps all from chance.
            low = -self._upper_limits(parts, tail / (len(parts) * k * (k - 1))).min()
            low, high = max(0.0, low), upper.max()
        scales = [part.scale() if k == 2 and part.usable else math.nan for part in parts]
        return GapEstimate(
            estimate=float(overall_gap(gaps)),
            low=float(low),
            high=float(high),
            naive=float(overall_gap(event_gaps(self.means))),
            gaps=dict(zip(rule.events, gaps.tolist(), strict=True)),
            scales=dict(zip(rule.events, scales, strict=True)),
            constraint=rule.name,
            confidence=confidence,
            n=int(self.counts.sum()),
            groups=self.groups,
            notes=tuple(notes),
        )

    def _upper_limits(self, parts: list[Unmixing], tail: float) -> Floats:
        return np.array(
            [
                upper_limits(moments, part, tail) if part.usable else np.ones(part.matrix.shape)
                for moments, part in zip(self.moments, parts, strict=True)
            ]
        )


def estimate_gap(
    y_pred: Any,
    a_noisy: Any,
    noise: KnownNoise,
    y: Any = None,
    constraint: str = "demographic_parity",
    confidence: float = 0.95,
) -> GapEstimate:
    """Estimate the gap between the true groups, with a confidence interval.

    `y_pred` holds predictions, or probabilities of predicting 1, from a classifier that was not
    fitted on these rows and does not read the group. The interval includes the error of a scale
    that depends on the data, as it does with flip rates or within a label. Flip rates that the
    observed shares reject raise an error.

    >>> from fairnoise.simulator import MCNoise
    >>> y_pred, a_noisy = [1] * 60 + [0] * 40 + [1] * 46 + [0] * 54, [1] * 100 + [0] * 100
    >>> result = estimate_gap(y_pred, a_noisy, MCNoise(0.1, 0.2))
    >>> round(result.naive, 3), round(result.estimate, 3)
    (0.14, 0.2)
    """
    data = NoisyPredictions(y_pred, a_noisy, noise, y, constraint)
    check_plausible(noise, data.counts, data.constraint.labels)
    result = data.correct(noise, confidence)
    for note in result.notes:
        warnings.warn(note, FairnoiseWarning, stacklevel=2)
    return result
