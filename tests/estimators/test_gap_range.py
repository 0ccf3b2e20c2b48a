"""The gap over a range of noise, and under noise that is only near the model."""

from fractions import Fraction as F

import numpy as np
import pytest

from fairnoise import FairnoiseWarning, InputError
from fairnoise.estimators import estimate_gap, gap_sensitivity, robust_gap_bound
from fairnoise.simulator import CCNoise, MatrixNoise, MCNoise

NONE = MCNoise(0, 0)


def rows(*rates):
    said = np.concatenate([np.arange(1000) < round(1000 * rate) for rate in rates])
    return said.astype(int), np.repeat(range(len(rates)), 1000)


def test_the_range_is_that_of_evenly_spaced_noise():
    data = rows(0.6, 0.5)
    found = gap_sensitivity(*data, MCNoise(0.05, 0.1), MCNoise(0.15, 0.35), confidence=0.9)
    steps = [(noise.alpha, noise.beta) for noise in found.noises]
    assert steps == pytest.approx(np.linspace((0.05, 0.1), (0.15, 0.35), 21))
    assert (found.least_gap, found.most_gap) == pytest.approx((-0.1 / 0.5, -0.1 / 0.85))
    least, most = (estimate_gap(*data, found.noises[end], confidence=0.9) for end in (0, -1))
    assert (found.low, found.high) == (most.low, least.high)
    assert found.tau is found.flips_at is found.certain_until is None


@pytest.mark.parametrize(
    ("tau", "rates"),
    [(0.1 / 0.925, (0.025, 0.05)), (0.1 / 0.675, (0.1, 0.225)), (0.1 / 0.25, (0.225, 0.525))],
    ids=["before the range", "inside it", "beyond it"],
)
def test_the_estimate_passes_tau_where_the_scale_is_the_naive_gap_over_tau(tau, rates):
    found = gap_sensitivity(*rows(0.6, 0.5), MCNoise(0.05, 0.1), MCNoise(0.15, 0.35), tau=tau)
    assert (found.flips_at.alpha, found.flips_at.beta) == pytest.approx(rates)


def test_the_search_reaches_all_but_pure_noise():
    found = gap_sensitivity(*rows(0.5, 0.501), NONE, NONE, tau=0.5)
    assert (found.flips_at.alpha, found.flips_at.beta) == pytest.approx((0.499, 0.499))


@pytest.mark.parametrize("rates", [(0.5, 0.56), (0.56, 0.5)])
def test_certainty_ends_where_the_interval_reaches_tau(rates):
    data = rows(*rates)
    found = gap_sensitivity(*data, CCNoise(0, 0), CCNoise(0.2, 0.1, groups=None), tau=0.14)
    there = estimate_gap(*data, found.certain_until)
    assert max(-there.low, there.high) == pytest.approx(0.14)
    assert found.certain_until.rho_plus == pytest.approx(2 * found.certain_until.rho_minus)
    assert abs(estimate_gap(*data, found.flips_at).estimate) == pytest.approx(0.14)


@pytest.mark.parametrize(
    ("rates", "tau"), [((0.5, 0.6), 0.05), ((0.5, 0.6), 0), ((0.5, 0.5), 0.01)]
)
def test_a_verdict_that_never_changes_has_no_turning_point(rates, tau):
    found = gap_sensitivity(*rows(*rates), NONE, MCNoise(0.1, 0.1), tau=tau)
    assert found.flips_at is found.certain_until is None


def test_three_equal_groups_shrink_by_the_share_that_is_not_redrawn():
    ends = [MatrixNoise(kept * np.eye(3) + (1 - kept) / 3) for kept in (0.9, 0.6)]
    found = gap_sensitivity(*rows(0.5, 0.51, 0.505), *ends, tau=0.5)
    assert (found.least_gap, found.most_gap) == pytest.approx((0.01 / 0.9, 0.01 / 0.6))
    assert found.flips_at.flip == pytest.approx(0.02 * np.eye(3) + 0.98 / 3)


def test_trouble_at_the_most_noise_is_reported():
    with pytest.warns(FairnoiseWarning, match="at the most noise: .* impossible"):
        gap_sensitivity(*rows(0.1, 0.9), NONE, MCNoise(0.102, 0.102))


@pytest.mark.parametrize(
    ("least", "most", "message"),
    [
        (NONE, CCNoise(0.1, 0.1), "two MCNoise"),
        (0.1, 0.2, "two MCNoise"),
        (NONE, MCNoise(0.1, 0.1, groups=(1, 0)), "same groups"),
        (MCNoise(0.2, 0), MCNoise(0.1, 0.3), "at least that in `least`"),
        (CCNoise(0, 0.7), CCNoise(0, 0.8), "shares reject"),
    ],
)
def test_ends_that_make_no_range_are_refused(least, most, message):
    with pytest.raises(InputError, match=message):
        gap_sensitivity(*rows(0.5, 0.6), least, most)


def test_asymmetric_noise_at_either_end_needs_the_groups_order():
    said, a = rows(0.5, 0.6)
    for ends in ((NONE, MCNoise(0.1, 0.2)), (MCNoise(0.1, 0), MCNoise(0.2, 0.2))):
        with pytest.raises(InputError, match="asymmetric"):
            gap_sensitivity(said, np.array(["f", "m"])[a], *ends)


def test_the_robust_bound_adds_both_distances_before_it_rescales():
    noise = MCNoise(F(1, 10), F(1, 5))
    assert robust_gap_bound(F(-1, 20), noise, (F(1, 100), F(3, 100))) == F(9, 70)
    assert robust_gap_bound(F(1, 20), noise, F(1, 50)) == F(9, 70)
    for wrong, tv in ((noise, [0.1]), (noise, [0.1] * 3), (noise, 1.5), (CCNoise(0, 0), 0.1)):
        with pytest.raises(InputError, match=r"tv must|noise must"):
            robust_gap_bound(0.1, wrong, tv)


def test_among_three_groups_the_search_ends_where_a_group_is_kept_by_chance_alone():
    """Only group 0 flips, by halves to each other one, and the search stops at 2/3 of it."""
    data = np.repeat([1, 0, 0, 0], [10, 990, 5000, 5000]), np.repeat(range(3), [1000, 5000, 5000])
    most = MatrixNoise([[0.8, 0.1, 0.1], [0, 1, 0], [0, 0, 1]])

    def gap(rate):
        moved = rate / 2 / (1 - rate)
        return 0.01 + 10 * moved / (5000 - 1000 * moved)

    inside, beyond = (
        gap_sensitivity(*data, MatrixNoise(np.eye(3)), most, tau=gap(rate)).flips_at
        for rate in (0.66, 0.67)
    )
    assert (inside.flip[0, 0], beyond) == (pytest.approx(0.34), None)
