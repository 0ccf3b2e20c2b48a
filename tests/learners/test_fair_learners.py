import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from fairnoise.learners import (
    ConstantClassifierWarning,
    FairClassifier,
    FairlearnClassifier,
    PluginClassifier,
    best_fair_classifier,
)
from fairnoise.learners.fair.classifier import blind_classifier
from fairnoise.simulator import FinitePopulation, get_population, sample_gap
from fairnoise.simulator.measures.registry import CONSTRAINTS

DATA = get_population("discrete", label_rate1=0.8, base_rate=0.35).sample(3000, rng=0)
BOTH = pytest.mark.parametrize("learner", [FairClassifier, PluginClassifier])


def fit(model, X=DATA.X, **options):
    return model.fit(X, DATA.y, sensitive_features=DATA.a, **options)


def rate(model, X=DATA.X):
    return model.predict_proba(X)[:, 1]


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("tau", [0.0, 0.03])
@pytest.mark.parametrize(
    "model",
    [
        FairClassifier(),
        FairClassifier(DecisionTreeClassifier(max_depth=4), random_state=0),
        PluginClassifier(),
        PluginClassifier(LogisticRegression(), KNeighborsClassifier(50)),
    ],
    ids=["fair", "tree", "plugin", "plugin_models"],
)
def test_the_training_gap_is_within_tau_and_reported(model, constraint, tau):
    model = fit(clone(model).set_params(constraint=constraint, tau=tau))
    gap = sample_gap(rate(model), DATA.a, DATA.y, constraint)
    assert abs(gap) <= tau + 1e-9
    assert model.gap_ == pytest.approx(gap, abs=1e-9)
    assert model.error_ == pytest.approx(np.abs(rate(model) - DATA.y).mean())


@BOTH
@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_the_error_is_near_the_linear_programs(learner, constraint):
    population = get_population("discrete", label_rate1=0.8, base_rate=0.35)
    data = population.sample(40_000, rng=1)
    model = learner(constraint=constraint, tau=0.03).fit(data.X, data.y, sensitive_features=data.a)
    reached = abs(population.gap(model, constraint))
    excess = population.error(model) - best_fair_classifier(population, constraint, reached).error
    assert -1e-9 <= excess < 0.01


def test_the_optimum_of_a_case_worked_by_hand():
    # The label is the group and the feature, so a gap of τ leaves an error of (1 − τ) / 2.
    population = FinitePopulation.from_rows([[0], [1]], [0, 1], [0, 1])
    assert best_fair_classifier(population, tau=0.2).error == pytest.approx(0.4)


@BOTH
@pytest.mark.parametrize("constraint", ["demographic_parity", "equalized_odds"])
def test_at_equals_a_fresh_fit_whatever_came_before(learner, constraint):
    model = fit(learner(constraint=constraint, tau=0.15))
    model.at(0.0)
    fresh = fit(learner(constraint=constraint, tau=0.04))
    assert np.array_equal(rate(model.at(0.04)), rate(fresh))
    assert model.tau == 0.15


@BOTH
def test_each_event_may_have_its_own_tau(learner):
    model = fit(learner(constraint="equalized_odds", tau={"y=1": 0.0, "y=0": 0.2}))
    assert abs(sample_gap(rate(model), DATA.a, DATA.y, "equal_opportunity")) <= 1e-9
    assert abs(sample_gap(rate(model), DATA.a, DATA.y, "false_positive_rate")) > 0.001


@BOTH
def test_unscaled_repeated_and_constant_columns_do_no_harm(learner):
    X = np.column_stack([DATA.X * [1e9, 1e-7] + [1e12, 5], DATA.X[:, 0], np.full(3000, 7.0)])
    assert fit(learner(), X).error_ == pytest.approx(fit(learner()).error_, abs=0.002)


@BOTH
def test_scikit_learn_conventions(learner):
    frame = pd.DataFrame(DATA.X, columns=["u", "v"])
    model = clone(learner(random_state=0))
    model.fit(frame, pd.Series(DATA.y), sensitive_features=np.array(["f", "m"])[DATA.a])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame))
    with pytest.raises(ValueError, match="must have the columns"):
        model.predict(frame[["v", "u"]])
    steps = make_pipeline(StandardScaler(), learner())
    steps.fit(frame, DATA.y, **{f"{learner.__name__.lower()}__sensitive_features": DATA.a})
    assert abs(sample_gap(rate(steps, frame), DATA.a)) <= 0.05 + 1e-9


