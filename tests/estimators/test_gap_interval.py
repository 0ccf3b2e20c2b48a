"""`estimate_gap` against its method, worked one number at a time with scipy's distributions."""

import itertools
import linecache
import math
import warnings

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats.proportion import proportion_confint

from fairnoise import FairnoiseWarning, InputError
from fairnoise.estimators import estimate_gap
from fairnoise.simulator import CCNoise, MatrixNoise, MCNoise, WithinLabelNoise

THREE = MatrixNoise([[0.8, 0.15, 0.05], [0.1, 0.8, 0.1], [0.02, 0.08, 0.9]])
# [observed group, label, prediction]
COUNTS = np.array([[[170, 41], [60, 83]], [[52, 70], [23, 166]], [[90, 72], [77, 55]]])
EVENTS = {
    "demographic_parity": [[0, 1]],
    "equal_opportunity": [[1]],
    "false_positive_rate": [[0]],
    "equalized_odds": [[1], [0]],
}


def estimate(counts, noise, constraint="demographic_parity", **options):
    counts = np.asarray(counts)
    a, y, said = np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), axis=0).T
    return estimate_gap(said, a, noise, y, constraint, **options)


def exact(count, size, tail):
    return proportion_confint(count, size, 2 * tail, method="beta")


class Reference:
    """One event: its estimates (each group's mean, then its share) and their limits."""

    def __init__(self, counts, noise, labels):
        self.flips, self.k = not isinstance(noise, MCNoise), len(counts)
        self.inverse = np.linalg.inv(noise.flip.T if self.flips else noise.mixing)
        self.ones, self.rows = counts[:, labels, 1].sum(axis=1), counts[:, labels].sum(axis=(1, 2))
        self.totals = np.full(self.k, self.rows.sum()) if self.flips else counts.sum(axis=(1, 2))
        self.point = np.r_[self.ones / self.rows, self.rows / self.totals]
        self.means = (
            self.inverse @ (self.ones / self.totals) / (self.inverse @ self.point[self.k :])
        )

    def upper(self, a, b, tail):
        shares = exact(self.rows, self.totals, tail)
        if self.flips:  # Garwood's limits for a Poisson count
            ends = stats.chi2.ppf(tail, 2 * self.rows), stats.chi2.isf(tail, 2 * self.rows + 2)
            shares = np.array(ends) / 2 / self.totals
        limits = np.hstack([exact(self.ones, self.rows, tail), shares]).T

        def pivot(point, theta):
            q, m = np.split(point, 2)
            lost, mass = self.inverse @ (m * q), self.inverse @ m
            return (lost[a] / mass[a] - lost[b] / mass[b] - theta) * mass[a] * mass[b] / m[a] / m[b]

        def reach(theta):
            centre, rises = pivot(self.point, theta), []
            for index, ends in enumerate(limits):
                moved = [np.where(np.arange(2 * self.k) == index, end, self.point) for end in ends]
                rises.append(max(0, *(pivot(point, theta) - centre for point in moved)))
            return centre + math.hypot(*rises)

        return optimize.brentq(reach, self.means[a] - self.means[b], 1)


def test_without_noise_it_is_newcombes_square_and_add_on_exact_limits():
    found = estimate([[[19, 3]], [[5, 12]]], MCNoise(0, 0), confidence=0.9)
    (low0, high0), (low1, high1) = exact(3, 22, 0.05), exact(12, 17, 0.05)
    rate0, rate1 = 3 / 22, 12 / 17
    assert found.low == pytest.approx(rate1 - rate0 - math.hypot(rate1 - low1, high0 - rate0))
    assert found.high == pytest.approx(rate1 - rate0 + math.hypot(high1 - rate1, rate0 - low0))
    assert (found.n, found.groups, found.confidence, found.notes) == (39, (0, 1), 0.9, ())


@pytest.mark.parametrize("noise", [MCNoise(0.1, 0.2), CCNoise(0.2, 0.1)])
@pytest.mark.parametrize("constraint", list(EVENTS)[:3])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_one_signed_gap(noise, constraint, order):
    found = estimate(COUNTS[order], noise, constraint)
    event = Reference(COUNTS[order], noise, *EVENTS[constraint])
    gap, naive = event.means[1] - event.means[0], event.point[1] - event.point[0]
    assert (found.estimate, found.naive) == pytest.approx((gap, naive))
    assert list(found.gaps.values()) == pytest.approx([gap])
    assert list(found.scales.values()) == pytest.approx([naive / gap])
    expected = -event.upper(0, 1, 0.025), event.upper(1, 0, 0.025)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("noise", "constraint"),
    [
        (CCNoise(0.2, 0.1), "equalized_odds"),
        (THREE, "demographic_parity"),
        (THREE, "equalized_odds"),
    ],
)
def test_the_lower_limit_of_a_largest_gap_shares_its_risk_among_all_comparisons(noise, constraint):
    counts = COUNTS[: noise.n_groups]
    found = estimate(counts, noise, constraint)
    events = [Reference(counts, noise, labels) for labels in EVENTS[constraint]]
    tests = list(itertools.product(events, itertools.permutations(range(len(counts)), 2)))
    assert found.estimate == pytest.approx(max(np.ptp(event.means) for event in events))
    assert found.high == pytest.approx(max(event.upper(*pair, 0.025) for event, pair in tests))
    lowest = min(event.upper(*pair, 0.025 / len(tests)) for event, pair in tests)
    assert found.low == pytest.approx(-lowest)
    assert np.isnan(list(found.scales.values())).all() == (len(counts) == 3)


