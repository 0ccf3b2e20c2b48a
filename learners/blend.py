"""A random choice among fitted classifiers and a constant one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats
from fairnoise.simulator import LinearMixture
from fairnoise.simulator.populations.predictors import as_linear_mixture, positive_rate


@dataclass(frozen=True, eq=False)
class Blend:
    """Follow each model with its weight's probability; else say 1 with probability `constant`."""

    constant: float
    models: Sequence[Any] = ()
    weights: Sequence[float] = ()

    @classmethod
    def of(cls, constant: float, parts: Sequence["Blend"], share: float) -> "Blend":
        """Follow each of `parts`, whose own weights sum to 1, with the probability `share`."""
        models = [model for part in parts for model in part.models]
        return cls(constant, models, [share * w for part in parts for w in part.weights])

    def __call__(self, X: Any) -> Floats:
        rate = np.full(X.shape[0], (1 - sum(self.weights)) * self.constant)
        for model, weight in zip(self.models, self.weights, strict=True):
            rate += weight * positive_rate(model, X)
        return rate.clip(0, 1)

    @property
    def constant_weight(self) -> float:
        """The probability of ignoring the features, as far as the models report theirs."""
        own = [1 - getattr(model, "constant_weight_", 0.0) for model in self.models]
        return max(0.0, 1 - float(np.dot(self.weights, own)))

    constant_weight_ = constant_weight  # the name under which a model reports it

    def as_linear(self, columns: int) -> LinearMixture | None:
        parts = [LinearMixture(np.zeros((2, columns)), [-1, 1], [1 - self.constant, self.constant])]
        for model in self.models:
            if (part := as_linear_mixture(model)) is None:
                return None
            parts.append(part)
        shares = [max(0.0, 1 - sum(self.weights)), *self.weights]
        return LinearMixture(
            np.vstack([part.coef for part in parts]),
            np.concatenate([part.intercept for part in parts]),
            np.concatenate([s * part.weights for s, part in zip(shares, parts, strict=True)]),
        )
