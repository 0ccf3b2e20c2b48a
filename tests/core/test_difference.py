"""The exact test of two binomial rates, and the near-normal tail bound, against enumeration."""

import numpy as np
import pytest
from scipy import stats

from fairnoise._core.stats.difference import difference_is_below, difference_upper_limit
from fairnoise._core.stats.tails import bernstein_deviation, near_normal_deviation


@pytest.mark.parametrize(
    ("sizes", "limit", "risk"),
    [((12, 30), 0.3, 0.05), ((40, 40), 0.1, 0.2), ((3, 60), 0.5, 0.1), ((25, 20), -0.3, 0.05)],
)
def test_the_level_holds_at_every_pair_of_rates_and_is_nearly_used(sizes, limit, risk):
    counts = [np.arange(n + 1) for n in sizes]
    passes = np.array(
        [
            [
                difference_is_below(np.array([x0, x1]), np.array(sizes), limit, risk)
                for x1 in counts[1]
            ]
            for x0 in counts[0]
        ]
    )
    chances = [
        stats.binom.pmf(counts[0], sizes[0], p0) @ passes @ stats.binom.pmf(counts[1], sizes[1], p1)
        for p0 in np.linspace(0, 1, 201)
        for p1 in (p0 + limit, p0 + limit + 0.1)
        if 0 <= p1 <= 1
    ]
    assert risk / 2 < max(chances) <= risk


@pytest.mark.parametrize("rate", [0.5, 0.1])
def test_at_large_counts_the_limit_is_near_the_normal_one(rate):
    sizes = np.array([4000, 7000])
    ones = (rate * sizes).astype(int)
    error = np.sqrt(rate * (1 - rate) * (1 / sizes).sum())
    limit = difference_upper_limit(ones, sizes, 0.05)
    assert 1.645 < limit / error < 1.645 * 1.15
    assert difference_is_below(ones, sizes, limit, 0.05)
    assert not difference_is_below(ones, sizes, 0.98 * limit, 0.05)


def test_an_empty_group_allows_any_difference():
    ones, sizes = np.array([0, 3]), np.array([0, 9])
    assert difference_upper_limit(ones, sizes, 0.05) == 1
    assert not difference_is_below(ones, sizes, 0.99, 0.05)
    assert difference_is_below(ones, sizes, 1, 0.05)


@pytest.mark.parametrize("n", [30, 2000, 100_000])
@pytest.mark.parametrize("most", [0.25, 0.09])
def test_the_near_normal_deviation_holds_for_every_smaller_variance(n, most):
    deviation = near_normal_deviation(0.05, most / n, 1 / n)
    rates = np.linspace(0.001, 0.999, 999)
    rates = rates[rates * (1 - rates) <= most + 1e-12]
    assert stats.binom.cdf(np.floor(n * (rates - deviation)), n, rates).max() <= 0.05
    assert deviation <= bernstein_deviation(0.05, most / n, 1 / n)
    if n == 100_000:
        left = 0.05 - 0.56 / n / (0.975 * np.sqrt(most / n))
        assert deviation == pytest.approx(stats.norm.isf(left) * np.sqrt(most / n))
