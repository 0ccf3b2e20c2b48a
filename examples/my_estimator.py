"""fairnoise bench --estimator examples/my_estimator.py:outer_tenths --out bench"""

import numpy as np

from fairnoise.simulator import CCNoise


def outer_tenths(X, a_noisy, scores):
    """Take the rows with the most extreme scores as pure, and count the flips among them.

    `scores` is the cross-fitted P(Ã=1 | x, y) that the built-in methods read.
    """
    ranked = a_noisy[np.argsort(scores)]
    low, high = ranked[: len(X) // 10].mean(), ranked[-(len(X) // 10) :].mean()
    if low >= high:
        return CCNoise(0.49, 0.49)
    return CCNoise(rho_plus=1 - high, rho_minus=low)
