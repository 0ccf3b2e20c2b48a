"""The default estimator: rank the rows, then extrapolate the observed groups to the two ends."""

from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise.estimators.noise.base import TwoGroupEstimator
from fairnoise.estimators.noise.rates import NoiseEstimate, scale_between
from fairnoise.estimators.noise.rows import EstimatorRows
from fairnoise.estimators.noise.scores import assign_folds, ranks_within_folds
from fairnoise.estimators.noise.wide import WideTable, dense_unless_wide, is_wide

from .ensemble import MAX_TRAINING_ROWS, ensemble_scores
from .range_posterior import RangePosterior, count_by_rank, range_posterior

MAX_ROWS = 100_000
FOLDS = 5
# The ranks of several splits into folds are averaged, as far as this many rows in all allow.
REPEATS, RANKED_ROWS = 3, 16_000
# The interval discounts the likelihood, since no curve of the family is exactly right, and
# allows for a level stretch at the ends that is slightly short of pure.
TEMPER, HIDDEN_IMPURITY = 0.7, 0.02
# The noise counts as unidentified if the tails seem to reveal less of the scale than this, or
# if the interval reaches this many times the estimate.
LEAST_REVEALED, MOST_REACH = 0.86, 1.7


class Auto(TwoGroupEstimator):
    """The posterior mean of the scale over a family of overlaps, with a 95% interval.

    The estimate assumes that the most extreme rows of each group are nearly pure. The interval
    also weighs overlaps that are not so. Where those are likely, a WeakSeparationWarning says so
    and the interval runs up to 1. At most 100,000 rows are drawn. A wide table is narrowed
    to a few columns in each fold, by the other folds.
    """

    def _check_features(self, X: Any) -> Any:
        return dense_unless_wide(X)

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        drawn = rows.rng.permutation(len(rows.a))[:MAX_ROWS]
        a = rows.a[drawn]
        if (rarer := np.bincount(a[:MAX_TRAINING_ROWS], minlength=2).min()) < self.min_group_rows:
            raise InputError(
                f"one group is too rare for auto: it has {rarer} of the {MAX_TRAINING_ROWS:,} rows "
                "drawn for training. Thin out the other group, which changes neither rate"
            )
        X, repeats = rows.features[drawn], min(REPEATS, max(1, RANKED_ROWS // len(a)))
        if is_wide(rows.X):
            X = WideTable(X)
        ranks = (rankdata(sum(_ranks(X, a, rows.rng) for _ in range(repeats))) - 0.5) / len(a)
        return summarise(range_posterior(count_by_rank(ranks, a), self.zero), float(a.mean()))


def _ranks(X: Floats | WideTable, a: Ints, rng: np.random.Generator) -> Floats:
    fold = assign_folds(a, FOLDS, rng)
    return ranks_within_folds(ensemble_scores(X, a, fold, rng), fold, rng)


def summarise(posterior: RangePosterior, noisy_rate: float) -> NoiseEstimate:
    """The estimate, its interval and the doubt, from the posterior of the range."""
    low, high = posterior.low, posterior.high
    scale = scale_between(low, high, noisy_rate)
    alpha = low * (high - noisy_rate) / (high - low) / noisy_rate
    beta = (1 - high) * (noisy_rate - low) / (high - low) / (1 - noisy_rate)
    revealed = posterior.curves.tail_scale()

    # A flat prior on the flip rates puts most of its mass on a tiny scale or a tiny true group.
    balance = posterior.curves.base_rate * (1 - posterior.curves.base_rate)
    weights = posterior.weights(expit((revealed - 0.9) / 0.03) * balance**2).sum(axis=0) * scale**2
    rates = np.array([alpha, beta]) @ weights / weights.sum()
    estimate = 1 - rates.sum()

    wary = posterior.weights(1 + 3 * expit((0.7 - revealed) / 0.05), TEMPER)
    least, most = _quantile(scale, wary.sum(axis=0), [0.02, 0.98])
    least, most = min(least, estimate), min(max(most, estimate) / (1 - HIDDEN_IMPURITY), 1.0)
    doubt = None
    if wary.sum(axis=1) @ revealed < LEAST_REVEALED or most > MOST_REACH * estimate:
        most = 1.0
        doubt = (
            "the features tell the groups apart too weakly to identify the noise: the scale is "
            f"estimated at {estimate:.2f}, which is probably too low, and may be anywhere from "
            f"{least:.2f} to 1. Use known rates or a labelled subset if you can"
        )
    return NoiseEstimate(
        float(rates[0]), float(rates[1]), interval=(float(least), float(most)), doubt=doubt
    )


def _quantile(values: Floats, weights: Floats, levels: Any) -> Any:
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(levels, middles, np.minimum(values[order], 1))
