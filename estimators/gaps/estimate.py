"""The true gap of given predictions, estimated from noisy groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fairnoise._core.checks import (
    Floats,
    Ints,
    as_probabilities,
    check_aligned,
    check_lengths,
    check_rate,
)
from fairnoise._core.errors import warn
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.measures.gaps import labels_for
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.measures.registry import get_measure

from .limits import GroupMeans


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


def summarise_gap(
    measure: Measure,
    events: Sequence[GroupMeans],
    naive: float,
    groups: tuple[Hashable, ...],
    n: int,
    confidence: float,
) -> GapEstimate:
    """The gap and its interval, from the true groups' means in each event."""
    tail = (1 - check_rate("confidence", confidence, strict=True)) / 2
    contrast, k = measure.contrast, len(groups)
    notes = [event.reason for event in events if event.reason]
    gaps = measure.gaps(np.array([event.estimate for event in events]))
    if (np.abs(gaps) > 1 + 1e-9).any():
        notes.append(
            f"the corrected gap, {contrast.overall(gaps):.3g}, is impossible and was cut to 1 in "
            "size: the sample is too small for this noise, or the noise rates are too high"
        )
    gaps = gaps.clip(-1, 1)

    def upper(tail: float) -> Floats:
        return np.array([event.upper(contrast, tail) for event in events])

    if k == 2 and len(events) == 1:
        (limits,) = upper(tail)
        ends = [contrast.reverse(limits[0, 1]), limits[1, 0]]
    else:
        # The widest gap is under its own limit, but only Bonferroni keeps all from chance.
        each = upper(tail / (len(events) * k * (k - 1)))[:, ~np.eye(k, dtype=bool)]
        least = max(contrast.neutral, contrast.reverse(each).max())
        ends = sorted(contrast.reported(end) for end in (least, upper(tail).max()))
    return GapEstimate(
        estimate=float(contrast.overall(gaps)),
        low=float(ends[0]),
        high=float(ends[1]),
        naive=naive,
        gaps=dict(zip(measure.events, gaps.tolist(), strict=True)),
        scales=dict(zip(measure.events, (event.scale for event in events), strict=True)),
        constraint=measure.name,
        confidence=confidence,
        n=n,
        groups=groups,
        notes=tuple(notes),
    )


class NoisyPredictions:
    """Predictions reduced to the few sums from which any noise model's correction follows."""

    def __init__(self, labels: NoisyLabels, measure: Measure, y_pred: Floats, y: Ints) -> None:
        self.labels, self.measure, self.counts = labels, measure, labels.counts(y)
        self.moments = [labels.moments(rate, y_pred, y) for rate in measure.rates]
        observed = np.array([np.where(m.count > 0, m.mean, np.nan) for m in self.moments])
        self.naive = float(measure.gap(observed))

    @classmethod
    def of(cls, y_pred: Any, a_noisy: Any, noise: KnownNoise, y: Any, constraint: str) -> Self:
        measure = get_measure(constraint)
        check_aligned(y_pred=y_pred, a_noisy=a_noisy, y=y)
        predicted, evidence = as_probabilities("y_pred", y_pred), NoisyLabels.of(a_noisy, noise)
        labels = labels_for(measure, y, len(evidence.codes))
        check_lengths(y_pred=predicted, a_noisy=evidence.codes, y=None if y is None else labels)
        return cls(evidence, measure, predicted, labels)

    def correct(self, noise: KnownNoise, confidence: float) -> GapEstimate:
        labels, measure = self.labels, self.measure
        events = [
            labels.unmixed(rate, moments, noise)
            for rate, moments in zip(measure.rates, self.moments, strict=True)
        ]
        return summarise_gap(
            measure, events, self.naive, labels.groups, len(labels.codes), confidence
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
    data = NoisyPredictions.of(y_pred, a_noisy, noise, y, constraint)
    noise.check_plausible(data.counts, data.measure.labels)
    result = data.correct(noise, confidence)
    for note in result.notes:
        warn(note)
    return result
