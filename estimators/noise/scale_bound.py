"""A lower confidence bound on the scale that needs no irreducibility.

Under mutual contamination P(Ã=1 | x) lies in [ρ₋, 1 − ρ₊] for every x. So among rows chosen by
their features alone, the count of Ã=1 is stochastically between two binomials with those rates,
and Clopper–Pearson limits bound ρ₋ from above and 1 − ρ₊ from below. A score learnt on other rows
chooses the rows: a poor one costs tightness and never validity.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fairnoise._core.checks import (
    Floats,
    Ints,
    Seed,
    as_rng,
    check_aligned,
    check_lengths,
    check_rate,
)
from fairnoise._core.seeds import draw_seed
from fairnoise._core.stats.binomial import upper_limit
from fairnoise.simulator.groups import encode_groups

from .rates import scale_between
from .rows import standardise, with_label
from .wide import WideTable, dense_unless_wide, is_wide

TRAINING_SHARE = 0.3
MAX_TRAINING_ROWS = 20_000
TAIL_SHARES = np.array([0.015, 0.04, 0.08, 0.15, 0.27, 0.45, 0.75])
# Of the error probability, this much bounds the observed rate, and the rest the two tails.
RATE_SHARE = 0.1
MIN_TRAINING_ROWS = 10


def scale_lower_bound(
    X: Any, a_noisy: Any, *, confidence: float = 0.95, y: Any = None, random_state: Seed = None
) -> float:
    """Compute a lower confidence bound on the scale 1 − α − β, valid at any sample size.

    It assumes only independent rows and mutual contamination, so the groups may overlap. To bound
    the scale within a label, pass that label's rows.

    Parameters
    ----------
    X : array_like of shape (rows, columns)
        The features.
    a_noisy : array_like of shape (rows,)
        The two observed groups.
    confidence : float, default 0.95
        The probability that the bound holds.
    y : array_like of shape (rows,), optional
        The labels, which serve as one more feature.
    random_state : int or numpy.random.Generator, optional
        Seeds the split into rows that train a score and rows that give the bound.

    Returns
    -------
    float
        The bound; 0.0 if the data say nothing.

    Examples
    --------
    >>> from fairnoise.estimators import scale_lower_bound
    >>> from fairnoise.simulator import MCNoise, get_population
    >>> data = get_population("gaussian", separation=5.0).sample(5000, MCNoise(0.15, 0.15), rng=0)
    >>> 0.6 < scale_lower_bound(data.X, data.a_noisy, random_state=0) < 0.7
    True
    """
    risk = 1 - check_rate("confidence", confidence, strict=True)
    check_aligned(X=X, a_noisy=a_noisy, y=y)
    X = dense_unless_wide(X)
    wide, X = is_wide(X), with_label(X, y)
    a, _ = encode_groups(a_noisy, n_groups=2, name="a_noisy", allow_empty=True)
    check_lengths(X=X, a_noisy=a)
    rng = as_rng(random_state)
    # The shuffle also breaks ties in the score without regard to the group.
    order = rng.permutation(len(a))
    train, test = np.split(order, [min(int(TRAINING_SHARE * len(a)), MAX_TRAINING_ROWS)])
    if len(train) < MIN_TRAINING_ROWS or np.ptp(a[train]) == 0:
        return 0.0
    if wide:
        X = WideTable(X).narrowed(a == 1, train)
    ranked = a[test[np.argsort(_score(standardise(X), a, train, test, rng), kind="stable")]]

    sizes = np.ceil(TAIL_SHARES * len(test)).astype(np.int64)
    tail_risk = (1 - RATE_SHARE) * risk / (2 * len(sizes))
    low = upper_limit(np.cumsum(ranked)[sizes - 1], sizes, tail_risk).min()
    high = 1 - upper_limit(np.cumsum(1 - ranked[::-1])[sizes - 1], sizes, tail_risk).min()
    counts = np.bincount(a)
    most_zeros, most_ones = upper_limit(counts, counts.sum(), RATE_SHARE * risk / 2)
    if not low < 1 - most_zeros < most_ones < high:
        return 0.0
    # The scale is log-concave in the observed rate, so its least value is at an end.
    return float(scale_between(low, high, np.array([1 - most_zeros, most_ones])).min())


def _score(X: Floats, a: Ints, train: Ints, test: Ints, rng: np.random.Generator) -> Floats:
    """Boosted trees, which may use a ridge regression's output as one more column."""
    seen = X[train]
    gram = seen.T @ seen + 10 * np.eye(X.shape[1])
    linear = X @ np.linalg.solve(gram, seen.T @ (a[train] - a[train].mean()))
    columns = np.column_stack([X, linear])
    trees = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_iter=12,
        max_leaf_nodes=8,
        max_bins=63,
        min_samples_leaf=max(5, len(train) // 50),
        early_stopping=False,
        random_state=draw_seed(rng),
    ).fit(columns[train], a[train])
    scores: Floats = trees.predict_proba(columns[test])[:, 1] + 0.5 * linear[test]
    return scores
