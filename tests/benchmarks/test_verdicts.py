"""Each verdict fails at the count where its exact test, shared among the settings, rejects."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.verdicts import check_verdicts, study_verdicts


def verdicts(kind, output, scenarios):
    """The verdicts on scenarios, each given as its values and its replicates' outputs."""
    listed = [
        {"id": f"s{index}", "values": values, "constants": {}}
        for index, (values, _) in enumerate(scenarios)
    ]
    table = pd.DataFrame(
        {**values, output: float(found), "status": "ok", "scenario": f"s{index}"}
        for index, (values, outputs) in enumerate(scenarios)
        for found in outputs
    )
    manifest = {"study": {"kind": kind}, "axes": list(scenarios[0][0]), "scenarios": listed}
    return study_verdicts(Results(table, manifest))


@pytest.mark.parametrize("settings", [1, 12])
@pytest.mark.parametrize("failed", [False, True])
def test_the_guarantee_fails_at_the_binomial_limit(settings, failed):
    count = int(binom.isf(0.001 / settings, 400, 0.1)) + failed
    scenarios = [
        ({"n": n, "method": "certified", "confidence": 0.9, "tau": 0.1}, np.arange(400) < over)
        for n, over in enumerate([*[30] * (settings - 1), count])
    ]
    ((passed, sentence),) = verdicts("generalization", "overshoot", scenarios)
    assert sentence.startswith("The guarantee failed. ") == failed != passed
    place = "certified, n = 11" if settings > 1 else "certified"
    assert f"400 replicates ({place}, τ = 0.1), where 0.1 is allowed" in sentence


@pytest.mark.parametrize("failed", [False, True])
def test_cross_fitting_is_held_to_seven_percent_and_the_guarantee_to_five(failed):
    over = np.arange(2000) < binom.isf(0.001, 2000, 0.07) + failed
    sure = {"confidence": 0.95, "tau": 0.1}
    scenarios = [
        ({"method": "cv_confidence", "folds": 5} | sure, over),
        ({"method": "guaranteed"} | sure, over),
        ({"method": "cv", "folds": 5}, np.ones(50)),
    ]
    exact, approximate = verdicts("generalization", "overshoot", scenarios)
    assert (exact.passed, approximate.passed) == (False, not failed)
    assert "0.07 is allowed" in approximate.sentence


def test_only_methods_with_a_confidence_are_held_to_it():
    plain = ({"method": "cor"}, np.ones(50))
    assert verdicts("generalization", "overshoot", [plain]) == []
    for outputs, passed in ((np.zeros(50), [True]), ([np.nan], [])):
        sure = ({"method": "certified", "confidence": 0.9}, outputs)
        assert [v.passed for v in verdicts("generalization", "overshoot", [plain, sure])] == passed


@pytest.mark.parametrize("scenarios", [1, 30])
@pytest.mark.parametrize("name", ["exact", "hoeffding", "bernstein", "vc"])
def test_a_value_is_contradicted_at_the_binomial_limit(name, scenarios):
    level, trials = 1e-6 / (5 * scenarios), 20 * 5000
    most, least = binom.isf(level, trials, 0.2), binom.ppf(level, trials, 0.2)
    values = {"draws": 5000, "hoeffding": 1.0, "bernstein": 1.0, "vc": 1.0} | {name: 0.2}
    alert = f"The simulation contradicts the {name} value in 1 scenarios."
    for count, wrong in ((most, 0), (most + 1, 1), (least, 0), (least - 1, name == "exact")):
        shares = [count / trials, *[0.2] * (scenarios - 1)]
        (found,) = verdicts("gap_error", "miss_rate", [(values, [share] * 20) for share in shares])
        assert found == (False, alert) if wrong else found.passed


def test_a_miss_within_what_the_exact_sum_drops_contradicts_nothing():
    names = ("exact", "hoeffding", "bernstein", "vc")
    ends = [({"draws": 200} | dict.fromkeys(names, end), [abs(end - 0.005)]) for end in (0, 1)]
    assert [verdict.passed for verdict in verdicts("gap_error", "miss_rate", ends)] == [True]


@pytest.mark.parametrize("failed", [False, True])
def test_a_level_is_exceeded_at_the_binomial_limit(failed):
    rejected = np.arange(400) < binom.isf(1e-4, 400, 0.05) + failed
    scenarios = [({"strength": 0, "level": 0.05}, rejected), ({"strength": 1, "level": 0.05}, [1])]
    assert [v.passed for v in verdicts("assumption_test", "rejected", scenarios)] == [not failed]


def test_a_check_that_ends_otherwise_than_expected_fails():
    check = {"variant_of": "a", "name": "b", "verdict": "held", "statement": "x"}
    stored = {"results": [check | {"ok": True}, check | {"ok": False}]}
    assert check_verdicts(stored) == [(False, "a / b: held. “x”")]
