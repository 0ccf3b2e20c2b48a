"""Whether a learner's training gap says much about its gap on new rows.

The learner is fitted again to each half of the rows. Every row then has a prediction from a fit
that saw it and one from a fit that did not, and the two differ by what the fit memorised. The
gap moves with it, by an amount that is far harder to measure than the memorising itself.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import FairnoiseWarning, warn
from fairnoise.learners.solvers.problem import Problem
from fairnoise.simulator.measures.contrasts import DIFFERENCE

LEAST_OPTIMISM, TAU_SHARE, STANDARD_ERRORS = 0.02, 0.25, 3.0
ROWS_PER_COLUMN = 10  # with fewer, even a linear model follows its sample

# From the rows to train on, to that fit's probability of predicting 1 on every row.
Refit: TypeAlias = Callable[[Ints], Floats]


class TrainingGapWarning(FairnoiseWarning):
    """The model follows its training rows so closely that its gap on new ones will differ."""


def _advise(cause: str) -> None:
    warn(
        f"the training gap is not to be trusted: {cause}. To meet tau on new data, cross-fit with "
        "NoiseTolerantClassifier(learner, noise, cv=5); for true groups the noise is MCNoise(0, 0)",
        TrainingGapWarning,
    )


def warn_if_wide(rows: int, columns: int) -> None:
    if rows < ROWS_PER_COLUMN * columns and columns > 10:
        _advise(f"{columns:,} columns are many for {rows:,} rows")


def warn_if_optimistic(
    problem: Problem, refit: Refit, tau: Floats, rng: np.random.Generator
) -> None:
    first = rng.permutation(problem.n_rows) % 2 == 0
    one, other = (refit(np.flatnonzero(half)) for half in (first, ~first))
    cost = problem.gain(np.zeros(len(problem.counts)), np.float64)
    gained = np.where(first, one - other, other - one) * cost
    # Optimism falls with the rows, about as their root, and each half has half of them.
    optimism = gained.mean() / np.sqrt(2)
    room = tau.min() if problem.constraint.contrast == DIFFERENCE else 0
    certain = gained.sum() > STANDARD_ERRORS * np.sqrt(gained @ gained)
    if certain and optimism > max(LEAST_OPTIMISM, TAU_SHARE * room):
        _advise(
            "the model memorises its rows, and its error on new ones is about "
            f"{100 * optimism:.0f} percentage points higher"
        )