@BOTH
def test_signed_weights_set_the_error_that_is_minimised(learner):
    weights = np.where(DATA.a == 1, -0.5, 2.0)
    weighted, plain = (fit(learner(tau=1), sample_weight=w) for w in (weights, None))
    errors = [np.average(abs(rate(m) - DATA.y), weights=weights) for m in (weighted, plain)]
    assert weighted.error_ == pytest.approx(errors[0])
    assert errors[0] < errors[1] - 0.01


@BOTH
def test_a_constant_classifier_is_announced(learner):
    with pytest.warns(ConstantClassifierWarning):
        assert fit(learner(), np.ones((3000, 1))).is_constant_


def test_the_built_in_solver_is_scikit_learns_logistic_regression():
    peer, own = LogisticRegression().fit(DATA.X, DATA.y), blind_classifier(DATA.X, DATA.y)
    assert own.coef == pytest.approx(peer.coef_, abs=0.005)


def test_the_linear_mixture_is_the_classifier():
    model = fit(FairClassifier())
    assert model.linear_mixture()(DATA.X) == pytest.approx(rate(model))


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (FairClassifier(KNeighborsClassifier()), {}, "takes no sample_weight"),
        (FairClassifier(tau=-1), {}, "tau must be at least 0"),
        (FairClassifier(constraint="parity"), {}, "Choose from"),
        (FairClassifier(), {"y": DATA.y[1:]}, "unequal lengths"),
        (FairClassifier(), {"X": DATA.X * np.nan}, "NaN"),
        (FairClassifier(), {"sensitive_features": 0 * DATA.a}, "empty"),
        (FairClassifier(constraint="equalized_odds"), {"y": DATA.a}, "has nobody with"),
    ],
)
def test_bad_input_names_its_cause(model, changes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": DATA.X, "y": DATA.y, "sensitive_features": DATA.a} | changes)


@pytest.mark.parametrize("constraint", ["demographic_parity", "equal_opportunity"])
def test_fairlearn_lands_on_our_tau_and_has_no_lower_error(constraint):
    peer = fit(FairlearnClassifier(constraint=constraint, tau=0.05))
    assert sample_gap(rate(peer), DATA.a, DATA.y, constraint) == pytest.approx(0.05, abs=0.002)
    assert fit(FairClassifier(constraint=constraint, tau=0.05)).error_ <= peer.error_ + 0.002


def test_one_pool_of_fits_is_as_good_as_solving_each_tau_by_itself():
    own, peer = (
        FairClassifier(base, constraint="equalized_odds") for base in (None, LogisticRegression())
    )
    own, peer = fit(own), fit(peer)
    for tau in (0.0, 0.04, 0.1):
        assert own.without_rows().at(tau).error_ <= peer.at(tau).error_ + 0.002


def test_a_sketch_of_the_rows_leaves_the_solution_alone_with_rare_columns():
    rng, data = np.random.default_rng(0), get_population("gaussian").sample(30_000, rng=0)
    rare = rng.random((30_000, 20)) < np.where(data.y, 0.002, 0.0005)[:, None]
    X = StandardScaler().fit_transform(np.hstack([data.X, rare]))
    peer, own = LogisticRegression(tol=1e-8).fit(X, data.y), blind_classifier(X, data.y)
    assert own.coef == pytest.approx(peer.coef_, abs=0.005)  # a third of a standard error


@BOTH
def test_many_groups_keep_the_training_gap_and_beat_a_constant(learner):
    data = get_population("many_groups", n_groups=20).sample(5000, rng=0)
    model = learner(constraint="equalized_odds").fit(data.X, data.y, sensitive_features=data.a)
    assert sample_gap(rate(model, data.X), data.a, data.y, "equalized_odds") <= 0.05 + 1e-9
    assert model.error_ < 0.3
