"""A proxy's probabilities, from a signal whose law is known."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, softmax

from fairnoise._core.checks import Floats, Ints, check_number, check_positive, check_rate

QUADRATURE_POINTS = 200


@dataclass(frozen=True)
class Proxy:
    """A simulated proxy, which gives each row a probability of being in each group.

    It applies Bayes' rule to a signal: one unit normal for each group, shifted upward for the row's
    true group. Given the group, the signal is independent of the features and the label.

    Parameters
    ----------
    sharpness : float, default 2.0
        The distance between two groups' signals, in standard deviations. At 0 the proxy is useless.
        With two groups its AUC is Φ(sharpness / √2): 0.76 at 1, and 0.92 at 2.
    miscalibration : float, default 0.0
        Added to the log odds of the last group against the first, and in proportion to those
        between. At 0 the probabilities are exactly P(group | signal).
    overlap : float, default 0.0
        The share of decisions that depend on the signal alone, which makes the proxy's errors
        correlate with the decisions. Such a decision is 1 at the predictor's rate in the group that
        the signal points to.
    """

    sharpness: float = 2.0
    miscalibration: float = 0.0
    overlap: float = 0.0

    def __post_init__(self) -> None:
        check_positive("sharpness", self.sharpness, zero=True)
        check_number("miscalibration", self.miscalibration)
        check_rate("overlap", self.overlap)


def _lift(proxy: Proxy) -> float:
    return float(proxy.sharpness / np.sqrt(2))


def draw_signal(proxy: Proxy, a: Ints, k: int, rng: np.random.Generator) -> Floats:
    return np.asarray(rng.standard_normal((len(a), k)) + _lift(proxy) * np.eye(k)[a])


def probabilities(proxy: Proxy, signal: Floats, shares: Floats) -> Floats:
    """Bayes' rule on the signal, and then the miscalibration."""
    tilt = float(proxy.miscalibration) * np.linspace(0, 1, len(shares))
    return np.asarray(softmax(np.log(shares) + _lift(proxy) * signal + tilt, axis=1))


def favoured_chances(proxy: Proxy, k: int) -> Floats:
    """P(the signal is highest for group j | A=a), indexed [a, j], to rounding error."""
    points, weights = hermegauss(QUADRATURE_POINTS)
    own = weights @ ndtr(points + _lift(proxy)) ** (k - 1) / weights.sum()
    return np.asarray(np.where(np.eye(k), own, (1 - own) / (k - 1)))
