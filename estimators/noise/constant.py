"""The baseline that ignores the data."""

from dataclasses import dataclass

from fairnoise._core.checks import check_rate

from .base import TwoGroupEstimator
from .rates import NoiseEstimate
from .rows import EstimatorRows


@dataclass(kw_only=True, eq=False, repr=False)
class ConstantGuess(TwoGroupEstimator):
    """Always `scale`, with the noise split evenly between the rates that are not held at 0."""

    scale: float = 0.675

    min_group_rows = 1

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        noise = 1 - check_rate("scale", self.scale)
        alpha = {None: noise / 2, "alpha": 0.0, "beta": noise}[self.zero]
        return NoiseEstimate(alpha, noise - alpha)
