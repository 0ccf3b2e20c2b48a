"""From what a user gives as `noise` to a noise model, or to a lower bound on its scales."""

import os
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from fairnoise import estimators
from fairnoise._core.checks import Floats, Ints, check_instance
from fairnoise._core.features import encoded, take_rows
from fairnoise._core.seeds import seeded
from fairnoise.estimators.noise.registry import as_estimator
from fairnoise.simulator import (
    KnownNoise,
    MCNoise,
    WithinLabelNoise,
    load_noise,
)
from fairnoise.simulator.groups import count_groups
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.known import Flips, check_known, is_known

from .rescaling import NoisyRows


def _many(a_noisy: Any) -> bool:
    return count_groups(a_noisy) > 2


def resolve(noise: Any, a_noisy: Any) -> Any:
    """A noise model, read from its file if need be, or else an unfitted estimator."""
    if isinstance(noise, str) and noise == "auto" and _many(a_noisy):
        return estimators.MatrixEstimator()
    if isinstance(noise, os.PathLike) or (isinstance(noise, str) and noise.endswith(".json")):
        return load_noise(noise)
    return noise if is_known(noise) else as_estimator(noise)


def estimate(
    estimator: Any, X: Any, y: Any, a_noisy: Any, a_true: Any, constraint: Measure, seed: int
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
        part = check_instance("the noise estimated within a label", found, MCNoise, "an MCNoise")
        within[label] = replace(part, noisy_rate=None)
    return WithinLabelNoise(within.get(1), within.get(0))


def least_scales(rows: NoisyRows, constraint: Measure, risk: float, seed: int) -> Floats:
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


def with_scales(constraint: Measure, scales: Floats) -> KnownNoise:
    """Symmetric noise that has these scales in the constraint's events, or all but 0."""
    noises = {
        label: MCNoise(rate, rate)
        for label, rate in zip(constraint.labels, (1 - scales.clip(1e-3)) / 2, strict=True)
    }
    return noises.get(None) or WithinLabelNoise(noises.get(1), noises.get(0))


def as_flips(noise: Any, a_noisy: Any) -> tuple[Flips, Ints, tuple[Hashable, ...]]:
    """Known noise as flips, with the rows' codes and the groups' labels."""
    known = check_known(None if noise is None else resolve(noise, a_noisy))
    codes, groups = known.encode(a_noisy)
    flips = known.flips_seen(np.bincount(codes) / len(codes))
    flips.check_plausible(cell_totals(None, codes, 0 * codes, len(groups)), (None,))
    return flips, codes, groups
