"""The fair learners against fairlearn's ExponentiatedGradient(LogisticRegression()).

Both sides get the same standardised columns, without which fairlearn's solver does not converge.
"""

import tracemalloc
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from fairnoise import release
from fairnoise.estimators.noise.auto.estimator import Auto
from fairnoise.learners import (
    FairClassifier,
    FairlearnClassifier,
    NoiseTolerantClassifier,
    PluginClassifier,
)
from fairnoise.simulator import CCNoise, MatrixNoise, get_population, load_dataset

TAUS = np.linspace(0.02, 0.18, 9)
TABLES = pytest.mark.parametrize("name", ["compas", "law", "adult"])
FORMS = pytest.mark.parametrize("form", ["dense", "sparse"])
BOOSTING = GradientBoostingClassifier(n_estimators=10, learning_rate=0.5, random_state=0)
peer_errors = {}


@cache
def table(name):
    data = load_dataset(name)
    return scale(data.X), data.y, data.a


def fit(model, name):
    X, y, a = table(name)
    return model.fit(X, y, sensitive_features=a)


def own_path(benchmark, group, learner, name, allowance, rounds=15):
    benchmark.group = f"{group}: {name}"

    def path():
        model = fit(learner(), name)
        return [model.at(tau) for tau in TAUS]

    table(name)
    models = benchmark.pedantic(path, rounds=rounds, warmup_rounds=int(rounds > 3))
    assert all(abs(m.gap_) <= tau + 1e-9 for m, tau in zip(models, TAUS, strict=True))
    if benchmark.group in peer_errors:
        excess = np.max([m.error_ for m in models] - peer_errors[benchmark.group])
        benchmark.extra_info["most error above the peer's"] = f"{excess:.4f}"
        assert excess <= allowance


def peer_path(benchmark, group, learner, name):
    benchmark.group, benchmark.extra_info["peer"] = f"{group}: {name}", True
    fit(FairlearnClassifier(), "compas")
    table(name)
    models = benchmark.pedantic(lambda: [fit(learner(tau=t), name) for t in TAUS])
    peer_errors[benchmark.group] = np.array([model.error_ for model in models])
    assert all(abs(m.gap_) <= tau + 0.005 for m, tau in zip(models, TAUS, strict=True))


@TABLES
def test_fairlearn(benchmark, real_data, name):
    peer_path(benchmark, "nine tolerances", FairlearnClassifier, name)


@TABLES
def test_fair(benchmark, real_data, name):
    own_path(benchmark, "nine tolerances", FairClassifier, name, 0.002)


@TABLES
def test_plugin(benchmark, real_data, name):
    own_path(benchmark, "nine tolerances", PluginClassifier, name, 0.01)


@TABLES
def test_fairlearn_equalized_odds(benchmark, real_data, name):
    learner = partial(FairlearnClassifier, constraint="equalized_odds")
    peer_path(benchmark, "equalized odds at nine tolerances", learner, name)


@TABLES
def test_fair_equalized_odds(benchmark, real_data, name):
    learner = partial(FairClassifier, constraint="equalized_odds")
    own_path(benchmark, "equalized odds at nine tolerances", learner, name, 0.002, rounds=7)


def test_fairlearn_boosted(benchmark, real_data):
    peer_path(benchmark, "boosting", partial(FairlearnClassifier, BOOSTING), "compas")


@pytest.mark.filterwarnings("ignore::fairnoise.learners.TrainingGapWarning")
def test_fair_boosted(benchmark, real_data):
    own_path(benchmark, "boosting", partial(FairClassifier, BOOSTING), "compas", 0.002, rounds=3)


@cache
def wide_table(form):
    """2,000 rows by 5,000 columns, of which two tell the label and the group."""
    data = get_population("gaussian").sample(2000, CCNoise(0.15, 0.15), rng=0)
    X = np.hstack([data.X, np.random.default_rng(1).normal(size=(2000, 4998))])
    if form == "sparse":
        X[:, 2:][np.abs(X[:, 2:]) < 2.576] = 0  # a hundredth is left
        X = sparse.csr_matrix(X)
    return X, data


