"""The guarantee's search, with a scripted learner whose every classifier is known in advance."""

import math

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from fairnoise.estimators import scale_lower_bound
from fairnoise.estimators.gaps.held_out import HeldOutBound
from fairnoise.learners import NoiseTolerantClassifier
from fairnoise.simulator import MCNoise
from fairnoise.simulator.measures.registry import get_constraint

pytestmark = pytest.mark.filterwarnings("ignore::fairnoise.FairnoiseWarning")
ID, GROUP, LABEL = range(3)
TRAINED_ON = []


class Scripted(BaseEstimator):
    """Moves from a fair guess at the label towards the group, by `slope` times its tolerance.

    On rows that it was not fitted to, it moves `drift` further.
    """

    def __init__(self, tau=0.1, constraint="demographic_parity", slope=1.0, drift=0.0):
        self.tau, self.constraint, self.slope, self.drift = tau, constraint, slope, drift

    def fit(self, X, y, sensitive_features):
        self.seen_ = np.isin(np.arange(100_000), X[:, ID].astype(int), kind="table")
        TRAINED_ON[:] = [self.seen_]
        return self

    def predict(self, X):
        lean = min(1, self.slope * self.tau) + self.drift * ~self.seen_[X[:, ID].astype(int)]
        return (1 - lean) * X[:, LABEL] + lean * X[:, GROUP]


def data(n, rates=(0.5, 0.5)):
    """The column LABEL is independent of the group, and y is either it or the group."""
    rng = np.random.default_rng(n)
    a, guess = rng.integers(2, size=(2, n))
    y = np.where(rng.random(n) < np.take(rates, a), guess, a)
    return np.column_stack([np.arange(n), a, guess]).astype(float), y, a


def fit(learner, X, y, a, noise, **options):
    model = NoiseTolerantClassifier(learner, noise, confidence=0.9, random_state=0, **options)
    model.fit(X, y, sensitive_features=a)
    return model, TRAINED_ON[0][: len(y)]


def test_a_learner_that_is_fair_only_on_its_own_rows_is_not_certified():
    X, y, a = data(8000)
    model, seen = fit(Scripted(slope=0, drift=0.5), X, y, a, MCNoise(0, 0), tau=0.1)
    assert seen.sum() == 4000
    said = model.predict_proba(X[~seen])[:, 1]
    assert 0.05 < said[a[~seen] == 1].mean() - said[a[~seen] == 0].mean() < 0.1
    assert model.constant_weight_ > 0.8


@pytest.mark.parametrize(
    ("n", "tau", "slope", "drift", "follows"),
    [
        (20_000, 0.1, 1.0, 0.0, 0.3),
        (20_000, 0.3, 0.8, 0.0, 0.7),
        (20_000, 0.2, 0.4, 0.0, 0.3),
        (20_000, 0.2, 0.1, 0.0, 0.3),
        (4000, 0.8, 0.5, 0.0, 0.1),
        (4000, 0.2, 1.0, 0.0, 0.0),
        (1000, 0.1, 1.0, 0.0, 0.05),
        (20_000, 0.2, 1.0, 0.1, 0.3),
        (4000, 0.3, 1.0, 0.15, 0.3),
        (4000, 0.2, 1.0, 0.1, 0.1),
        (2000, 0.3, 1.0, 0.2, 0.5),
        (2000, 0.2, 1.0, 0.0, (0.1, 0.5)),
        (300, 0.1, 1.0, 0.0, 0.7),
        (300, 0.25, 1.0, 0.0, (0.6, 0.1)),
    ],
)
def test_the_path_starts_with_caution_and_stops_before_its_first_failure(
    n, tau, slope, drift, follows
):
    X, y, a = data(n, np.broadcast_to(follows, 2))
    model, seen = fit(Scripted(slope=slope, drift=drift), X, y, a, MCNoise(0.1, 0.1), tau=tau)
    test = HeldOutBound.from_scales(get_constraint("demographic_parity"), [0.8], 0.1)
    knots = 0.8 * slope * np.r_[tau * np.array([0, 0.25, 0.5, 0.75, 1, 1.5]), max(1, 1.5 * tau)]
    leans = np.interp(np.arange(49) / 8, range(7), knots)[:, None] + drift * ~seen
    path = (1 - leans) * X[:, LABEL] + leans * a
    constant = y[seen].mean() > 0.5

    def bound(place, rows):
        return test(path[place, rows], a[rows], y[rows])[0]

    def mixed(place, weight):
        return min(1, weight) * path[place] + (1 - min(1, weight)) * constant

    cautious = [mixed(p, tau / (bound(p, seen) + bound(0, seen) / 2)) for p in range(49)]
    place = np.abs(cautious - y)[:, seen].mean(axis=1).argmin()
    while place < 48 and max(bound(place, ~seen), bound(place + 1, ~seen)) <= tau:
        place += 1
    expected = mixed(place, tau / bound(place, ~seen))
    assert np.abs(model.predict_proba(X)[:, 1] - expected).max() < 1e-9
    assert model.gap_bound_ == pytest.approx(min(tau, bound(place, ~seen)))


@pytest.mark.parametrize("constraint", ["demographic_parity", "equalized_odds"])
def test_unknown_noise_spends_three_tenths_of_the_risk_on_all_the_scales(constraint):
    X, y, a = data(6000, (0.9, 0.9))
    model, seen = fit(Scripted(slope=0.05), X, y, a, "auto", tau=0.5, constraint=constraint)
    rule = get_constraint(constraint)
    confidence = 1 - 0.3 * 0.1 / len(rule.labels)
    # The group is a column, so the bound on the scale is the same for any split of the rows.
    scales = [
        scale_lower_bound(a[rows, None], a[rows], confidence=confidence, random_state=0)
        for rows in rule.rows(y)
    ]
    said = model.predict_proba(X[~seen])[:, 1]
    expected = HeldOutBound.from_scales(rule, scales, 0.7 * 0.1)(said, a[~seen], y[~seen]).max()
    assert math.isclose(model.gap_bound_, expected, rel_tol=1e-9)
