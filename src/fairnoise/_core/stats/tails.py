"""Hoeffding's and Bernstein's inequalities for a sum of independent terms, each both ways round.

`ranges` is the sum of the terms' squared ranges, `variance` the sum's variance, and `jump` the most
by which one term can differ from its mean. Each bound is for one side.
"""

import numpy as np

from fairnoise._core.checks import Floats, Numbers


def hoeffding_tail(deviation: Numbers, ranges: Numbers) -> Floats:
    return np.asarray(np.exp(-2 * deviation**2 / ranges))


def hoeffding_deviation(risk: float, ranges: Numbers) -> Floats:
    return np.asarray(np.sqrt(-np.log(risk) / 2 * ranges))


def bernstein_tail(deviation: Numbers, variance: Numbers, jump: Numbers) -> Floats:
    spread = np.maximum(2 * variance + 2 * jump * deviation / 3, 1e-300)
    return np.asarray(np.exp(-(deviation**2) / spread))


def bernstein_deviation(risk: float, variance: Numbers, jump: Numbers) -> Floats:
    log = -np.log(risk)
    return np.asarray(jump * log / 3 + np.sqrt((jump * log / 3) ** 2 + 2 * variance * log))
