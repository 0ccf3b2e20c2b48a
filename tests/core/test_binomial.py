import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from fairnoise._core.stats.binomial import lower_limit, upper_limit


@pytest.mark.parametrize("size", [1, 2, 7, 300])
def test_the_limits_are_statsmodels(size):
    counts = np.arange(size + 1)
    low, high = proportion_confint(counts, size, 0.06, method="beta")
    assert lower_limit(counts, size, 0.03) == pytest.approx(low)
    assert upper_limit(counts, size, 0.03) == pytest.approx(high)
