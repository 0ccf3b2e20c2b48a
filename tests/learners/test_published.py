"""The later papers' own formulations, against their definitions and their authors' programs."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from fairnoise import InputError
from fairnoise.benchmarks import Study, run_study
from fairnoise.benchmarks.kinds import _learning
from fairnoise.learners import RobustClassifier
from fairnoise.learners.published.awasthi import AwasthiClassifier
from fairnoise.learners.published.celis import CelisClassifier
from fairnoise.learners.published.mozannar import MozannarClassifier
from fairnoise.learners.published.wang_dro import WangDroClassifier
from fairnoise.learners.published.wang_soft import WangSoftClassifier
from fairnoise.simulator import CCNoise, MatrixNoise, corrupt, get_population, load_dataset
from fairnoise.simulator.data.files import fetch
from fairnoise.simulator.measures.registry import get_constraint

NOISE = CCNoise(0.1, 0.3)
DATA = get_population("discrete").sample(8000, NOISE, rng=0)


def fit(model, data=DATA):
    return model.fit(data.X, data.y, sensitive_features=data.a_noisy)


def rows(kind="generalization", replicates=2, **grid):
    grid = {"rho_plus": 0.15, "rho_minus": 0.15, "constraint": "equalized_odds"} | grid
    table = run_study(Study(kind, grid, replicates=replicates), workers=0, progress=False).table
    assert (table["status"] == "ok").all(), table["reason"].unique()
    return table


@pytest.mark.parametrize(
    ("method", "gap", "error"), [("awasthi", 0.050, 0.251), ("mozannar", 0.024, 0.249)]
)
def test_the_post_processors_reach_the_figures_of_the_authors_settings(method, gap, error):
    # The reference figures are means of 8 other samples.
    table = rows(replicates=40, population="discrete", n=8000, tau=0.1, method=method)
    for output, reference in (("absolute_gap", gap), ("population_error", error)):
        allowed = 3 * table[output].std() * np.sqrt(1 / 40 + 1 / 8)
        assert table[output].mean() == pytest.approx(reference, abs=allowed)


def test_awasthi_is_scored_with_the_true_group():
    population, noise = get_population("discrete"), CCNoise(0.15, 0.15)
    model = fit(AwasthiClassifier())
    said = model.predict_proba(DATA.X, sensitive_features=DATA.a)[:, 1]
    assert np.array_equal(_learning.rate_on(model, DATA), said)
    assert np.array_equal(_learning.noise_read(model, population, noise).flip, np.eye(2))
    grid = {"population": "discrete", "n": 8000, "tau": 0.0, "method": ["awasthi", "post_process"]}
    gaps = rows(replicates=20, **grid).groupby("method")["absolute_gap"].mean()
    assert gaps["awasthi"] < gaps["post_process"] - 0.01
    rows("holdout", population="anes96", method="awasthi")


def test_mozannar_holds_each_step_to_its_own_tolerance():
    model = fit(MozannarClassifier(noise=NOISE, random_state=0))
    assert model.first_.gap_ == pytest.approx(0.001, abs=1e-6)


@pytest.mark.parametrize("method", ["awasthi", "mozannar", "celis", "wang_dro", "wang_soft"])
def test_a_study_refuses_a_constraint_that_a_method_was_not_made_for(method):
    with pytest.raises(InputError, match=f"{method} is defined for"):
        rows(method=method, constraint="error_rate")


def unmixed(model, event):
    """Celis et al.'s u and w, from their definitions."""
    said, seen = model.predict_proba(DATA.X)[event, 1], np.eye(2)[DATA.a_noisy[event]]
    return (np.linalg.solve(NOISE.flip.T, v @ seen / len(seen)) for v in (said, 1 + 0 * said))


