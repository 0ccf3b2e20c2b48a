"""Garg, Wu, Smola, Balakrishnan and Lipton (2021): best-bin estimation."""

import math
from dataclasses import dataclass

from fairnoise._core.checks import Floats, check_positive, check_rate
from fairnoise.estimators.noise.two_way import ProportionFromScores

from .roc import upper_tails


@dataclass(kw_only=True, eq=False, repr=False)
class BestBin(ProportionFromScores):
    """The ratio of the two samples in the top bin whose upper confidence bound is least."""

    delta: float = 0.1
    gamma: float = 0.01

    def _proportion(self, mixture: Floats, component: Floats) -> float:
        exponent = math.log(4 / check_rate("delta", self.delta, strict=True)) / 2
        slack = math.sqrt(exponent / len(mixture)) + math.sqrt(exponent / len(component))
        slack *= 1 + check_positive("gamma", self.gamma, zero=True)
        in_mixture, in_component = upper_tails(mixture, component)
        best = ((in_mixture + slack) / in_component).argmin()
        return float(in_mixture[best] / in_component[best])
