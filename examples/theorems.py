"""Two statements about precision: `fairnoise check` proves the first and refutes the second."""

from fairnoise.theory_checks import at_most, theorem


def precision_gap(groups):
    zero, one = (cells.tp / (cells.tp + cells.fp) for cells in groups)
    return abs(one - zero)


@theorem(groups=2)
def noise_never_widens_it(case):
    """Noise never widens the gap in precision."""
    return at_most(precision_gap(case.noisy), precision_gap(case.clean))


@theorem(groups=2)
def noise_shrinks_it_by_the_scale(case):
    """Noise shrinks the gap in precision by at least the factor 1 − α − β."""
    return at_most(precision_gap(case.noisy), case.scale * precision_gap(case.clean))
