"""A classifier whose clean population gap is within τ at a stated confidence.

A path of classifiers is fixed from the training rows, and tested in order on held-out rows until
one fails. A wrong result needs the path's first unfair classifier to pass its own test, so the
whole search has the risk of one test. docs/guarantee.md has the argument in full.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise._core.errors import InputError
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.estimators.gaps.evidence.registry import Gathered, GroupColumns, noisy_labels
from fairnoise.estimators.gaps.held_out import HeldOutBound
from fairnoise.learners.blend import Blend
from fairnoise.simulator import MCNoise
from fairnoise.simulator.groups import as_column, encode_groups, is_present
from fairnoise.simulator.measures.contrasts import DIFFERENCE
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.known import is_known
from fairnoise.simulator.populations.predictors import positive_rate

from .noise_source import least_scales, with_scales
from .rescaling import Rescaled
from .rows import TrainingRows

KNOTS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)  # multiples of τ at which the learner is fitted
STEPS = 8  # mixtures from one knot to the next
ESTIMATION_SHARE = 0.3  # of the risk, spent on bounding an unknown scale
CAUTION = 0.5  # the first classifier leaves this share of the bound's width for bad luck


def certify(
    learn: Callable[[Floats], Any],
    tau: Floats,
    train: TrainingRows,
    held_out: TrainingRows,
    bound: HeldOutBound,
    expected: HeldOutBound,
) -> tuple[Blend, float]:
    """The last classifier on the path that passes, and its bound.

    `expected` is `bound` as the training rows alone foresee it; it only chooses where to start.
    """
    constant = train.constant(bound.constraint)
    models = [*(learn(knot * tau) for knot in KNOTS), learn(np.maximum(1, KNOTS[-1] * tau))]
    seen, unseen = ([positive_rate(m, rows.X) for m in models] for rows in (train, held_out))
    path = [(knot, step / STEPS) for knot in range(len(KNOTS)) for step in range(STEPS)]
    path.append((len(KNOTS) - 1, 1.0))

    def rate(predictions: list[Floats], place: int) -> Floats:
        knot, share = path[place]
        return (1 - share) * predictions[knot] + share * predictions[knot + 1]

    def error(predicted: Floats | float) -> float:
        return float(np.average(np.abs(predicted - train.y), weights=train.weights))

    def kept(bounds: Floats) -> float:
        """The most weight that a classifier can have beside the constant, whose gap is 0."""
        return float(min(1, (tau / bounds).min()))

    width = expected(seen[0], train.evidence.face_value(), train.y)

    def expected_error(place: int) -> float:
        predicted = rate(seen, place)
        weight = kept(expected(predicted, train.evidence.face_value(), train.y) + CAUTION * width)
        return weight * error(predicted) + (1 - weight) * error(constant)

    # The path runs from the constant straight to this classifier, and on along the knots.
    place = min(range(len(path)), key=expected_error)
    bounds = bound(rate(unseen, place), held_out.evidence.face_value(), held_out.y)
    weight = kept(bounds)
    while weight == 1 and place + 1 < len(path):
        following = bound(rate(unseen, place + 1), held_out.evidence.face_value(), held_out.y)
        if kept(following) < 1:
            break
        place, bounds = place + 1, following
    knot, share = path[place]
    blend = Blend(constant, models[knot : knot + 2], [weight * (1 - share), weight * share])
    return blend, float(weight * bounds.max())


class UnknownNoise(NoisyLabels):
    """Observed groups whose noise is to be bounded, and not estimated. `noise` is none at all."""

    method = "bounded_noise"


def labels_to_certify(source: Any, columns: GroupColumns) -> Gathered:
    """The observed groups under the known noise `source`, or else under an unknown one."""
    if unused := columns.given().keys() - {"a_noisy"}:
        raise InputError(f"with confidence there is no use for {' or '.join(sorted(unused))}")
    if is_known(source):
        return noisy_labels(columns.a_noisy, source, allow_empty=True)
    observed = as_column("sensitive_features", columns.a_noisy)
    used = is_present("sensitive_features", observed)
    codes, groups = encode_groups(observed[used])
    if len(groups) > 2:
        raise InputError(
            f"for {len(groups)} groups, a guarantee needs the noise as a known MatrixNoise"
        )
    return Gathered(UnknownNoise(groups, None, codes, MCNoise(0, 0)), used)


class Certified:
    """Splits the rows, and sets up the test."""

    def __init__(
        self,
        learner: Any,
        measure: Measure,
        rows: TrainingRows,
        risk: float,
        rng: np.random.Generator,
        seed: int,
    ) -> None:
        if measure.contrast != DIFFERENCE:
            raise InputError("confidence is for a difference as the contrast")
        train, held_out = map(rows.take, np.array_split(rng.permutation(len(rows.y)), 2))
        rows, self.held_out, labels = rows.with_group(), held_out.with_group(), train.evidence
        assert isinstance(labels, NoisyLabels)
        assert isinstance(rows.evidence, NoisyLabels)
        self.train = train.with_group()
        if isinstance(labels, UnknownNoise):
            # The path must not depend on the held-out rows, so it has a bound of its own.
            scales, own = (
                least_scales(part, measure, risk * ESTIMATION_SHARE, seed)
                for part in (rows, self.train)
            )
            self.bound = HeldOutBound.from_scales(measure, scales, risk * (1 - ESTIMATION_SHARE))
            self.expected = HeldOutBound.from_scales(measure, own, risk * (1 - ESTIMATION_SHARE))
            train = replace(train, evidence=replace(labels, noise=with_scales(measure, own)))
        else:
            self.bound = HeldOutBound.from_noise(
                measure, labels.noise, rows.evidence.counts(rows.y), risk
            )
            self.expected = HeldOutBound.from_noise(
                measure, labels.noise, labels.counts(self.train.y), risk
            )
        self.constant = rows.constant(measure)
        self.learn = None if train.lost_groups(measure) else Rescaled(learner, measure, train)

    def choose(self, tau: Floats) -> tuple[Blend, float]:
        if self.learn is None:
            return Blend(self.constant), 0.0
        return certify(self.learn, tau, self.train, self.held_out, self.bound, self.expected)
