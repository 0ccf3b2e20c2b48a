"""Distinct rows with their frequencies give the fit of the repeated rows."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from fairnoise import InputError
from fairnoise.learners import (
    FairClassifier,
    MatrixInverseClassifier,
    NoiseTolerantClassifier,
    PluginClassifier,
)
from fairnoise.learners.solvers.wide_logistic import design_for
from fairnoise.simulator import CCNoise, FinitePopulation, MatrixNoise, MCNoise, get_population

DISCRETE = get_population("discrete", base_rate=0.3, label_rate1=0.7, label_rate0=0.2)
RNG = np.random.default_rng
THREE = FinitePopulation.from_table(
    [[i, j] for i in range(4) for j in range(3)],
    RNG(0).dirichlet(np.ones(72)).reshape(12, 3, 2) * [[[1, 1 + i]] for i in range(12)],
)


def both_fits(model, population, n, noise):
    counted = population.sample_counts(n, noise, rng=1)
    rows = counted.repeated(RNG(2))
    assert len(counted.y) < len(rows.y) / 3
    return [
        clone(model).fit(data.X, data.y, sensitive_features=data.a_noisy, **extra)
        for data, extra in ((counted, {"frequency": counted.frequency}), (rows, {}))
    ]


@pytest.mark.parametrize("learner", [FairClassifier(), PluginClassifier()], ids=["fair", "plugin"])
@pytest.mark.parametrize("noise", [MCNoise(0.2, 0.1), CCNoise(0.2, 0.1)], ids=["mc", "flips"])
@pytest.mark.parametrize(
    "constraint", ["demographic_parity", "equal_opportunity", "equalized_odds", "error_rate"]
)
def test_counts_and_rows_give_the_same_classifier(learner, noise, constraint):
    model = NoiseTolerantClassifier(learner, noise, constraint=constraint, tau=0.02)
    counted, rows = both_fits(model, DISCRETE, 2400, noise)
    points = DISCRETE.support[0]
    assert counted.scales_ == pytest.approx(rows.scales_, abs=1e-12)
    assert counted.learner_.error_ == pytest.approx(rows.learner_.error_, abs=1e-9)
    assert counted.predict_proba(points) == pytest.approx(rows.predict_proba(points), abs=1e-6)


@pytest.mark.parametrize(
    "options", [{"tau": 0.02}, {"tau": 0.9, "contrast": "ratio"}], ids=["difference", "ratio"]
)
def test_three_groups_are_unmixed_alike(options):
    noise = MatrixNoise([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.0, 0.1, 0.9]])
    counted, rows = both_fits(NoiseTolerantClassifier(noise=noise, **options), THREE, 2400, noise)
    assert counted.learner_.error_ == pytest.approx(rows.learner_.error_, abs=1e-7)
    assert THREE.gap(counted) == pytest.approx(THREE.gap(rows), abs=1e-6)


def test_many_rows_agree_within_the_solvers_tolerance():
    """Beyond 2,400 rows, a sketch of them steers the solver's steps."""
    counted, rows = both_fits(FairClassifier(tau=0.05), DISCRETE, 100_000, None)
    assert DISCRETE.gap(counted) == pytest.approx(DISCRETE.gap(rows), abs=2e-4)
    assert DISCRETE.error(counted) == pytest.approx(DISCRETE.error(rows), abs=2e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_standardisation_and_ridge_are_those_of_scikit_learn_on_repeated_rows(form):
    X, y = RNG(0).normal(size=(8, 2)) * [1, 30], np.array([0, 1, 0, 1, 1, 0, 0, 1])
    times = np.array([1, 1, 2, 30, 1, 9, 1, 4])
    design = design_for(form(X), times.astype(float))
    solution = None
    for _ in range(5):
        solution = design.fit(np.float32(2 * y - 1), solution)
    rows = X.repeat(times, axis=0)
    peer = LogisticRegression(tol=1e-10).fit(stats.zscore(rows), y.repeat(times))
    assert design.original(solution)[0] == pytest.approx(peer.coef_[0] / rows.std(axis=0), rel=3e-3)


def test_counts_follow_the_corrupted_law():
    """α = P(A=0 | Ã=1), β = P(A=1 | Ã=0) and P(Ã=1) give each cell's mass by hand."""
    population = FinitePopulation.from_rows([[0], [1], [2]], [0, 1, 1], [0, 0, 1], [1, 3, 4])
    data = population.sample_counts(10**7, MCNoise(0.1, 0.2, 0.3), rng=0)
    by_group = np.array([[0.7 * 0.8, 0.3 * 0.1], [0.7 * 0.2, 0.3 * 0.9]])
    mass = np.array([[0.25], [0.75], [1]]) * by_group[[0, 0, 1]]
    expected = 10**7 * mass[data.X[:, 0].astype(int), data.a_noisy]
    assert stats.chisquare(data.frequency, expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("model", "extra", "message"),
    [
        (FairClassifier(LogisticRegression()), {}, "built-in models"),
        (PluginClassifier(LogisticRegression()), {}, "built-in models"),
        (MatrixInverseClassifier(noise=CCNoise(0.1, 0.1)), {}, "built-in models"),
        (FairClassifier(), {"sample_weight": [1] * 4}, "sample_weight"),
        (FairClassifier(), {"frequency": [1, 2, 0, 1]}, "whole numbers"),
        (FairClassifier(), {"frequency": [1, 2, 1.5, 1]}, "whole numbers"),
        (FairClassifier(), {"frequency": [1, 2]}, "lengths"),
        (NoiseTolerantClassifier(), {}, "known noise"),
        (NoiseTolerantClassifier(noise=MCNoise(0, 0), cv=2), {}, "cv"),
        (NoiseTolerantClassifier(noise=MCNoise(0, 0), confidence=0.9), {}, "confidence"),
        (
            NoiseTolerantClassifier(noise=MCNoise(0, 0)),
            {"sensitive_features": [0, 1, 1, np.nan]},
            "every row",
        ),
    ],
)
def test_a_frequency_that_cannot_be_honoured_is_refused(model, extra, message):
    given = {"sensitive_features": [0, 0, 1, 1], "frequency": [1, 2, 3, 4]} | extra
    with pytest.raises(InputError, match=message):
        model.fit([[0], [1], [2], [3]], [0, 1, 0, 1], **given)