@pytest.mark.parametrize("constraint", ["demographic_parity", "false_positive_rate"])
def test_celis_meets_its_ratio_and_its_floor(constraint):
    event = DATA.y <= (constraint == "demographic_parity")
    free, floored = (
        fit(CelisClassifier(noise=NOISE, constraint=constraint, floor=floor)) for floor in (0, 0.3)
    )
    u, w = unmixed(free, event)
    assert min(u / w) / max(u / w) == pytest.approx(0.9 - 0.01)
    u, w = unmixed(floored, event)
    assert min(u / w) / max(u / w) >= 0.89 - 1e-9
    assert min(u) == pytest.approx(0.3 - 0.01 / 0.6)
    with pytest.raises(InputError, match="no classifier reaches floor"):
        fit(CelisClassifier(noise=NOISE, constraint=constraint, floor=0.6))


def celis_on_compas(noise, splits=50):
    """On the authors' design, each split's test accuracy and ratio, and its training ratio."""
    table = pd.read_csv(fetch("compas-scores-two-years.csv", None))
    table = table[table["days_b_screening_arrest"].between(-30, 30)]
    table = table[table["race"].isin(["African-American", "Caucasian"])]
    coarse = table[["sex", "age_cat", "c_charge_degree"]].assign(
        priors=pd.cut(table["priors_count"], [-1, 0, 3, 99])
    )
    X, y = pd.get_dummies(coarse).to_numpy(float), table["two_year_recid"].to_numpy()
    a, found = (table["race"] == "Caucasian").to_numpy(int), []
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        train = rng.permutation(len(y)) < 0.7 * len(y)
        model = CelisClassifier(noise=noise)
        model.fit(X[train], y[train], sensitive_features=corrupt(a[train], noise, rng))
        said = model.predict_proba(X)[:, 1]
        rates = [[said[part & (a == group)].mean() for group in (0, 1)] for part in (~train, train)]
        found.append((1 - np.abs(said - y)[~train].mean(), *(min(r) / max(r) for r in rates)))
    return pd.DataFrame(found, columns=["accuracy", "ratio", "training_ratio"])


def test_celis_on_compas_has_the_authors_ratio_and_more_accuracy(real_data):
    assert NOISE.flip == pytest.approx(np.array([[0.7, 0.3], [0.1, 0.9]]))  # their η₀ and η₁
    found = celis_on_compas(NOISE)

    def z(column, mean, sd):
        """Standard errors above a mean of ten other splits, which has this standard deviation."""
        return (found[column].mean() - mean) / np.hypot(found[column].sem(), sd / np.sqrt(10))

    assert abs(z("ratio", 0.884, 0.075)) < 3
    assert z("accuracy", 0.530, 0.022) > 3


def test_celis_on_compas_misses_the_true_training_ratio_only_under_noise(real_data):
    clean, noisy = (
        celis_on_compas(noise, 20)["training_ratio"] for noise in (CCNoise(0, 0), NOISE)
    )
    assert clean.to_numpy() == pytest.approx(0.89)
    assert noisy.mean() < 0.89 - 3 * noisy.sem()


def least_ratio(top, bottom, equal, totals, upper, limits):
    """The least top·x / bottom·x over x ≥ 0 in a polytope, by Charnes and Cooper's program."""
    return linprog(
        np.append(top, 0),
        A_ub=np.column_stack([upper, -limits]),
        b_ub=0 * limits,
        A_eq=np.vstack([np.column_stack([equal, -totals]), np.append(bottom, 0)]),
        b_eq=np.append(0 * totals, 1),
    ).fun


