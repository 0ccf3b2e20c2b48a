"""What is learned from which population, and the study that simulates it at given sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fairnoise.benchmarks import Plugin, Study
from fairnoise.benchmarks.methods.training import COUNTING_LEARNERS
from fairnoise.benchmarks.spec.populations import draws_counts
from fairnoise.simulator import FinitePopulation, GaussianPopulation, KnownNoise, Population
from fairnoise.simulator.measures.registry import get_constraint

MOST_ROWS, MOST_COUNTED_ROWS = 10**6, 10**9
# Rough CPU seconds. They set the default number of replicates, which a clock would make differ
# from run to run.
FIT, FIT_PER_CELL, INTEGRATION = 0.008, 1.3e-7, 0.08
GUARANTEE, GUARANTEE_PER_ROW = 0.05, 6e-6
AUTO_ESTIMATOR, OTHER_ESTIMATOR = 0.65, 0.04
SEVERAL_GAPS, OTHER_LEARNER = 4, 30  # factors on a fit


def label_of(value: str | Plugin) -> str:
    return value if isinstance(value, str) else value.label


@dataclass(frozen=True, eq=False)
class Setting:
    """`source` and `knobs` state `population` as a study's grid does.

    With `guarantee`, a confidence, the guaranteed classifier is fitted beside Algorithm 1's.
    """

    population: Population
    source: str | Plugin
    knobs: Mapping[str, float]
    noise: KnownNoise
    constraint: str
    tau: float
    learner: str | Plugin
    estimator: str | Plugin | None
    guarantee: float | None

    @cached_property
    def columns(self) -> int:
        return int(self.population.rows(1).X.shape[1])

    @property
    def methods(self) -> list[str]:
        """Algorithm 1, and then the guarantee if it is asked for."""
        names = ["cor_scale"] if self.guarantee is None else ["cor_scale", "guaranteed"]
        return names if self.estimator is None else [f"{name}_est" for name in names]

    def _counted(self, n: int) -> bool:
        plain = self.methods == ["cor_scale"] and self.learner in COUNTING_LEARNERS
        return plain and draws_counts(self.population, n)

    @property
    def most_rows(self) -> int:
        return MOST_COUNTED_ROWS if self._counted(MOST_ROWS) else MOST_ROWS

    def seconds(self, n: int) -> float:
        """About the CPU time of one replicate."""
        population, fitted, scoring = self.population, n, 0.0
        if isinstance(population, FinitePopulation):
            size = len(population.rows().y)
            scoring = FIT_PER_CELL * size * self.columns
            fitted = min(n, size * population.n_groups) if self._counted(n) else n
        elif not (isinstance(population, GaussianPopulation) and self.learner == "fair"):
            scoring = INTEGRATION
        fit = FIT + FIT_PER_CELL * fitted * (self.columns + 2)
        if population.n_groups > 2 or len(get_constraint(self.constraint).rates) > 1:
            fit *= SEVERAL_GAPS
        if self.learner not in COUNTING_LEARNERS:
            fit *= OTHER_LEARNER
        if self.estimator is not None:
            fit += AUTO_ESTIMATOR if self.estimator == "auto" else OTHER_ESTIMATOR
        if self.guarantee is not None:
            fit += GUARANTEE + GUARANTEE_PER_ROW * n
        return fit + scoring

    def study(self, sizes: Sequence[int], replicates: int, seed: int, **axes: object) -> Study:
        grid = {
            "population": self.source,
            **self.knobs,
            "noise": Plugin.of(self.noise, "the noise"),
            "constraint": self.constraint,
            "tau": self.tau,
            "learner": self.learner,
            "estimator": self.estimator,
            "confidence": self.guarantee,
            "method": self.methods,
            "n": list(sizes),
        }
        name = f"n = {', '.join(f'{n:,}' for n in sizes)}"
        return Study("generalization", grid | axes, replicates=replicates, seed=seed, name=name)
