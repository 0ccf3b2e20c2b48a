"""Deterministic rules, and the random mixtures of them that fair learners return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise.simulator import LinearMixture

from .problem import Problem

Scorer = Callable[[Any], Floats]


@dataclass(frozen=True, eq=False)
class LinearScorer:
    coef: Floats
    intercept: float

    def __call__(self, X: Floats) -> Floats:
        score = X @ self.coef
        score += self.intercept
        return score


@dataclass(frozen=True)
class Rule:
    """Predict 1 where the score exceeds the threshold. Without a scorer, every score is 0."""

    scorer: Scorer | None
    threshold: float

    def __call__(self, features: Any) -> Any:
        scores = np.zeros(features.shape[0]) if self.scorer is None else self.scorer(features)
        return scores > self.threshold


CONSTANTS = (Rule(None, 1.0), Rule(None, -1.0))


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rules by their tallies. They are made on request, since few are ever chosen."""

    tallies: Floats
    rule: Callable[[int], Rule]


def constants(problem: Problem) -> Candidates:
    return Candidates(problem.constants(), CONSTANTS.__getitem__)


# Thresholds are shifted by an irrational hair, so that no training score sits on one.
HAIR = 1e-6 * (5**0.5 - 1)
THRESHOLDS = 65


def sweep(problem: Problem, scorer: Scorer, scores: Floats, reach: float) -> Candidates:
    """The rules with 65 thresholds from −reach to reach; the middle one is at 0."""
    step, middle = 2 * reach / (THRESHOLDS - 1), THRESHOLDS // 2
    position = scores / step
    position += middle + 1 - HAIR
    bins = position.clip(0, THRESHOLDS, out=position).astype(np.int64)
    tallies = problem.changes(bins, THRESHOLDS + 1)[:0:-1].cumsum(axis=0)[::-1]
    tallies[:, -1] += problem.base_error
    return Candidates(tallies, lambda index: Rule(scorer, (index - middle + HAIR) * step))


@dataclass(frozen=True, eq=False)
class Mixture:
    """Follow each rule with its weight's probability."""

    rules: Sequence[Rule]
    weights: Floats
    tally: Floats

    def __call__(self, features: Any) -> Floats:
        rate = np.zeros(features.shape[0])
        for rule, weight in zip(self.rules, self.weights, strict=True):
            rate += weight * rule(features)
        return np.minimum(rate, 1.0)

    @property
    def constant_weight(self) -> float:
        """The probability of following a rule that ignores the features."""
        return float(self.weights @ [rule.scorer is None for rule in self.rules])

    def as_linear(self, columns: int) -> LinearMixture | None:
        coef, intercept = [], []
        for rule in self.rules:
            scorer = rule.scorer or LinearScorer(np.zeros(columns), 0.0)
            if not isinstance(scorer, LinearScorer):
                return None
            coef.append(scorer.coef)
            intercept.append(scorer.intercept - rule.threshold)
        return LinearMixture(coef, intercept, self.weights)
