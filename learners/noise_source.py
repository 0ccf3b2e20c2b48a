"""From what a user gives as `noise` to a noise model, or to a lower bound on its scales."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from fairnoise import estimators
from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.features import encoded
from fairnoise._core.seeds import seeded
from fairnoise.simulator import (
    CCNoise,
    Constraint,
    KnownNoise,
    MatrixNoise,
    MCNoise,
    WithinLabelNoise,
    cell_totals,
    check_plausible,
    count_groups,
    encode_groups,
    load_noise,
    take_rows,
)

from .rescaling import NoisyRows


def _many(a_noisy: Any) -> bool:
    return count_groups(a_noisy) > 2


def resolve(noise: Any, a_noisy: Any) -> Any:
    """A noise model, read from its file if need be, or else an unfitted estimator."""
    if isinstance(noise, str) and noise == "auto" and _many(a_noisy):
        return estimators.MatrixEstimator()
    if isinstance(noise, os.PathLike) or (isinstance(noise, str) and noise.endswith(".json")):
        return load_noise(noise)
    return noise if isinstance(noise, KnownNoise) else estimators.as_estimator(noise)


def estimate(
    estimator: Any, X: Any, y: Any, a_noisy: Any, a_true: Any, constraint: Constraint, seed: int
) -> KnownNoise:
    """The noise over all rows, or else within each label on that label's own rows."""
    if getattr(estimator, "model", None) is None:
        X = encoded(X)

    def fit(rows: Any, with_label: bool) -> Any:
        extra = {"y": y} if with_label else {}
        if a_true is not None:
            extra["a_true"] = np.asarray(a_true, dtype=object)[rows]
        model = seeded(estimator, seed)
        return model.fit(take_rows(X, rows), np.asarray(a_noisy)[rows], **extra).noise_

    if _many(a_noisy) or constraint.labels == (None,):
        noise: KnownNoise = fit(slice(None), with_label=True)
        return noise
    within = {}
    for label, rows in zip(constraint.labels, constraint.rows(y), strict=True):
        found = fit(rows, with_label=False)
        if not isinstance(found, MCNoise):
            raise InputError(f"within a label the estimator must give an MCNoise; got {found!r}")
        within[label] = replace(found, noisy_rate=None)
    return WithinLabelNoise(within.get(1), within.get(0))


def least_scales(rows: NoisyRows, constraint: Constraint, risk: float, seed: int) -> Floats:
    """Each event's scale from below, without irreducibility; all hold but for `risk`."""
    X = encoded(rows.X)
    return np.array(
        [
            estimators.scale_lower_bound(
                take_rows(X, event),
                rows.a[event],
                confidence=1 - risk / len(constraint.labels),
                y=rows.y if event.all() else None,
                random_state=seed,
            )
            if event.any()
            else 0.0
            for event in constraint.rows(rows.y)
        ]
    )


def with_scales(constraint: Constraint, scales: Floats) -> KnownNoise:
    """Symmetric noise that has these scales in the constraint's events, or all but 0."""
    noises = {
        label: MCNoise(rate, rate)
        for label, rate in zip(constraint.labels, (1 - scales.clip(1e-3)) / 2, strict=True)
    }
    return noises.get(None) or WithinLabelNoise(noises.get(1), noises.get(0))


def as_flips(noise: Any, a_noisy: Any) -> tuple[CCNoise | MatrixNoise, Ints, tuple[Hashable, ...]]:
    """Known noise as flips, with the rows' codes and the groups' labels."""
    noise = None if noise is None else resolve(noise, a_noisy)
    if not isinstance(noise, MCNoise | CCNoise | MatrixNoise):
        raise InputError(f"noise must be a known MCNoise, CCNoise or MatrixNoise; got {noise!r}")
    codes, groups = encode_groups(a_noisy, noise)
    if isinstance(noise, MCNoise):
        noise = replace(noise, noisy_rate=float(codes.mean())).to_ccn()
    check_plausible(noise, cell_totals(None, codes, 0 * codes, len(groups)), (None,))
    return noise, codes, groups
