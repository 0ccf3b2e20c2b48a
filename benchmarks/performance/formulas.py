"""Performance measures and their Monte Carlo errors (Morris, White and Crowther 2019, table 6).

Each takes one value per replicate, passes over the unusable ones, and returns the measure, its
Monte Carlo standard error and the number of replicates that it used.
"""

import math
from typing import TypeAlias

import numpy as np

from fairnoise._core.checks import Floats

Performance: TypeAlias = tuple[float, float, int]


def mean(values: Floats) -> Performance:
    values = values[np.isfinite(values)]
    n = len(values)
    error = float(values.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    return float(values.mean()) if n else math.nan, error, n


def root_mean(squares: Floats) -> Performance:
    """The root of a mean, with its error by the delta method: the RMSE and the model SE."""
    value, error, n = mean(squares)
    return math.sqrt(value), error / (2 * math.sqrt(value)) if value else error, n


def proportion(hits: Floats) -> Performance:
    value, _, n = mean(hits)
    return value, math.sqrt(value * (1 - value) / n) if n > 1 else math.nan, n


def standard_deviation(values: Floats) -> Performance:
    """The empirical SE. Its error assumes estimates that are close to normal."""
    _, error, n = mean(values)
    value = error * math.sqrt(n)
    return value, value / math.sqrt(2 * (n - 1)) if n > 1 else math.nan, n


def relative_error(estimates: Floats, se: Floats) -> Performance:
    """By how many per cent the model SE exceeds the empirical SE."""
    usable = np.isfinite(estimates) & np.isfinite(se)
    empirical, empirical_error, n = standard_deviation(estimates[usable])
    model, model_error, _ = root_mean(se[usable] ** 2)
    if not empirical > 0:
        return math.nan, math.nan, n
    ratio = model / empirical
    return 100 * (ratio - 1), 100 * math.hypot(model_error, ratio * empirical_error) / empirical, n


def relative_precision(estimates: Floats, reference: Floats) -> Performance:
    """By how many per cent a method's precision exceeds the reference's, on paired replicates."""
    usable = np.isfinite(estimates) & np.isfinite(reference)
    n = int(usable.sum())
    if n < 2:
        return math.nan, math.nan, n
    (own, both), (_, other) = np.cov(estimates[usable], reference[usable]).tolist()
    if own == 0 or other == 0:
        return math.nan, math.nan, n
    unexplained = max(0.0, 1 - (both / own) * (both / other))
    return 100 * (other / own - 1), 200 * other / own * math.sqrt(unexplained / (n - 1)), n
