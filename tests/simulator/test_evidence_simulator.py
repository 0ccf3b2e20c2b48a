"""Simulated evidence against closed forms, and against the samples' own frequencies."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.integrate import quad
from scipy.stats import norm

from fairnoise import InputError
from fairnoise.cli.simulate import command
from fairnoise.simulator import (
    CCNoise,
    EvidenceSimulator,
    FinitePopulation,
    LinearMixture,
    MCNoise,
    Proxy,
    get_population,
)
from fairnoise.simulator.evidence.proxy import favoured_chances, probabilities

N = 60_000
TWO, RULE = get_population("gaussian", base_rate=0.2), LinearMixture([0.0, 1.0])
# Groups of shares 1/2, 1/3 and 1/6, in which x is 1 at the rates 1/3, 1/2 and 1.
THREE = FinitePopulation.from_rows(
    [[0], [0], [1], [0], [1], [1], [1]], [0, 1, 1, 1, 0, 1, 0], list("aaabbcc"), [2] * 5 + [1, 1]
)


def first(X):
    return X[:, 0]


def is_zero_mean(values):
    return abs(values.mean()) <= 4.5 * values.std() / np.sqrt(len(values))


def test_the_probabilities_are_bayes_rule():
    shares, signal = np.array([0.5, 0.3, 0.2]), np.array([[0.3, -1.0, 2.0]])
    joint = shares * norm.pdf(signal - np.eye(3) * 2 / np.sqrt(2)).prod(axis=1)
    assert probabilities(Proxy(2.0), signal, shares)[0] == pytest.approx(joint / joint.sum())
    tilted = joint * np.exp([0, -0.5, -1])
    assert probabilities(Proxy(2.0, -1.0), signal, shares)[0] == pytest.approx(
        tilted / tilted.sum()
    )


@pytest.mark.parametrize("k", [2, 3, 20])
@pytest.mark.parametrize("sharpness", [0.0, 2.0, 7.0])
def test_the_chance_that_the_signal_favours_the_true_group(k, sharpness):
    own = quad(lambda z: norm.pdf(z) * norm.cdf(z + sharpness / 2**0.5) ** (k - 1), -12, 12)[0]
    chances = favoured_chances(Proxy(sharpness), k)
    assert np.diag(chances) == pytest.approx(own, abs=1e-10)
    assert chances.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("population", "noise"), [(THREE, None), (TWO, MCNoise(0.1, 0.2, 0.6))])
def test_the_proxy_is_calibrated_unless_told_otherwise(population, noise):
    for miscalibration in (0.0, 0.5):
        proxy = Proxy(1.5, miscalibration)
        sample = EvidenceSimulator(population, lambda X: 0.5, proxy=proxy, noise=noise).sample(
            N, rng=1
        )
        b = sample.group_proba[:, -1]
        surprise = (sample.a == population.groups[-1]) - b
        halves = b < np.median(b), b >= np.median(b)
        assert [is_zero_mean(surprise[half]) for half in halves] == [not miscalibration] * 2


@pytest.mark.parametrize("overlap", [0.0, 0.4, 1.0])
def test_the_true_gap_has_its_closed_form(overlap):
    truth = EvidenceSimulator(TWO, RULE, proxy=Proxy(1.0, 2.0, overlap)).evaluate()
    kept = 1 - overlap + overlap * (2 * norm.cdf(0.5) - 1)
    assert truth.exact
    assert truth.gap == pytest.approx(kept * (2 * norm.cdf(1) - 1), abs=1e-12)


def test_an_integrated_gap_states_its_error():
    proxy = Proxy(overlap=0.5)
    exact = EvidenceSimulator(TWO, RULE, proxy=proxy).evaluate()
    found = EvidenceSimulator(TWO, lambda X: X[:, 1] > 0, proxy=proxy).evaluate()
    assert not found.exact
    # The decisions that read the signal follow the integrated rates, which may double the error.
    assert 0 < abs(found.gap - exact.gap) < 2 * 4.5 * found.gap_se


def test_the_decisions_have_the_stated_rates_in_each_group_and_label():
    simulator = EvidenceSimulator(THREE, first, proxy=Proxy(1.0, overlap=0.6))
    sample = simulator.sample(N, rng=2)
    means = simulator.evaluate("equalized_odds").means
    for label in (0, 1):
        for group, rate in zip(THREE.groups, means[f"y={label}"], strict=True):
            assert is_zero_mean(sample.y_pred[(sample.a == group) & (sample.y == label)] - rate)


def test_each_end_of_the_overlap_makes_one_covariance_vanish():
    for overlap in (0.0, 1.0):
        sample = EvidenceSimulator(TWO, RULE, proxy=Proxy(overlap=overlap)).sample(N, rng=3)
        b = sample.group_proba[:, 1]
        within_group = b - pd.Series(b).groupby(sample.a).transform("mean").to_numpy()
        assert is_zero_mean(sample.y_pred * within_group) == (overlap == 0)
        assert is_zero_mean(sample.y_pred * (sample.a - b)) == (overlap == 1)


def test_readings_and_labels_flip_on_their_own_at_the_stated_rates():
    simulator = EvidenceSimulator(
        TWO, RULE, noise=CCNoise(0.3, 0.1), readings=3, label_noise=(0.05, 0.25)
    )
    sample = simulator.sample(N, rng=4)
    assert (sample.readings[:, 0] == sample.a_noisy).all()
    wrong = np.column_stack([sample.readings != sample.a[:, None], sample.y_noisy != sample.y])
    chances = np.column_stack([*[np.where(sample.a, 0.3, 0.1)] * 3, np.where(sample.y, 0.25, 0.05)])
    for pattern in np.ndindex(2, 2, 2, 2):
        expected = np.where(pattern, chances, 1 - chances).prod(axis=1)
        assert is_zero_mean((wrong == pattern).all(axis=1) - expected)


@pytest.mark.parametrize(
    "design", ["equal", "stratified", "uncertain", lambda s: 1 + 50 * s.y_pred]
)
def test_rows_are_validated_with_their_stated_chances(design):
    simulator = EvidenceSimulator(THREE, first, proxy=Proxy(), validated=40_001, validation=design)
    sample = simulator.sample(N, rng=5)
    chosen = pd.notna(sample.a_true)
    assert (sample.a_true[chosen] == sample.a[chosen]).all()
    assert sample.chance.sum() == pytest.approx(40_001)
    assert 0 < sample.chance.min() <= sample.chance.max() <= 1
    assert (np.ptp(sample.chance) == 0) == (design == "equal")
    for weight in (1, sample.chance, sample.a == "c", sample.y_pred == 0):
        assert is_zero_mean((chosen - sample.chance) * weight)


def test_strata_get_equally_many_rows_until_one_runs_out():
    for size in (100, 901):
        simulator = EvidenceSimulator(
            TWO, RULE, noise=CCNoise(0.1, 0.1), validated=size, validation="stratified"
        )
        sample = simulator.sample(1000, rng=6)
        rare = min(size // 2, sample.a_noisy.sum())
        assert np.bincount(sample.a_noisy[pd.notna(sample.a_true)]).tolist() == [size - rare, rare]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"readings": 3}, "needs a noise"),
        ({"validated": 11}, "only 10 rows"),
        ({"validation": "stratified"}, "needs `validated`"),
        ({"validated": 5, "validation": "uncertain"}, "give a proxy"),
        ({"validated": 5, "validation": "stratified"}, "a proxy or a noise"),
        ({"validated": 5, "validation": "volunteers"}, "volunteers"),
        ({"validated": 5, "validation": lambda s: 0 * s.y}, "above 0"),
        ({"label_noise": (0.1, 0.1, 0.1)}, "pair"),
        ({"label_noise": 2}, "label_noise"),
        ({"proxy": 2.0}, "proxy"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        EvidenceSimulator(TWO, RULE, **options).sample(10, rng=0)


def test_the_command_adds_evidence_and_its_truth_to_the_same_rows(tmp_path):
    plain = f"--n 20000 --rho-plus 0.2 --out {tmp_path}/"
    more = "--overlap 0.5 --readings 3 --validated 50 --validation stratified --label-noise 0.1"
    for line in (f"{plain}a.csv", f"{plain}b.csv {more}"):
        assert CliRunner().invoke(command, line.split(), catch_exceptions=False).exit_code == 0
    before, table = (pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert table[before.columns].equals(before)
    assert {"y_noisy", "proba_0", "proba_1", "reading3", "chance"} < set(table)
    assert table["a_true"].count() == 50
    truth = json.loads((tmp_path / "b.csv.noise.json").read_text())["notes"]["true_gaps"]
    zero, one = table.groupby("a")["y_pred"].mean()
    assert one - zero == pytest.approx(truth["demographic_parity"]["gap"], abs=4.5 / 20000**0.5)
