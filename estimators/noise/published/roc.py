"""The empirical ROC curve that mixture-proportion estimators search."""

import numpy as np

from fairnoise._core.checks import Floats


def upper_tails(mixture: Floats, component: Floats) -> tuple[Floats, Floats]:
    """The share of each sample at or above each of the component's scores."""
    thresholds = np.unique(component)
    in_mixture, in_component = (
        1 - np.searchsorted(np.sort(sample), thresholds) / len(sample)
        for sample in (mixture, component)
    )
    return in_mixture, in_component
