"""A method learns from a noisy sample, and is scored by the population's own gap and error."""

from functools import lru_cache

from fairnoise._core.checks import check_positive
from fairnoise.benchmarks.spec.kind import Axis, Kind, Outputs, Undefined
from fairnoise.benchmarks.spec.populations import (
    noise_of,
    population_of,
    training_sample,
    with_population,
)
from fairnoise.benchmarks.spec.row import Row
from fairnoise.learners import best_fair_classifier
from fairnoise.simulator import FinitePopulation, Population
from fairnoise.simulator.noise.channel import Noise

from . import _learning

MAX_POINTS = 1000  # with more distinct points, the best classifier of all memorises the labels
AXES = {**_learning.AXES, "margin": Axis(check=check_positive)}
OUTPUTS = {
    "population_gap": "population gap",
    "population_error": "population error",
    **_learning.OUTPUTS,
    "within_margin": "share of gaps within τ + margin",
    "excess_error": "error above the best fair classifier's",
    "population_ratio": "least group mean over the greatest",
    "integration_se": "standard error of the gap's integration",
}
MAY_BE_UNDEFINED = (
    *_learning.MAY_BE_UNDEFINED,
    "within_margin",
    "excess_error",
    "population_ratio",
)


@lru_cache(maxsize=256)
def least_error(population: Population, constraint: str, tau: float) -> float | None:
    """The error of the best classifier of all within τ, on a small finite population."""
    if not isinstance(population, FinitePopulation) or len(population.support[1]) > MAX_POINTS:
        return None
    return best_fair_classifier(population, constraint, tau).error


def score(row: Row, noise: Noise) -> Outputs:
    """Learn from the row's sample under `noise`, and give every output."""
    population, tau = population_of(row), row["tau"]
    sample = training_sample(row, noise, counted=_learning.takes_counts(row))
    predictor, outputs = _learning.learn(row, sample, noise)
    reads = _learning.noise_read(predictor, population, noise)
    truth = population.evaluate(
        predictor, row["constraint"], reads=reads, rng=row.data_rng("integration")
    )
    gap = Undefined(truth.reason) if truth.reason else truth.gap
    if (least := least_error(population, row["constraint"], tau)) is not None:
        outputs["excess_error"] = truth.error - least
    if row["margin"] is not None:
        outputs["within_margin"] = abs(truth.gap) <= tau + row["margin"] + _learning.ROUNDING
    ratios = [min(means) / max(means) for means in truth.means.values() if max(means) > 0]
    return outputs | {
        "population_gap": gap,
        "population_error": truth.error,
        **_learning.against_tau(gap, tau),
        "population_ratio": min(ratios) if ratios else Undefined("every group's mean is 0"),
        "integration_se": truth.gap_se,
    }


def replicate(row: Row) -> Outputs:
    return score(row, noise_of(row))


KIND = with_population(
    Kind(
        replicate,
        axes=AXES,
        outputs=OUTPUTS,
        may_be_undefined=MAY_BE_UNDEFINED,
        settle=_learning.settle,
        version=_learning.VERSION,
    )
)
