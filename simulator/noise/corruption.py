"""Noise applied to the groups of given rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Seed, as_rng
from fairnoise.simulator.groups import label_array

from .channel import draw_categories
from .known import KnownNoise, check_known


def corrupt(a: Any, noise: KnownNoise, rng: Seed) -> NDArray[Any]:
    """Flip the groups of given rows.

    MC noise is turned into the flips that give it at these rows' base rate, so it cannot carry
    a `noisy_rate` of its own.
    """
    codes, labels = check_known(noise).encode(a, name="a", allow_empty=True)
    flip = noise.flips_on(np.bincount(codes, minlength=len(labels)) / len(codes)).flip
    return label_array(labels)[draw_categories(flip[codes], as_rng(rng))]
