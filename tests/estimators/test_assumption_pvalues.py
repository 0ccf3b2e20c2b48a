"""The p-values of `mc_assumption_test`, against enumeration and on flips of a known cause."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from fairnoise import InputError
from fairnoise.estimators import mc_assumption_test
from fairnoise.estimators.gaps import assumption


@pytest.mark.parametrize(
    "tables",
    [
        [[[30, 3], [11, 5]], [[2, 6], [4, 5]]],
        [[[9, 1], [5, 1]], [[9, 11], [4, 21]]],
        [[[40, 4], [3, 2]], [[8, 9], [9, 14]]],
    ],
)
def test_the_labels_pvalue_is_the_exact_one_of_pearsons_statistic(tables):
    """`tables` is [true group, label, observed group]. Given margins, each is hypergeometric."""
    tables, laws, seen = np.array(tables), [], 0
    for table in tables:
        n, labels, ones = table.sum(), table[1].sum(), table[:, 1].sum()
        counts = np.arange(ones + 1)
        pearson = (
            n * (n * counts - labels * ones) ** 2 / (labels * (n - labels) * ones * (n - ones))
        )
        laws.append(zip(pearson, stats.hypergeom.pmf(counts, n, labels, ones), strict=True))
        seen += pearson[table[1, 1]]
    exact = sum(p * q for (s, p), (t, q) in itertools.product(*laws) if s + t >= seen - 1e-9)
    true, y, observed = np.repeat(list(np.ndindex(2, 2, 2)), tables.ravel(), axis=0).T
    found = mc_assumption_test(None, observed, true, y=y, permutations=19_999, random_state=0)
    assert found.pvalue == pytest.approx(exact, abs=4 * math.sqrt(exact * (1 - exact) / 20_000))
    assert (found.label_pvalue, found.feature_pvalue) == (found.pvalue, None)
    assert (found.n, found.flipped) == (tables.sum(), tables[0, :, 1].sum() + tables[1, :, 0].sum())


def run(cause, columns=3, n=600, seed=0, **options):
    rng = np.random.default_rng(seed)
    true, y = rng.integers(2, size=(2, n))
    X = rng.normal(size=(n, columns))
    X[:, -1] += 3 * y + true
    observed = true ^ (rng.random(n) < np.where(cause(X, y), 0.4, 0.05))
    options = {"y": y, "permutations": 199, "random_state": 0} | options
    return mc_assumption_test(X, observed, true, **options)


@pytest.mark.parametrize(
    ("cause", "columns"),
    [
        (lambda X, y: X[:, 0] > 0, 3),
        (lambda X, y: abs(X[:, 0]) > 0.7, 3),
        (lambda X, y: X[:, 0] * X[:, 1] > 0, 3),
        (lambda X, y: X[:, 0] > 0, 40),
    ],
    ids=["a trend", "a bend", "an interaction", "one column of many"],
)
def test_flips_that_follow_the_features_are_found_at_twice_the_least_pvalue(cause, columns):
    found = run(cause, columns)
    assert found.feature_pvalue <= 4 / 200
    assert found.pvalue == 2 * found.feature_pvalue
    assert "rejected at 5%: flips depend on the features (" in str(found)


def test_flips_that_follow_the_label_are_not_blamed_on_a_feature_that_follows_it_too():
    found = run(lambda X, y: y == 1)
    assert (found.label_pvalue, found.pvalue) == (1 / 200, 2 / 200)
    assert "rejected at 5%: flips depend on the label (p = 0.01; 600 rows" in str(found)
    assert run(lambda X, y: y == 1, y=None).pvalue <= 4 / 200


def test_under_the_assumption_the_features_pvalue_is_uniform():
    found = [run(lambda X, y: True, n=60, seed=seed, permutations=99) for seed in range(40)]
    assert stats.kstest([test.feature_pvalue for test in found], "uniform").pvalue > 0.001
    for test in found:
        assert test.pvalue == min(1, 2 * test.label_pvalue, 2 * test.feature_pvalue)


def test_the_verdict_turns_at_the_level_and_blames_only_a_part_that_passes_it():
    found = replace(run(lambda X, y: True, n=60), label_pvalue=0.025, feature_pvalue=0.03)
    assert "rejected at 5%: flips depend on the label (" in str(replace(found, pvalue=0.05))
    assert "tenable: no sign that flips depend on the label or the features" in str(
        replace(found, pvalue=0.051)
    )
    assert not replace(found, pvalue=0.051).tenable(0.1)
    with pytest.raises(InputError, match="level"):
        found.tenable(0)


@pytest.mark.parametrize("cells", [1, 100])
def test_shuffling_in_batches_changes_nothing(cells, monkeypatch):
    def tests():
        return [run(lambda X, y: True, n=40, seed=seed, permutations=99) for seed in range(4)]

    whole = tests()
    monkeypatch.setattr(assumption, "CELLS_AT_ONCE", cells)
    assert tests() == whole


@pytest.mark.parametrize("columns", [1, 3, 8, 9, 11])
@pytest.mark.parametrize("seed", range(3))
def test_the_features_pvalue_is_that_of_all_arrangements_within_the_strata(columns, seed):
    true, observed = np.repeat([0, 1], [8, 6]), np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
    X = np.random.default_rng(seed).normal(size=(14, columns))
    ranks = leading = stats.zscore(stats.rankdata(X, axis=0))
    if columns > 8:
        leading = ranks @ np.linalg.svd(ranks)[2][:8].T
    products = [one * other for one, other in itertools.combinations(leading.T, 2)]
    statistics = []
    for basis in (ranks, np.column_stack([ranks**2, *products])):
        scores = []
        for group, ones in ((0, 3), (1, 4)):
            values = stats.zscore(basis[true == group])
            n = len(values)
            sums = np.array([sum(rows) for rows in itertools.combinations(values, ones)])
            scores.append(sums**2 * n / (ones * (n - ones)))
        # The data are the first arrangement of true group 0, and the last of group 1.
        total = (scores[0][:, None] + scores[1][::-1]).reshape(-1, basis.shape[1]).round(8)
        statistics += [total.sum(axis=1).round(6), total.max(axis=1).round(6)]
    least = np.min([(values >= values[:, None]).mean(axis=1) for values in statistics], axis=0)
    found = mc_assumption_test(X, observed, true, permutations=7999, random_state=0)
    # Each statistic's tail is itself estimated, by up to this many standard errors.
    slack = 3 * math.sqrt(least[0] * (1 - least[0]) / 8000)
    low, high = (np.mean(least <= least[0] + sign * slack) for sign in (-1, 1))
    error = 3 * math.sqrt(0.25 / 8000)
    assert low - error < found.pvalue < high + error


def test_rows_without_a_true_group_are_left_out():
    true, y = [0, 1, None, None], [0, 1, 0, 1]
    found = mc_assumption_test(None, [0, 0, 1, 1], true, y=y, random_state=0)
    assert (found.n, found.flipped, found.pvalue) == (2, 1, 1)
    with pytest.raises(InputError, match="a_true has 1"):
        mc_assumption_test(None, [0, 0, 1, 1], [0, None, None, None], y=y)
    with pytest.raises(InputError, match="X, y or both"):
        mc_assumption_test(None, [0, 0, 1, 1], true)
    with pytest.raises(InputError, match="at least 99"):
        mc_assumption_test(None, [0, 0, 1, 1], true, y=y, permutations=98)
