"""Each alert turns on at the count where its exact test, shared among the settings, rejects."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from fairnoise.reports.sections.gap_error import _contradictions
from fairnoise.reports.sections.generalization import _guarantee


@pytest.mark.parametrize("settings", [1, 12])
@pytest.mark.parametrize("failed", [False, True])
def test_the_guarantee_fails_at_the_binomial_limit(settings, failed):
    count = int(binom.isf(0.001 / settings, 400, 0.1)) + failed
    table = pd.DataFrame(
        [
            {"n": n, "method": "certified", "confidence": 0.9, "overshoot": float(i < over)}
            for n, over in enumerate([*[30] * (settings - 1), count])
            for i in range(400)
        ]
    )
    section = _guarantee(SimpleNamespace(table=table, keys=["n"], place=lambda row: row["n"]))
    assert (len(section.alerts), len(section.findings)) == (failed, not failed)
    (sentence,) = [*section.alerts, *section.findings]
    assert sentence.startswith("The guarantee failed. ") == failed
    assert f"400 replicates (certified, {settings - 1}), where 0.1 is allowed" in sentence


def test_the_guarantees_cost_is_its_error_minus_that_of_the_plain_rescaling():
    errors = {"cor_scale": [0.2, 0.3], "certified": [0.23, 0.35], "cor": [0.1, 0.1]}
    table = pd.DataFrame(
        {"method": method, "replicate": index, "population_error": error}
        for method, values in errors.items()
        for index, error in enumerate(values)
    ).assign(n=10, overshoot=0.0, confidence=[np.nan, np.nan, 0.9, 0.9, np.nan, np.nan])
    (cost,) = _guarantee(SimpleNamespace(table=table, keys=["n"], place=str)).parts
    assert cost.frame[["method", "value"]].to_numpy().tolist() == [
        ["certified", pytest.approx(0.04)]
    ]


@pytest.mark.parametrize("scenarios", [1, 30])
@pytest.mark.parametrize("name", ["exact", "hoeffding", "bernstein", "vc"])
def test_a_value_is_contradicted_at_the_binomial_limit(name, scenarios):
    level, trials = 1e-6 / (5 * scenarios), 20 * 5000
    most, least = binom.isf(level, trials, 0.2), binom.ppf(level, trials, 0.2)
    values = {"exact": np.nan, "hoeffding": 1.0, "bernstein": 1.0, "vc": 1.0} | {name: 0.2}
    alert = f"The simulation contradicts the {name} value in 1 scenarios."
    for count, wrong in ((most, 0), (most + 1, 1), (least, 0), (least - 1, name == "exact")):
        shares = [count / trials, *[0.2] * (scenarios - 1)]
        misses = pd.DataFrame({"value": shares, "usable": 20, "draws": 5000, **values})
        assert _contradictions(misses) == [alert] * wrong


def test_a_miss_within_what_the_exact_sum_drops_contradicts_nothing():
    values = {name: [0.0, 1.0] for name in ("exact", "hoeffding", "bernstein", "vc")}
    misses = pd.DataFrame({"value": [0.005, 0.995], "usable": 1, "draws": 200, **values})
    assert _contradictions(misses) == []