@pytest.mark.parametrize("kind", [WangDroClassifier, WangSoftClassifier])
@pytest.mark.parametrize("seed", range(4))
def test_wangs_worst_case_is_that_of_a_linear_program(kind, seed):
    rng, flip = np.random.default_rng(seed), 0.85 * np.eye(3) + 0.05
    seen, y = rng.choice(3, 600, p=[0.4, 0.35, 0.25]), rng.integers(2, size=600)
    said = (rng.random(600) < rng.uniform(0.1, 0.95, (3, 2))[seen, y]) * 1
    model = kind(noise=MatrixNoise(flip))
    problem = model._problem(y, seen, get_constraint("equalized_odds"), None, None)
    counts = np.bincount(4 * seen + 2 * y + said, minlength=12).reshape(3, 4)
    sizes, expected = counts.sum(axis=1), []
    seats = np.linalg.solve(flip.T, sizes)[:, None] * flip
    # The true-positive rate, and then the true-negative rate, over the cells 2y + prediction.
    for top, bottom in (([0, 0, 0, 1], [0, 0, 1, 1]), ([1, 0, 0, 0], [1, 1, 0, 0])):
        whole = counts.sum(axis=0) @ top / (counts.sum(axis=0) @ bottom)
        for j in range(3):
            if kind is WangSoftClassifier:  # x counts group j's members in each cell
                ends = np.tile(top, 3), np.tile(bottom, 3)
                polytope = np.kron(np.eye(3), np.ones(4)), seats[j], np.eye(12), counts.ravel()
            else:  # x is a law on the cells, and then what each has gained
                ends = np.pad(top, (0, 4)), np.pad(bottom, (0, 4))
                law, gained = np.repeat(np.eye(2), 4, axis=1)
                upper = np.vstack([np.hstack([np.eye(4), -np.eye(4)]), gained])
                limits = np.append(counts[j] / sizes[j], model.radii_[0, j])
                polytope = law[None], np.ones(1), upper, limits
            expected.append(whole - least_ratio(*ends, *polytope))
    found = problem.limited(problem.tally(said)[None], np.ones(2))[0]
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("kind", [WangDroClassifier, WangSoftClassifier])
def test_for_parity_and_equal_groups_wangs_slack_is_half_the_gap_between_them(kind):
    noise = CCNoise(0.05, 0.05)
    data = get_population("gaussian", base_rate=0.5).sample(20_000, noise, rng=0)
    theirs = fit(kind(noise=noise, constraint="demographic_parity", tau=0.08), data)
    pairs = fit(RobustClassifier(noise=noise, tau=0.16), data)
    assert theirs.gap_ == pytest.approx(pairs.gap_, abs=0.005)
    assert theirs.error_ == pytest.approx(pairs.error_, abs=0.002)


@pytest.mark.parametrize(
    ("kind", "moved", "errors", "lower_error"),
    [
        (WangDroClassifier, 0.1, (0.222, 0.239), "neither"),
        (WangDroClassifier, 0.3, (0.235, 0.240), "ours"),
        (WangSoftClassifier, 0.1, (0.214,), "theirs"),
        (WangSoftClassifier, 0.3, (0.227,), "neither"),
    ],
)
def test_wang_on_adult_beats_always_0_by_what_the_constraint_allows(
    real_data, kind, moved, errors, lower_error
):
    # `errors` are those of the authors' programs on one split, where always saying 0 has 0.240.
    data, found = load_dataset("adult_race"), []
    noise = MatrixNoise((1 - 1.5 * moved) * np.eye(3) + moved / 2)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        train, test = np.split(rng.permutation(len(data.y))[:14_000], [9000])
        seen = corrupt(np.minimum(data.a[train], 2), noise, rng)
        model = kind(radius=moved) if kind is WangDroClassifier else kind(noise=noise)
        model.fit(data.X[train], data.y[train], sensitive_features=seen)
        said = model.predict_proba(data.X)[:, 1]
        # Some group's worst true-positive rate is 0, which holds the whole's to τ.
        assert said[train] @ data.y[train] / data.y[train].sum() == pytest.approx(0.05)
        found.append((np.mean(said[test] * (2 * data.y[test] - 1)), said[test].mean()))
    gain, selected = np.transpose(found)
    # For one deterministic rule, a row's gain over always saying 0 is ±1 if selected, and else 0.
    allowed = 3 * np.sqrt(selected.mean() / 5000 + gain.var(ddof=1) / len(gain))
    error = 0.240 - gain.mean()
    assert (error < min(errors) - allowed) == (lower_error == "ours")
    assert (error > max(errors) + allowed) == (lower_error == "theirs")
