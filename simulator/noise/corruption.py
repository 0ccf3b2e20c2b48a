"""Noise applied to the groups of given rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Seed, as_rng
from fairnoise.simulator.groups import label_array

from .channel import draw_categories
from .known import KnownNoise, check_known


def corrupt(a: Any, noise: KnownNoise, rng: Seed) -> NDArray[Any]:
    """Add noise to the groups of given rows.

    Parameters
    ----------
    a : array_like of shape (rows,)
        The true groups.
    noise : MCNoise, CCNoise or MatrixNoise
        The noise. An `MCNoise` is turned into the flip rates that produce it at these rows' group
        shares. That fixes its `noisy_rate`, so leave that out.
    rng : int or numpy.random.Generator
        The seed or the source of randomness.

    Returns
    -------
    ndarray of shape (rows,)
        The observed groups, with the same labels.

    Examples
    --------
    >>> from fairnoise.simulator import CCNoise, corrupt
    >>> noisy = corrupt([0, 1] * 5000, CCNoise(rho_plus=0.2, rho_minus=0.0), rng=0)
    >>> round(float(noisy.mean()), 1)
    0.4
    """
    codes, labels = check_known(noise).encode(a, name="a", allow_empty=True)
    flip = noise.flips_on(np.bincount(codes, minlength=len(labels)) / len(codes)).flip
    return label_array(labels)[draw_categories(flip[codes], as_rng(rng))]
