import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression

from fairnoise.learners import (
    MatrixInverseClassifier,
    NoiseTolerantClassifier,
    NoisyPostProcessor,
    RobustClassifier,
    TwoStepClassifier,
    rank_prune,
)
from fairnoise.simulator import CCNoise, WorstCaseFlips, get_population, sample_gap

POPULATION, NOISE = get_population("discrete", separation=3.0), CCNoise(0.2, 0.1)
DATA = POPULATION.sample(200_000, NOISE, rng=0)
# Four standard errors of a corrected gap within a label, on half of these rows.
SAMPLING = 0.03


def fit(model, rows=slice(None)):
    return model.fit(DATA.X[rows], DATA.y[rows], sensitive_features=DATA.a_noisy[rows])


def test_for_two_groups_the_matrix_inverse_is_the_rescaling():
    one, other = (
        fit(kind(noise=NOISE)) for kind in (MatrixInverseClassifier, NoiseTolerantClassifier)
    )
    assert POPULATION.gap(one) == pytest.approx(POPULATION.gap(other), abs=0.002)


def test_the_ratio_holds_between_the_true_groups():
    means = POPULATION.evaluate(fit(MatrixInverseClassifier(noise=NOISE, ratio=0.8))).means["all"]
    assert min(means) / max(means) == pytest.approx(0.8, abs=SAMPLING)


def test_the_robust_constraint_survives_the_worst_flips_and_the_rescaling_does_not():
    data, told = POPULATION.sample(50_000, WorstCaseFlips(0.05), rng=0), CCNoise(0.05, 0.05)
    robust, rescaled = (
        kind(noise=told, tau=0.15).fit(data.X, data.y, sensitive_features=data.a_noisy)
        for kind in (RobustClassifier, NoiseTolerantClassifier)
    )
    assert POPULATION.gap(robust) < 0.15 + 0.02 < POPULATION.gap(rescaled)
    assert POPULATION.error(robust) < 0.3


def test_two_step_equalises_the_true_groups_and_post_processing_only_the_observed():
    two_step = fit(TwoStepClassifier(noise=NOISE, tau=0.0, random_state=0))
    assert POPULATION.evaluate(two_step, "equalized_odds", reads=NOISE).gap < SAMPLING
    naive = fit(NoisyPostProcessor())
    said = naive.predict_proba(DATA.X, sensitive_features=DATA.a_noisy)[:, 1]
    assert sample_gap(said, DATA.a_noisy, DATA.y, "equalized_odds") < 1e-8
    assert POPULATION.evaluate(naive, "equalized_odds", reads=NOISE).gap > SAMPLING
    with pytest.raises(ValueError, match="reads the observed group"):
        naive.predict(DATA.X)


def test_post_processing_has_fairlearns_error():
    X, y, a = DATA.X[:5000], DATA.y[:5000], DATA.a_noisy[:5000]
    peer = ThresholdOptimizer(
        estimator=LogisticRegression(), constraints="equalized_odds", predict_method="predict"
    ).fit(X, y, sensitive_features=a)
    own = fit(NoisyPostProcessor(LogisticRegression()), slice(5000))
    rates = own.predict_proba(X, sensitive_features=a), peer._pmf_predict(X, sensitive_features=a)
    own_error, peer_error = (np.abs(rate[:, 1] - y).mean() for rate in rates)
    assert own_error == pytest.approx(peer_error, abs=0.001)


def test_rank_pruning_recovers_groups_that_lie_apart():
    data = get_population("gaussian", separation=6.0).sample(3000, NOISE, rng=0)
    assert np.mean(rank_prune(data.X, data.a_noisy, NOISE, random_state=0) == data.a) > 0.98


class Recording(LogisticRegression):
    last_fit = None

    def fit(self, X, y, sample_weight=None):
        Recording.last_fit = X[:, 0], y, sample_weight
        return super().fit(X, y, sample_weight)


def test_rank_pruning_drops_the_flipped_rows_and_restores_the_groups_sizes():
    true = np.repeat([0, 0, 1, 1], [540, 60, 80, 320])
    observed = np.repeat([0, 1, 0, 1], [540, 60, 80, 320])
    X = np.random.default_rng(0).normal(20 * true)[:, None]
    rank_prune(X, observed, NOISE, model=Recording(), random_state=0)
    x, groups, weights = Recording.last_fit
    assert np.bincount(groups).tolist() == [540, 320]
    assert np.array_equal(x > 0, groups)
    assert np.bincount(groups, weights) == pytest.approx([600, 400])
