"""Each argument of a working call, replaced by nonsense, gives an InputError or still works."""

import warnings

import numpy as np
import pytest

from fairnoise import InputError, estimators, learners, simulator
from fairnoise.simulator import CCNoise, Component, LinearMixture, MatrixNoise, MCNoise

NONSENSE = [None, "junk", -1, 2.5, float("nan"), [], [[1, 2], [3]], {"a": 1}, object(), int]
MC, FLIPS, MATRIX = MCNoise(0.1, 0.1), CCNoise(0.1, 0.1), MatrixNoise([[0.9, 0.1], [0.1, 0.9]])
POPULATION = simulator.get_population("discrete", separation=4.0)
DATA = POPULATION.sample(120, FLIPS, rng=0)
X, Y, A, RULE = DATA.X, DATA.y, DATA.a_noisy, LinearMixture([1.0, 0.0])
CELLS = [Component(a, 1, 1.0, [0.0]) for a in (0, 1)]
ROWS = {"X": X, "y": Y, "sensitive_features": A}
GAP = {"y_pred": Y, "a_noisy": A, "y": Y, "constraint": "error_rate", "confidence": 0.9}
SHARED = {"constraint": "demographic_parity", "tau": 0.1, "random_state": 0}
FITTED = learners.FairClassifier().fit(**ROWS)


def sampled(kind):
    return lambda **options: POPULATION.sample(5, kind(**options), rng=0)


def fitted(kind):
    def fit(X=X, y=Y, sensitive_features=A, **options):
        given = {
            k: options.pop(k) for k in ("sample_weight", "group_weights", "a_true") if k in options
        }
        return kind(**options).fit(X, y, sensitive_features=sensitive_features, **given)

    return fit


def estimated(name):
    def fit(X=X, a_noisy=A, y=Y, a_true=DATA.a, **options):
        made = estimators.MatrixEstimator() if name == "matrix" else estimators.get(name)
        return made.set_params(**options).fit(X, a_noisy, y=y, a_true=a_true)

    return fit


def own_options(name):
    shared = estimators.get("auto").get_params()
    return {k: v for k, v in estimators.get(name).get_params().items() if k not in shared}


def save_noise(noise, path):
    simulator.save_noise(noise, path)


def components(**fields):
    return simulator.GaussianPopulation([CELLS[0], Component(**fields)])


