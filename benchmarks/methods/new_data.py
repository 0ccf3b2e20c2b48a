"""The methods that hold the gap on new data: by a test on held-out rows, or by cross-fitting."""

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from fairnoise import learners
from fairnoise.simulator import KnownNoise

from .training import Training, as_learner


def held_out(training: Training, noise: KnownNoise | str, **given: object) -> BaseEstimator:
    """The reduction with the row's `confidence` and `folds`, of which one may be unset."""
    row = training.row
    model = learners.NoiseTolerantClassifier(
        as_learner(row["learner"]), noise, confidence=row["confidence"], cv=row["folds"]
    )
    return training.noisy(model, **given)


def _true_groups(training: Training) -> NDArray[np.object_]:
    """The true groups of a random share of the rows, and None elsewhere."""
    row, groups = training.row, np.array(training.sample.a, dtype=object)
    order = row.data_rng("validated").permutation(len(groups))
    groups[order[round(row["validated_share"] * len(groups)) :]] = None
    return groups


def with_validated_rows(training: Training) -> BaseEstimator:
    return held_out(training, "validated", a_true=_true_groups(training))
