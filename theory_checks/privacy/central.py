"""Central differential privacy by the Laplace mechanism (Dwork, McSherry, Nissim and Smith 2006).

These are tools for simulation. They use numpy's generator and floating-point noise, whose low
bits can betray the input, so they are not for releasing real data.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairnoise._core.checks import (
    Seed,
    as_probabilities,
    as_rng,
    as_vector,
    check_aligned,
    check_count,
    check_lengths,
    check_positive,
)
from fairnoise._core.errors import InputError, warn
from fairnoise.simulator.groups import encode_groups
from fairnoise.simulator.measures.gaps import labels_for
from fairnoise.simulator.measures.registry import get_constraint


def laplace_mean(
    values: ArrayLike,
    epsilon: float,
    *,
    bounds: tuple[float, float] = (0.0, 1.0),
    rng: Seed,
    size: int | None = None,
) -> Any:
    """The mean of values clipped to `bounds`, ε-private against replacing one of them.

    The bounds must not come from the data. `size` asks for that many independent releases.

    >>> round(laplace_mean([0.2, 0.4] * 5000, 1.0, rng=0), 2)
    0.3
    """
    ends = as_vector("bounds", bounds)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"bounds must be (low, high) with low below high; got {bounds!r}")
    clipped = as_vector("values", values).clip(*ends)
    scale = (ends[1] - ends[0]) / (len(clipped) * check_positive("epsilon", epsilon))
    draws = None if size is None else check_count("size", size)
    return as_rng(rng).laplace(clipped.mean(), scale, draws)


def private_gap(
    y_pred: ArrayLike,
    a: ArrayLike,
    epsilon: float,
    *,
    y: ArrayLike | None = None,
    constraint: str = "demographic_parity",
    rng: Seed,
    size: int | None = None,
) -> Any:
    """The sample gap, ε-private against replacing one whole row, its group included.

    In each event and group it takes the Laplace means of the loss and of 1 minus the loss. A row
    adds at most 1 to all of these together, so each can spend ε/2. The number of rows and the
    set of groups are public. A release is NaN, with a warning, if the noise empties a group.

    >>> round(private_gap([1, 1, 1, 0] * 5000, [1, 1, 0, 0] * 5000, 1.0, rng=0), 2)
    0.5
    """
    rule, generator = get_constraint(constraint), as_rng(rng)
    predicted = as_probabilities("y_pred", y_pred)
    codes, groups = encode_groups(a, name="a")
    labels = labels_for(rule, y, len(codes))
    check_lengths(y_pred=predicted, a=codes, y=labels)
    check_aligned(y_pred=y_pred, a=a, y=y)
    loss, each = rule.loss(predicted, labels), check_positive("epsilon", epsilon) / 2

    def private_mean(members: Any) -> Any:
        lost, kept = (
            np.maximum(laplace_mean(members * part, each, rng=generator, size=size), 0)
            for part in (loss, 1 - loss)
        )
        with np.errstate(invalid="ignore"):
            return lost / (lost + kept)

    means = [
        [private_mean(event & (codes == j)) for j in range(len(groups))]
        for event in rule.rows(labels)
    ]
    gap = rule.gap(np.moveaxis(np.array(means), (0, 1), (-2, -1)))
    if np.isnan(gap).any():
        warn("the private gap is undefined: the noise left a group with no rows")
    return float(gap) if size is None else gap