@FORMS
@pytest.mark.filterwarnings("ignore::fairnoise.learners.TrainingGapWarning")
@pytest.mark.parametrize("base", [LogisticRegression(), None], ids=["scikit-learn", "built-in"])
def test_wide(benchmark, base, form):
    benchmark.group, benchmark.extra_info["peer"] = f"wide data: {form}", base is not None
    (X, data), model = wide_table(form), FairClassifier(base, random_state=0)
    benchmark.pedantic(model.fit, (X, data.y), {"sensitive_features": data.a}, rounds=2)
    assert abs(model.gap_) <= 0.05 + 1e-9


@FORMS
@pytest.mark.filterwarnings("ignore:the features tell the groups apart too weakly")
@pytest.mark.parametrize("columns", [2, 5000])
def test_auto_on_wide_data(benchmark, columns, form):
    benchmark.group = f"auto, 5,000 columns against the two that matter: {form}"
    benchmark.extra_info["peer"] = columns == 2
    (X, data), model = wide_table(form), Auto(random_state=0)
    benchmark.pedantic(model.fit, (X[:, :columns], data.a_noisy), rounds=2)
    benchmark.extra_info["scale"] = f"{model.scale_:.3f}"
    assert model.scale_ == pytest.approx(0.7, abs=0.15)


@pytest.mark.filterwarnings("ignore:the true group can")
@pytest.mark.parametrize("measure", [False, True])
def test_release_of_wide_data(benchmark, tmp_path, measure):
    benchmark.group = "a release of 5,000 columns, measured against unmeasured"
    benchmark.extra_info["peer"] = not measure
    X, data = wide_table("dense")
    frame = pd.DataFrame(X).add_prefix("x").assign(a=data.a)
    options = {"group": "a", "epsilon": 1.0, "measure": measure}
    done = benchmark.pedantic(release, (frame, tmp_path / "out.parquet"), options)
    assert done.leak.balanced_accuracy > 0.78 if measure else done.rows == 2000


@pytest.mark.filterwarnings("ignore::fairnoise.learners.TrainingGapWarning")
@pytest.mark.parametrize("k", [10, 100])
def test_equalized_odds_in_many_groups(benchmark, k):
    benchmark.group, benchmark.extra_info["peer"] = "equalized odds, 100 groups against 10", k == 10
    data = get_population("many_groups", n_groups=k).sample(20_000, rng=0)
    model = FairClassifier(constraint="equalized_odds", tau=0.05)
    benchmark.pedantic(model.fit, (data.X, data.y), {"sensitive_features": data.a})
    benchmark.extra_info["error"] = f"{model.error_:.4f}"
    assert model.gap_ <= 0.05 + 1e-9


@pytest.mark.parametrize("n", [100_000, 1_000_000])
@pytest.mark.parametrize("learner", [FairClassifier, PluginClassifier])
def test_twenty_columns(benchmark, learner, n):
    """Linear time shows as a ratio near 0.1."""
    benchmark.group, benchmark.extra_info["peer"] = (
        f"ten times the rows, {learner.__name__}",
        n < 1e6,
    )
    data = get_population("gaussian", dimension=20).sample(n, rng=0)
    arguments = {"X": data.X, "y": data.y, "sensitive_features": data.a}
    benchmark.pedantic(learner().fit, kwargs=arguments, rounds=3)
    tracemalloc.start()
    learner().fit(**arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    benchmark.extra_info["peak memory over the data's"] = f"{1 + peak / data.X.nbytes:.2f}"
    assert peak + data.X.nbytes <= 3 * data.X.nbytes


@pytest.mark.parametrize("k", [2, 10])
def test_many_groups(benchmark, k):
    benchmark.group, benchmark.extra_info["peer"] = "ten groups against two", k == 2
    noise = MatrixNoise.from_epsilon(3.0, k)
    data = get_population("many_groups", n_groups=k).sample(100_000, noise, rng=0)
    model = NoiseTolerantClassifier(noise=noise, tau=0.05)
    benchmark.pedantic(model.fit, (data.X, data.y), {"sensitive_features": data.a_noisy}, rounds=2)
    assert model.learner_.gap_ <= 0.05 + 1e-9
