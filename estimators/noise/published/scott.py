"""Scott (2015), after Blanchard, Lee and Scott (2010): the slope at the ROC curve's end."""

from dataclasses import dataclass

import numpy as np

from fairnoise._core.checks import Floats, check_rate
from fairnoise._core.stats.binomial import lower_limit
from fairnoise.estimators.noise.two_way import ProportionFromScores

from .roc import upper_tails


@dataclass(kw_only=True, eq=False, repr=False)
class ScottROC(ProportionFromScores):
    """The least ratio of the mixture's upper limit to the component's lower, over thresholds.

    The limits invert the binomial tail at `delta`.
    """

    delta: float = 0.1

    def _proportion(self, mixture: Floats, component: Floats) -> float:
        delta = check_rate("delta", self.delta, strict=True)
        in_mixture, in_component = upper_tails(mixture, component)
        outside = _lower_limit(1 - in_mixture, len(mixture), delta)
        return float(((1 - outside) / _lower_limit(in_component, len(component), delta)).min())


def _lower_limit(share: Floats, size: int, delta: float) -> Floats:
    return lower_limit(np.rint(share * size), size, delta)