TRUTH = {"predictor": RULE, "constraint": "error_rate", "noise": MC}
CALLS = {
    "MCNoise": (MCNoise, {"alpha": 0.1, "beta": 0.1, "noisy_rate": 0.5, "groups": (0, 1)}),
    "case_control": (MCNoise.case_control, {"base_rate": 0.3, "noisy_rate": 0.5}),
    "from_proportions": (MCNoise.from_proportions, {"kappa1": 0.1, "kappa0": 0.1}),
    "given_label": (MC.given_label, {"p1": 0.5, "p0": 0.4}),
    "CCNoise": (CCNoise, {"rho_plus": 0.1, "rho_minus": 0.1, "groups": (0, 1)}),
    "censored": (CCNoise.censored, {"rate": 0.1, "hidden": 1}),
    "MatrixNoise": (MatrixNoise, {"flip": np.eye(2), "groups": (0, 1)}),
    "from_epsilon": (MatrixNoise.from_epsilon, {"epsilon": 1, "n_groups": 3}),
    "mixing": (MATRIX.mixing, {"base_rates": [0.5, 0.5]}),
    "WithinLabelNoise": (simulator.WithinLabelNoise, {"positive": MC, "groups": (0, 1)}),
    "within": (simulator.WithinLabelNoise(MC).within, {"label": 1}),
    "corrupt": (simulator.corrupt, {"a": A, "noise": MC, "rng": 0}),
    "save_noise": (save_noise, {"noise": MC, "path": "noise.json"}),
    "load_noise": (simulator.load_noise, {"path": "noise.json"}),
    "LabelFlips": (sampled(simulator.LabelFlips), {"positive": FLIPS, "negative": FLIPS}),
    "FeatureFlips": (
        sampled(simulator.FeatureFlips),
        {"noise": FLIPS, "strength": 1, "score": RULE},
    ),
    "WorstCaseFlips": (sampled(simulator.WorstCaseFlips), {"share": 0.1, "score": RULE}),
    "ProxyGroups": (sampled(simulator.ProxyGroups), {"columns": [1], "draw": True}),
    "from_rows": (simulator.FinitePopulation.from_rows, {"X": X, "y": Y, "a": A, "weights": Y + 1}),
    "from_table": (
        simulator.FinitePopulation.from_table,
        {"X": [[0]], "joint": np.ones((1, 2, 2))},
    ),
    "GaussianPopulation": (simulator.GaussianPopulation, {"components": CELLS, "groups": (0, 1)}),
    "Component": (components, {"a": 1, "y": 1, "weight": 1, "mean": [0.0], "cov": 1.0}),
    "SampledPopulation": (
        simulator.SampledPopulation,
        {"cells": {(a, 1): (1, lambda n, rng: np.ones(n)) for a in (0, 1)}, "groups": (0, 1)},
    ),
    "get_population": (simulator.get_population, {"name": "gaussian", "dimension": 2}),
    "sample": (POPULATION.sample, {"n": 5, "noise": MC, "rng": 0}),
    "rows": (simulator.GaussianPopulation(CELLS).rows, {"size": 9, "rng": 0}),
    "evaluate": (POPULATION.evaluate, TRUTH | {"reads": None, "size": 1000, "rng": 0}),
    "gap": (POPULATION.gap, TRUTH),
    "mc_noise": (POPULATION.mc_noise, {"noise": FLIPS}),
    "LinearMixture": (LinearMixture, {"coef": [1.0], "intercept": 0.0, "weights": 1.0}),
    "sample_gap": (simulator.sample_gap, {"y_pred": Y, "a": A, "y": Y, "constraint": "error_rate"}),
    "get": (estimators.get, {"name": "auto"}),
    "estimate_gap": (estimators.estimate_gap, GAP | {"noise": MC}),
    "gap_sensitivity": (estimators.gap_sensitivity, GAP | {"least": MC, "most": MC, "tau": None}),
    "robust_gap_bound": (estimators.robust_gap_bound, {"noisy_gap": 0.1, "noise": MC, "tv": 0.1}),
    "scale_lower_bound": (
        estimators.scale_lower_bound,
        {"X": X, "a_noisy": A, "y": Y, "confidence": 0.9, "random_state": 0},
    ),
    "cross_fit_scores": (
        estimators.cross_fit_scores,
        {"X": X, "a_noisy": A, "model": None, "folds": 2, "random_state": 0},
    ),
    "identifiable_limit": (
        estimators.identifiable_limit,
        {"population": POPULATION, "noise": MC, "mass": 0.1},
    ),
    "mc_assumption_test": (
        estimators.mc_assumption_test,
        {"X": X, "a_noisy": A, "a_true": DATA.a, "y": Y, "permutations": 99, "random_state": 0},
    ),
    "adapter": (
        lambda **k: estimators.MixtureProportionAdapter(**k).fit(X, A),
        {"proportion": lambda *_: 0.1},
    ),
    "estimator": (
        estimated("constant"),
        {"X": X, "a_noisy": A, "y": Y, "a_true": DATA.a} | estimators.get("auto").get_params(),
    ),
    "matrix": (estimated("matrix"), {"X": X, "y": Y, "groups": None, "model": None, "folds": 2}),
    **{name: (estimated(name), own_options(name)) for name in estimators.names(installed=False)},
    "FairClassifier": (
        fitted(learners.FairClassifier),
        ROWS | SHARED | dict.fromkeys(["estimator", "sample_weight", "group_weights"]),
    ),
    "PluginClassifier": (
        fitted(learners.PluginClassifier),
        ROWS | SHARED | dict.fromkeys(["label_model", "group_model"]),
    ),
    "FairlearnClassifier": (
        fitted(learners.FairlearnClassifier),
        ROWS | SHARED | {"estimator": None, "options": {"max_iter": 2}},
    ),
    "NoiseTolerantClassifier": (
        fitted(learners.NoiseTolerantClassifier),
        ROWS
        | SHARED
        | {"noise": MC}
        | dict.fromkeys(["learner", "confidence", "base_rate", "a_true", "sample_weight"]),
    ),
    "MatrixInverse": (fitted(learners.MatrixInverseClassifier), {"noise": MC, "ratio": 0.8}),
    "Robust": (fitted(learners.RobustClassifier), {"radius": 0.01, "noise": None}),
    "TwoStep": (fitted(learners.TwoStepClassifier), SHARED | {"learner": None, "noise": MC}),
    "PostProcessor": (fitted(learners.NoisyPostProcessor), SHARED | {"estimator": None}),
    "predict": (FITTED.predict, {"X": X, "random_state": 0}),
    "at": (FITTED.at, {"tau": 0.1}),
    "best_fair_classifier": (
        learners.best_fair_classifier,
        {"population": POPULATION, "constraint": "error_rate", "tau": 0.1},
    ),
    "rank_prune": (
        learners.rank_prune,
        {"X": X, "a_noisy": A, "noise": FLIPS, "model": None, "random_state": 0},
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_nonsense_gives_an_input_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore")
    save_noise(MC, "noise.json")
    function, arguments = CALLS[name]
    function(**arguments)
    wrong = []
    for argument in arguments:
        for value in NONSENSE:
            try:
                function(**arguments | {argument: value})
            except InputError:
                continue
            except Exception as error:
                wrong.append(f"{argument}={value!r} raised {error!r:.70}")
            else:
                if type(value) is object:
                    wrong.append(f"{argument} took any object")
    assert not wrong, "\n".join(wrong)
