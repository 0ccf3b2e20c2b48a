"""A classifier whose clean population gap is within τ at a stated confidence.

A path of classifiers is fixed from the training rows, and tested in order on held-out rows until
one fails. A wrong result needs the path's first unfair classifier to pass its own test, so the
whole search has the risk of one test. docs/guarantee.md has the argument in full.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise.estimators.gaps.held_out import HeldOutBound
from fairnoise.learners.blend import Blend, gapless_rate
from fairnoise.simulator.populations.predictors import positive_rate

from .rescaling import NoisyRows

KNOTS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)  # multiples of τ at which the learner is fitted
STEPS = 8  # mixtures from one knot to the next
CAUTION = 0.5  # the first classifier leaves this share of the bound's width for bad luck


def certify(
    learn: Callable[[Floats], Any],
    tau: Floats,
    train: NoisyRows,
    held_out: NoisyRows,
    bound: HeldOutBound,
    expected: HeldOutBound,
) -> tuple[Blend, float]:
    """The last classifier on the path that passes, and its bound.

    `expected` is `bound` as the training rows alone foresee it; it only chooses where to start.
    """
    constant = gapless_rate(bound.constraint, train.y, train.weights)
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

    width = expected(seen[0], train.a, train.y)

    def expected_error(place: int) -> float:
        predicted = rate(seen, place)
        weight = kept(expected(predicted, train.a, train.y) + CAUTION * width)
        return weight * error(predicted) + (1 - weight) * error(constant)

    # The path runs from the constant straight to this classifier, and on along the knots.
    place = min(range(len(path)), key=expected_error)
    bounds = bound(rate(unseen, place), held_out.a, held_out.y)
    weight = kept(bounds)
    while weight == 1 and place + 1 < len(path):
        following = bound(rate(unseen, place + 1), held_out.a, held_out.y)
        if kept(following) < 1:
            break
        place, bounds = place + 1, following
    knot, share = path[place]
    blend = Blend(constant, models[knot : knot + 2], [weight * (1 - share), weight * share])
    return blend, float(weight * bounds.max())
