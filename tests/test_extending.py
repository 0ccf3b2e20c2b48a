"""A new noise model and a new measure each work everywhere from one definition and one entry."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import fairnoise
from fairnoise.estimators import estimate_gap
from fairnoise.learners import NoiseTolerantClassifier
from fairnoise.simulator import CCNoise, get_population, load_noise, sample_gap, save_noise
from fairnoise.simulator.measures import registry as measures
from fairnoise.simulator.measures.measure import POSITIVES, Confusion, GroupRate, Measure
from fairnoise.simulator.noise.known import Flips
from fairnoise.simulator.noise.registry import NOISE_KINDS
from fairnoise.theory_checks import GapSetting, rows_needed

FLIPS = CCNoise(0.125, 0.125)


@dataclass(frozen=True)
class CoinNoise(Flips):
    """A share `tossed` of people answer by tossing a coin."""

    tossed: float
    groups: tuple | None = None
    rate_names = ("tossed",)

    @property
    def flip(self):
        return (1 - self.tossed) * np.eye(2) + self.tossed / 2

    def with_errors(self, errors):
        return CoinNoise(float(errors.sum()), self.groups)


MISSES = Measure("miss_rate", (GroupRate("y=1", Confusion(fn=1), POSITIVES),))


def results(noise, constraint):
    """A true gap, an audit's estimate and interval, a learner's predictions and a plan."""
    data = get_population("gaussian").sample(2000, noise, rng=0)
    decided = (data.X[:, 0] > 0).astype(int)
    table = pd.DataFrame({"p": decided, "g": data.a_noisy, "y": data.y})
    audit = fairnoise.audit(
        table, prediction="p", group="g", label="y", noise=noise, constraint=constraint
    )
    assert audit.estimate == estimate_gap(decided, data.a_noisy, noise, data.y, constraint).estimate
    model = NoiseTolerantClassifier(noise=noise, constraint=constraint, tau=0.02)
    model.fit(data.X, data.y, sensitive_features=data.a_noisy)
    setting = GapSetting(noise, constraint, base_rate=0.4, label_rate1=0.6, label_rate0=0.3)
    return {
        "gaps": np.array([sample_gap(decided, data.a, data.y, constraint), audit.estimate]),
        "ends": np.array([audit.low, audit.high]),
        "predicted": model.predict_proba(data.X),
        "n": rows_needed(setting, 0.1, method="hoeffding").n,
    }


def test_a_new_noise_model_gives_the_results_of_the_flips_that_it_equals(monkeypatch, tmp_path):
    monkeypatch.setitem(NOISE_KINDS, "coin", CoinNoise)
    save_noise(CoinNoise(0.25), tmp_path / "noise.json")
    noise = load_noise(tmp_path / "noise.json")
    assert noise == CoinNoise(0.25)
    np.testing.assert_equal(results(noise, "equalized_odds"), results(FLIPS, "equalized_odds"))


def test_a_new_measure_mirrors_the_one_that_it_complements(monkeypatch):
    # The second table is derived from the first on import.
    for table in (measures.MEASURES, measures.CONSTRAINTS):
        monkeypatch.setitem(table, MISSES.name, MISSES)
    misses, hits = results(FLIPS, MISSES.name), results(FLIPS, "equal_opportunity")
    assert abs(hits["gaps"]).min() > 0.02
    assert misses["gaps"] == pytest.approx(-hits["gaps"])
    assert misses["ends"] == pytest.approx(-hits["ends"][::-1])
    assert misses["predicted"] == pytest.approx(hits["predicted"], abs=1e-6)
    assert misses["n"] == hits["n"]
