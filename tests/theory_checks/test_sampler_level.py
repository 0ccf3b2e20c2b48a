import numpy as np
import pytest
from scipy.stats import binom

from fairnoise.theory_checks import Distribution
from fairnoise.theory_checks.statistical.samplers import _compare


@pytest.mark.parametrize("held", [True, False])
def test_a_sampler_is_refuted_at_a_level_shared_among_both_tails_of_every_cell(held):
    cells = np.array(list(np.ndindex(2, 2, 2)))  # true group, label, observed group
    law = Distribution(dict.fromkeys(map(tuple, cells.tolist()), 1))
    first = int(binom.isf(1e-7 / 16, 8000, 1 / 8)) + (not held)
    a, y, observed = cells[np.r_[[0] * first, 1 + np.arange(8000 - first) % 7]].T
    assert _compare(lambda rng: (0 * a, y, a, observed), law, None).held == held
