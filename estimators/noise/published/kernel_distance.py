"""The quadratic program inside the kernel-mean estimators."""

import math

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fairnoise._core.checks import Floats

# Keeps the program strictly convex where rows repeat.
JITTER = 1e-7
TOLERANCE = 1e-9
ENTERING = 40


class DistanceCurve:
    """d(λ): how far λ·mixture + (1 − λ)·component is from the simplex, in the kernel's norm.

    An active-set method that starts from its last answer. The search asks for nearby λ, so this
    is several times faster than scipy's `nnls`, which starts afresh.
    """

    def __init__(self, kernel: Floats, mixture: Floats, component: Floats) -> None:
        self._kernel = kernel + JITTER * np.eye(len(kernel))
        self._component, self._direction = component, mixture - component
        self._nearest = np.eye(1, len(kernel), int(mixture.argmax()))[0]
        self.last_slope = math.sqrt(self._direction @ self._kernel @ self._direction)

    def at(self, weight: float) -> tuple[float, float]:
        """The distance and its slope."""
        target = self._component + weight * self._direction
        pull = self._kernel @ target
        support = np.flatnonzero(self._nearest)
        for _ in range(len(target)):
            self._descend(support, pull)
            support = np.flatnonzero(self._nearest)
            force = pull - self._nearest[support] @ self._kernel[support]
            gain = force - force[support].max()
            entering = np.argsort(-gain)[: min(ENTERING, (gain > TOLERANCE).sum())]
            if len(entering) == 0:
                break
            support = np.append(support, entering)
        distance = math.sqrt(max(force @ (target - self._nearest), TOLERANCE**2))
        return distance, float(force @ self._direction / distance)

    def _descend(self, support: np.ndarray, pull: Floats) -> None:
        """Move to the best point on `support`, dropping each row whose weight reaches 0."""
        factor = cho_factor(self._kernel[np.ix_(support, support)], check_finite=False)
        inverse = cho_solve(factor, np.eye(len(support)), check_finite=False)
        weights = self._nearest[support]
        best, level = cho_solve(factor, np.column_stack([pull[support], np.ones(len(support))])).T
        best = best + level * (1 - best.sum()) / level.sum()
        inverse -= np.outer(level, level / level.sum())
        free = np.ones(len(support), bool)
        while (blocked := np.flatnonzero(free & (best < 0))).size:
            steps = weights[blocked] / (weights[blocked] - best[blocked])
            row = blocked[steps.argmin()]
            weights = np.maximum(weights + steps.min() * (best - weights), 0)
            column = inverse[row] / inverse[row, row]
            best -= best[row] * column
            inverse -= np.outer(column, inverse[row])
            free[row] = False
        self._nearest[support] = np.where(free, best, 0)
