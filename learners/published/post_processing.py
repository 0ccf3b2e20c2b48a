"""Learners that read the observed group when they predict. Theorem 2 does not cover them."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from fairnoise._core.checks import Floats, Ints, Seed, check_aligned, check_lengths
from fairnoise._core.errors import InputError
from fairnoise._core.features import take_rows
from fairnoise._core.fitting import all_or_nothing
from fairnoise._core.seeds import check_classifier, draw_seed, seeded
from fairnoise.learners.base import (
    FIT_STREAM,
    RandomisedClassifier,
    check_learner,
    stream,
    without_rows,
)
from fairnoise.learners.fair.classifier import FairClassifier, blind_classifier
from fairnoise.learners.fair.optimum import best_rates
from fairnoise.learners.noise_tolerant.noise_source import as_flips
from fairnoise.learners.solvers.problem import Tolerance
from fairnoise.simulator.groups import encode_groups
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.simulator.populations.predictors import positive_rate


class _DerivedClassifier(RandomisedClassifier):
    """Says 1 with probability `rates_[ŷ, j]`, given a first prediction ŷ and observed group j."""

    reads_group = True
    constraint: str
    tau: Tolerance
    groups_: tuple[Any, ...]

    @abstractmethod
    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self: ...

    def _derive(self, first: Any, X: Any, y: Ints, codes: Ints, flip: Floats) -> Self:
        """Choose the rates by Hardt, Price and Srebro's linear program, on the unmixed counts."""
        self.first_, k = first, len(flip)
        rate = self._rate(X)
        observed = np.array([cell_totals(part, codes, y, k) for part in (1 - rate, rate)]) / len(y)
        clean = np.linalg.solve(flip.T, observed)
        # Given the true group, the observed one is independent of the first prediction and of Y.
        table = np.einsum("pay,aj->pjay", clean, flip).reshape(2 * k, k, 2)
        rates = best_rates(table, get_constraint(self.constraint), self.tau, self.groups_)
        self.rates_ = rates.reshape(2, k)
        return self

    def _rate(self, X: Any) -> Floats:
        return positive_rate(self.first_, X)

    def predict_proba(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """The probabilities of predicting 0 and 1, given each row's observed group."""
        check_aligned(X=X, sensitive_features=sensitive_features)
        X = self._checked(X)
        if sensitive_features is None:
            raise InputError("this classifier reads the observed group: pass sensitive_features")
        codes = encode_groups(sensitive_features, self.groups_, allow_empty=True)[0]
        check_lengths(X=X, sensitive_features=codes)
        first = self._rate(X)
        rate = (1 - first) * self.rates_[0, codes] + first * self.rates_[1, codes]
        return np.column_stack([1 - rate, rate])

    def predict(self, X: Any, *, sensitive_features: Any = None, random_state: Seed = None) -> Ints:
        """A draw for each row, given its observed group."""
        rate = self.predict_proba(X, sensitive_features=sensitive_features)[:, 1]
        return self._draw(self._checked(X), rate, random_state)

    def without_rows(self) -> Self:
        other = super().without_rows()
        other.first_ = without_rows(self.first_)
        return other


class NoisyPostProcessor(_DerivedClassifier):
    """Equalized-odds post-processing that takes the observed group for the true one. Provisional.

    This is the method that Awasthi, Kleindessner and Morgenstern (2020) analyse, at τ = 0. Their
    theorem supplies the true group at prediction time; here the observed one is all there is. The
    study method `awasthi` is theirs.

    Parameters
    ----------
    estimator : the first, group-blind classifier; by default, the built-in logistic regression.
    constraint, tau : held between the observed groups, on the training rows.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        constraint: str = "equalized_odds",
        tau: Tolerance = 0.0,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.constraint = constraint
        self.tau = tau
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self:
        X, labels = self._begin(X, y, sensitive_features=sensitive_features)
        codes, self.groups_ = encode_groups(sensitive_features)
        seed = draw_seed(stream(self.random_state, FIT_STREAM))
        if self.estimator is None:
            first = blind_classifier(X, labels)
        else:
            first = seeded(check_classifier("estimator", self.estimator), seed).fit(X, labels)
        return self._derive(first, X, labels, codes, np.eye(len(self.groups_)))


class TwoStepClassifier(_DerivedClassifier):
    """The two-step learner of Mozannar, Ohannessian and Srebro (2020). Provisional.

    On half of the rows, a group-blind fair learner is fitted to the observed groups. On the other
    half it is post-processed, under the constraint between the true groups that the known flips
    imply. They treat equalized odds under randomised response, with both tolerances nearly 0, as
    the study method `mozannar` does. Here both steps take τ, with any constraint and flips.

    Parameters
    ----------
    learner : the first step's fair learner; FairClassifier by default.
    noise : the known noise, which must also act on the groups given at prediction time.
    """

    def __init__(
        self,
        learner: Any = None,
        noise: Any = None,
        *,
        constraint: str = "equalized_odds",
        tau: Tolerance = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.learner = learner
        self.noise = noise
        self.constraint = constraint
        self.tau = tau
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Self:
        X, labels = self._begin(X, y, sensitive_features=sensitive_features)
        flips, codes, self.groups_ = as_flips(self.noise, sensitive_features)
        rng = stream(self.random_state, FIT_STREAM)
        one, two = np.array_split(rng.permutation(len(labels)), 2)
        learner = FairClassifier() if self.learner is None else check_learner(self.learner)
        first = seeded(learner, draw_seed(rng))
        first.set_params(constraint=self.constraint, tau=self._first_tolerance())
        first.fit(take_rows(X, one), labels[one], sensitive_features=codes[one])
        return self._derive(first, take_rows(X, two), labels[two], codes[two], flips.flip)

    def _first_tolerance(self) -> Tolerance:
        return self.tau
