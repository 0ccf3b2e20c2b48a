import math

import numpy as np
import pytest
from scipy import stats

from fairnoise import FairnoiseWarning
from fairnoise.simulator import CCNoise, corrupt, sample_gap
from fairnoise.simulator.measures.registry import CONSTRAINTS
from fairnoise.theory_checks import audit_privacy, laplace_mean, private_gap

EPSILON = math.log(0.85 / 0.15)


def respond(bit, rng, size):
    return corrupt(np.full(size, bit), CCNoise(0.15, 0.15), rng)


def laplace(value, rng, size):
    return rng.laplace(value, 1.0, size)


@pytest.mark.parametrize("seed", range(3))
def test_a_million_runs_come_within_two_hundredths(seed):
    audit = audit_privacy(respond, 0, 1, runs=10**6, vectorized=True, rng=seed)
    assert audit.epsilon_lower == pytest.approx(EPSILON, abs=0.02)
    more, fewer = (
        stats.binomtest(k, audit.trials).proportion_ci(0.95) for k in sorted(audit.counts)[::-1]
    )
    assert audit.epsilon_lower == pytest.approx(math.log(more.low / fewer.high))


@pytest.mark.parametrize(
    ("mechanism", "epsilon"),
    [(respond, EPSILON), (laplace, 1.0), (lambda _, rng, size: rng.normal(size=(size, 3)), 0.0)],
)
def test_false_alarms_stay_within_the_level(mechanism, epsilon):
    rng, audits = np.random.default_rng(0), 300
    alarms = sum(
        audit_privacy(mechanism, 0, 1, runs=1000, confidence=0.8, vectorized=True, rng=rng).refutes(
            epsilon
        )
        for _ in range(audits)
    )
    assert stats.binomtest(alarms, audits, 0.2, alternative="greater").pvalue > 1e-3


LEAKS = {
    "only the spread": lambda bit, rng: rng.laplace(0, 1 + bit),
    "a rare label": lambda bit, rng: "error" if bit and rng.random() < 0.03 else "fine",
    "a label or a number": lambda bit, rng: None if bit and rng.random() < 0.1 else rng.normal(),
    "NaN": lambda bit, rng: math.nan if bit and rng.random() < 0.1 else rng.normal(),
    "parity": lambda bit, rng: 2 * rng.integers(20) + bit,
    "a difference of columns": lambda bit, rng: (
        rng.normal(0, 50) + np.array([bit, rng.normal(0, 0.3)])
    ),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_users_leaky_mechanism_is_caught(leak):
    assert audit_privacy(LEAKS[leak], 0, 1, runs=10_000, rng=0).refutes(1.0)


def test_a_constant_output_leaks_nothing():
    assert audit_privacy(lambda data, rng: 3, 0, 1, runs=100, rng=0).epsilon_lower == 0


@pytest.mark.parametrize(
    ("mechanism", "vectorized", "message"),
    [
        (lambda data, rng: None, False, "None on every run"),
        (lambda data, rng: [0] * (1 + data), False, "shape differs"),
        (lambda data, rng: [0] * rng.integers(1, 3), False, "fixed shape"),
        (lambda data, rng, size: 0.0, True, "asked for 100 outputs"),
    ],
)
def test_a_mechanism_of_the_wrong_shape_is_refused(mechanism, vectorized, message):
    with pytest.raises(ValueError, match=message):
        audit_privacy(mechanism, 0, 1, runs=100, vectorized=vectorized, rng=0)


def test_laplace_mean_has_the_stated_law_and_clips():
    drawn = laplace_mean([1, 3, 50, 2], 0.5, bounds=(0, 10), rng=0, size=20_000)
    assert stats.kstest(drawn, stats.laplace(4, 10 / (4 * 0.5)).cdf).pvalue > 1e-3
    with pytest.raises(ValueError, match="low below high"):
        laplace_mean([1], 1.0, bounds=(1, 1), rng=0)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("groups", [2, 3])
def test_private_gap_tends_to_the_sample_gap(constraint, groups):
    rng = np.random.default_rng(0)
    y_pred, a, y = rng.random(200), rng.integers(groups, size=200), rng.integers(2, size=200)
    found = private_gap(y_pred, a, 1e9, y=y, constraint=constraint, rng=0)
    assert found == pytest.approx(sample_gap(y_pred, a, y, constraint), abs=1e-6)


def test_private_gap_spends_its_epsilon_and_no_more():
    def release(group, rng, size):
        return private_gap([1, *[0] * 200], [group, *[0, 1] * 100], 1.0, rng=rng, size=size)

    audit = audit_privacy(release, 0, 1, runs=300_000, confidence=0.999, vectorized=True, rng=0)
    # Each of the two means that the row moves spends half of ε.
    assert 0.5 < audit.epsilon_lower <= 1


def test_private_gap_is_undefined_when_the_noise_empties_a_group():
    with pytest.warns(FairnoiseWarning, match="undefined"):
        assert np.isnan(private_gap([1, 0], [1, 0], 0.01, rng=0, size=100)).any()
