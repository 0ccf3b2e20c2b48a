"""A bound on the clean gap for noise that is only near the mutual-contamination model."""

from fairnoise._core.checks import check_instance, check_number, check_rate
from fairnoise._core.errors import InputError
from fairnoise.simulator import MCNoise


def robust_gap_bound(noisy_gap: float, noise: MCNoise, tv: float | tuple[float, float]) -> float:
    """The largest clean |gap| if each observed group is within `tv` of the MC model.

    `tv` is a total-variation distance between laws of (X, Y): one for both groups, or one for
    group 0 and one for group 1. It moves the mean of a loss in [0, 1] by at most itself, so the
    bound is (|noisy gap| + tv₀ + tv₁) / s. For a gap within a label, give that label's noise and
    distances. Fractions stay exact.

    >>> round(robust_gap_bound(0.05, MCNoise(0.1, 0.2), tv=0.01), 6)
    0.1
    """
    check_instance("noise", noise, MCNoise, "an MCNoise (flip rates have to_mc)")
    distances = tv if isinstance(tv, tuple | list) else (tv, tv)
    if len(distances) != 2:
        raise InputError(f"tv must be one distance, or one for each of two groups; got {tv!r}")
    slack = sum(check_rate("tv", distance) for distance in distances)
    return (abs(check_number("noisy_gap", noisy_gap)) + slack) / noise.scale
