"""A bound on the clean gap for noise that is only near the mutual-contamination model."""

from fairnoise._core.checks import check_instance, check_number, check_rate
from fairnoise._core.errors import InputError
from fairnoise.simulator import MCNoise


def robust_gap_bound(noisy_gap: float, noise: MCNoise, tv: float | tuple[float, float]) -> float:
    """Bound the clean gap when the noise only approximately follows mutual contamination.

    A total-variation distance moves the mean of a loss in [0, 1] by at most itself, so the bound is
    `(abs(noisy_gap) + tv0 + tv1) / noise.scale`. Fractions stay exact.

    Parameters
    ----------
    noisy_gap : float
        The gap between the observed groups.
    noise : MCNoise
        The assumed noise. For a gap within a label, give that label's noise and distances.
    tv : float or (float, float)
        The most that an observed group's distribution of (X, Y) may differ from the model's, in
        total variation: one number for both groups, or one for group 0 and one for group 1.

    Returns
    -------
    float
        An upper bound on the absolute clean gap.

    Examples
    --------
    >>> from fairnoise.estimators import robust_gap_bound
    >>> from fairnoise.simulator import MCNoise
    >>> round(robust_gap_bound(0.05, MCNoise(0.1, 0.2), tv=0.01), 6)
    0.1
    """
    check_instance("noise", noise, MCNoise, "an MCNoise (convert flip rates with to_mc)")
    distances = tv if isinstance(tv, tuple | list) else (tv, tv)
    if len(distances) != 2:
        raise InputError(f"tv must be one distance, or one for each of two groups; got {tv!r}")
    slack = sum(check_rate("tv", distance) for distance in distances)
    return (abs(check_number("noisy_gap", noisy_gap)) + slack) / noise.scale