def test_a_largest_gap_has_no_negative_limit():
    found = estimate(np.full((3, 2, 2), 30), THREE)
    assert found.low == 0 < found.high


def test_noise_within_a_label_is_the_plain_correction_on_that_labels_rows():
    noise = MCNoise(0.1, 0.2)
    found = estimate(COUNTS[:2], WithinLabelNoise(noise), "equal_opportunity")
    plain = estimate(COUNTS[:2, 1:], noise)
    assert (found.estimate, found.low, found.high) == (plain.estimate, plain.low, plain.high)


def test_probabilities_get_the_limits_of_their_bayesian_bootstrap():
    rng = np.random.default_rng(0)
    said = rng.beta(2, 5, 40)
    # Group 0 is so large, and so constant, that it adds nothing to the width.
    found = estimate_gap(np.r_[said, [0.25] * 20_000], [1] * 40 + [0] * 20_000, MCNoise(0, 0))
    weights = rng.dirichlet(np.ones(41), 20_000)
    low, high = np.quantile(weights @ [*said, 0], 0.025), np.quantile(weights @ [*said, 1], 0.975)
    # The matched beta law misses a little of the skew that the row at 1 adds.
    assert (found.low + 0.25, found.high + 0.25) == pytest.approx((low, high), abs=0.006)


def test_groups_that_never_differ_within_get_exact_limits():
    found = estimate([[[12, 0]], [[0, 30]]], MCNoise(0, 0))
    assert (found.estimate, found.high, found.notes) == (1, 1, ())
    assert found.low == pytest.approx(1 - math.hypot(1 - 0.025 ** (1 / 12), 1 - 0.025 ** (1 / 30)))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("size", [1, 1000])
def test_an_impossible_gap_is_cut_and_named(sign, size):
    counts = size * np.array([[[9, 1]], [[1, 9]]])[::sign]
    with pytest.warns(FairnoiseWarning, match=rf"gap, {sign * 1.14}, is impossible") as caught:
        found = estimate(counts, MCNoise(0.1, 0.2))
    assert found.estimate == sign == (found.high if sign == 1 else found.low)
    assert "estimate_gap(" in linecache.getline(caught[0].filename, caught[0].lineno)
    assert caught[0].filename == __file__


def test_an_empty_cell_leaves_that_gap_undefined_and_says_why():
    counts = COUNTS[:2] * [[[1], [1]], [[1], [0]]]
    with pytest.warns(FairnoiseWarning, match="group 1 has nobody with y=1"):
        found = estimate(counts, MCNoise(0.1, 0.1), "equalized_odds")
    assert np.isnan([found.estimate, found.naive, found.gaps["y=1"], found.scales["y=1"]]).all()
    assert (len(found.notes), found.high) == (1, 1)
    assert math.isfinite(found.gaps["y=0"])


def test_a_group_that_the_correction_empties_is_named():
    with pytest.warns(FairnoiseWarning, match=r"group 1 has no rows left \(event: all\)"):
        found = estimate([[[46, 46]], [[4, 4]]], CCNoise(0.25, 0.1))
    assert (found.low, found.high) == (-1, 1)


def test_one_row_in_a_group_is_enough_for_an_estimate():
    found = estimate([[[1, 0]], [[2, 2]]], MCNoise(0, 0))
    assert (found.estimate, found.naive) == (0.5, 0.5)


def rejected(counts, noise, constraint="demographic_parity"):
    try:
        with warnings.catch_warnings(action="ignore", category=FairnoiseWarning):
            estimate(counts, noise, constraint)
    except InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("n", [301, 1000, 20_000])
@pytest.mark.parametrize(("group", "rate"), [(1, 0.1), (0, 0.25)])
@pytest.mark.parametrize(
    ("constraint", "tests"), [("demographic_parity", 2), ("equalized_odds", 6)]
)
def test_flip_rates_are_rejected_at_the_exact_binomial_limit(n, group, rate, constraint, tests):
    least = int(stats.binom.ppf(1e-4 / tests, n, rate))
    for count in (least - 1, least):
        counts = np.zeros((2, 2, 2), int)
        counts[group, 1, 0], counts[1 - group, 1, 0] = count, n - count
        counts[:, 0, 0] = n * (tests > 2)
        message = rejected(counts, CCNoise(0.25, 0.1), constraint)
        assert ("shares reject" in message) == (count < least)
        assert ("rows with y=1" in message) == (count < least and tests > 2)


def test_a_flip_matrix_is_rejected_where_no_single_share_is_out_of_range():
    """Group 1's share is possible beside many of group 2, but not beside so many of group 0."""
    noise = MatrixNoise([[0.6, 0.4, 0], [0, 1, 0], [0, 0, 1]])
    inverse, shares = np.linalg.inv(noise.flip.T), np.array([5, 3, 2])
    shortfall = (inverse @ shares / 10)[1] / np.ptp(inverse[1])
    enough = math.ceil(math.log(9 / 1e-4) / (2 * shortfall**2) / 10)
    assert "shares reject" in rejected((shares * enough)[:, None, None], noise)
    assert not rejected((shares * (enough - 1))[:, None, None], noise)


def test_a_flip_matrix_is_rejected_where_one_share_is_above_its_greatest_rate():
    noise = MatrixNoise(0.7 * np.eye(3) + 0.1)
    most = int(stats.binom.isf(1e-4 / 9, 1000, 0.8))
    for count in (most, most + 1):
        rest = (1000 - count) // 2
        counts = np.array([count, rest, 1000 - count - rest])[:, None, None]
        assert ("shares reject" in rejected(counts, noise)) == (count > most)
