"""Populations given by a sampler per cell, whose truth comes from integration."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, Ints, as_matrix, check_positive
from fairnoise._core.errors import InputError

from .population import Population, cell_masses


def _draw(sampler: Any, n: int, rng: np.random.Generator) -> Floats:
    if isinstance(sampler, list | tuple):
        return np.hstack([_draw(column, n, rng) for column in sampler])
    if hasattr(sampler, "rvs"):
        # scipy drops the row axis of a single multivariate draw.
        values = np.reshape(sampler.rvs(size=n, random_state=rng), (n, -1))
    elif hasattr(sampler, "sample") and hasattr(sampler, "icdf"):
        values = sampler.sample(n, rng=rng)
    elif callable(sampler):
        values = np.asarray(sampler(n, rng))
    else:
        raise InputError(
            "a sampler is a scipy.stats distribution, a function of (n, rng), or a list of "
            f"them for independent columns; got {sampler!r}"
        )
    X = as_matrix("the sampler's output", values[:, None] if values.ndim == 1 else values)
    if len(X) != n:
        raise InputError(f"a sampler was asked for {n} rows and gave {len(X)}")
    return X


class SampledPopulation(Population):
    """A population given by a sampler of the features for each group and label.

    Gaps and errors come from Monte Carlo integration, with standard errors.

    Parameters
    ----------
    cells : mapping from (a, y) to (weight, sampler)
        For each true group and label, its share of the population and a sampler of X. A sampler is
        a scipy.stats distribution, a function of `(n, rng)`, or a list of these for independent
        columns.
    groups : sequence, optional
        The groups' labels; by default 0, 1 and so on.

    Examples
    --------
    >>> from scipy import stats
    >>> from fairnoise.simulator import SampledPopulation
    >>> cells = {(a, y): (0.25, stats.expon(scale=1 + a)) for a in (0, 1) for y in (0, 1)}
    >>> SampledPopulation(cells).evaluate(lambda X: X[:, 0] > 1).exact
    False
    """

    def __init__(
        self,
        cells: Mapping[tuple[int, int], tuple[float, Any]],
        *,
        groups: Sequence[Hashable] | None = None,
    ) -> None:
        pairs = [*cells, *cells.values()] if isinstance(cells, Mapping) else [None]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise InputError("cells must map each (a, y) to a pair (weight, sampler)")
        weights = [check_positive("weight", weight, zero=True) for weight, _ in cells.values()]
        super().__init__(cell_masses(list(cells), np.array(weights, dtype=float)), groups)
        self._samplers = {cell: cells[cell][1] for cell in sorted(cells)}
        probe = np.random.default_rng(0)
        widths = {cell: _draw(s, 2, probe).shape[1] for cell, s in self._samplers.items()}
        if len(set(widths.values())) > 1:
            raise InputError(f"unequal lengths: the samplers' numbers of columns are {widths}")
        self._columns = max(widths.values())

    def _features(self, a: Ints, y: Ints, rng: np.random.Generator) -> Floats:
        X = np.empty((len(a), self._columns))
        for (group, label), sampler in self._samplers.items():
            here = (a == group) & (y == label)
            if here.any():
                X[here] = _draw(sampler, int(here.sum()), rng)
        return X
