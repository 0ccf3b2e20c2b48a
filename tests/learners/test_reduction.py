import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator

from fairnoise import estimators
from fairnoise.learners import (
    ConstantClassifierWarning,
    DrownedGroupWarning,
    FairlearnClassifier,
    NoiseTolerantClassifier,
    PluginClassifier,
)
from fairnoise.simulator import (
    CCNoise,
    MatrixNoise,
    MCNoise,
    WithinLabelNoise,
    get_population,
    save_noise,
)
from fairnoise.simulator.measures.registry import CONSTRAINTS

POPULATION = get_population("gaussian", separation=3.0, label_rate1=0.85, base_rate=0.4)
NOISE = MCNoise(0.1, 0.25)
DATA = POPULATION.sample(4000, NOISE, rng=0)


class Recorder(BaseEstimator):
    """The least that a fair learner must be."""

    def __init__(self, tau=1.0, constraint="demographic_parity"):
        self.tau, self.constraint = tau, constraint

    def fit(self, X, y, *, sensitive_features):
        return self

    def predict(self, X):
        return X[:, 0] > 0


def fit(data=DATA, **options):
    model = NoiseTolerantClassifier(**{"noise": NOISE, "tau": 0.03, "random_state": 0} | options)
    return model.fit(data.X, data.y, sensitive_features=data.a_noisy)


@pytest.mark.parametrize("constraint", list(CONSTRAINTS)[:4])
@pytest.mark.parametrize("noise", [NOISE, CCNoise(0.25, 0.1)])
def test_the_clean_gap_lands_on_tau(constraint, noise):
    samples = (POPULATION.sample(20_000, noise, rng=i) for i in range(12))
    models = [fit(data, noise=noise, constraint=constraint, tau=0.08) for data in samples]
    event = "all" if constraint == "demographic_parity" else "y=0"
    event = "y=1" if constraint == "equal_opportunity" else event
    gaps = [POPULATION.evaluate(model, constraint).gaps[event] for model in models]
    assert np.mean(gaps) == pytest.approx(0.08, abs=4 * stats.sem(gaps))


def test_each_label_has_its_own_scale_and_a_plain_learner_gets_the_smaller():
    model = fit(
        POPULATION.sample(400_000, NOISE, rng=0), learner=Recorder(), constraint="equalized_odds"
    )
    exact = {"y=1": NOISE.given_label(0.85, 0.35).scale, "y=0": NOISE.given_label(0.15, 0.65).scale}
    assert model.scales_ == pytest.approx(exact, abs=0.01)
    assert model.learner_.tau == pytest.approx(0.03 * min(model.scales_.values()))


def test_noise_known_only_within_the_label():
    model = fit(noise=WithinLabelNoise(MCNoise(0.2, 0.3)), constraint="equal_opportunity")
    assert model.tau_ == pytest.approx(0.015)


@pytest.mark.parametrize("learner", [PluginClassifier(), FairlearnClassifier()])
def test_it_runs_over_other_learners(learner):
    assert fit(learner=learner, tau=0.1).learner_.gap_ == pytest.approx(0.065, abs=0.002)


@pytest.mark.parametrize("noise", ["auto", estimators.get("bbe"), lambda X, a: NOISE])
def test_estimated_noise(noise):
    assert fit(noise=noise).scales_["all"] == pytest.approx(0.65, abs=0.08)


def test_a_side_file_serves_as_the_noise(tmp_path):
    save_noise(NOISE, tmp_path / "noise.json")
    assert fit(noise=tmp_path / "noise.json").tau_ == fit().tau_


def test_a_known_base_rate_restores_the_clean_error():
    population = get_population(
        "gaussian", base_rate=0.1, label_rate1=0.95, label_rate0=0.1, separation=0
    )
    noise = MCNoise(0.1, 0.2, noisy_rate=0.8)
    data = population.sample(30_000, noise, rng=0)
    plain, weighted = (fit(data, noise=noise, tau=1, base_rate=rate) for rate in (None, 0.1))
    assert population.error(weighted) < population.error(plain) - 0.1


def test_named_groups_give_the_same_model_in_either_sort_order():
    names = np.array(["z", "a"])
    model = NoiseTolerantClassifier(noise=MCNoise(0.1, 0.25, groups=names), tau=0.03)
    model.set_params(constraint="equal_opportunity")
    model.fit(DATA.X, DATA.y, sensitive_features=names[DATA.a_noisy])
    assert model.scales_ == fit(constraint="equal_opportunity").scales_


def test_a_matrix_of_two_groups_is_the_same_as_flip_rates():
    flips = CCNoise(0.25, 0.1)
    data = POPULATION.sample(3000, flips, rng=0)
    one, other = (fit(data, noise=noise) for noise in (flips, MatrixNoise(flips.flip)))
    assert one.predict_proba(data.X) == pytest.approx(other.predict_proba(data.X))


def test_many_groups_are_corrected():
    population, noise = get_population("many_groups"), MatrixNoise.from_epsilon(1.5, 3)
    data = population.sample(150_000, noise, rng=0)
    corrected, naive = (fit(data, noise=n, tau=0.1) for n in (noise, MatrixNoise(np.eye(3))))
    # A corrected difference has a standard error of 0.006 here.
    assert population.gap(corrected) == pytest.approx(0.1, abs=0.024)
    assert population.gap(naive) > 0.16
    with pytest.raises(ValueError, match="no single factor"):
        fit(data, noise=noise, learner=Recorder())


def test_the_noise_of_many_groups_is_estimated_by_default():
    noise = MatrixNoise.from_epsilon(2.0, 3)
    data = get_population("many_groups", separation=6.0).sample(6000, noise, rng=0)
    assert fit(data, noise="auto", tau=0.1).noise_.flip == pytest.approx(noise.flip, abs=0.06)


def test_rare_groups_that_drown_are_flagged():
    noise = CCNoise(0.3, 0.3)
    population = get_population("gaussian", base_rate=0.03)
    seen = set()
    for seed in range(30):
        with pytest.warns((DrownedGroupWarning, ConstantClassifierWarning)) as caught:
            fit(population.sample(500, noise, rng=seed), noise=noise)
        seen |= {warning.category for warning in caught}
    assert seen == {DrownedGroupWarning, ConstantClassifierWarning}


def test_flip_rates_that_the_shares_reject_are_refused():
    with pytest.raises(ValueError, match="shares reject these flip rates"):
        fit(noise=CCNoise(0.1, 0.45))
