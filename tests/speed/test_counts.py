"""Drawing counts against drawing rows, for a fixed classifier and for a learned one.

For the fixed one, both sides make the same number of replicates. The rows come from the cheapest
population there is, with one binary column that holds the prediction.
"""

import numpy as np
import pytest

from fairnoise.benchmarks import Study
from fairnoise.benchmarks.execution.worker import Runner
from fairnoise.benchmarks.spec.plan import make_plan
from fairnoise.learners import FairClassifier, NoiseTolerantClassifier
from fairnoise.simulator import FinitePopulation, MCNoise, get_population
from fairnoise.theory_checks import GapSetting, draw_gaps

N, REPLICATES = 100_000, 200
NOISE = MCNoise(0.1, 0.2, 0.4)
FIXED = pytest.mark.benchmark(group="fixed classifier, n = 100,000")


@FIXED
def test_rows(benchmark):
    population = FinitePopulation.from_rows(
        [[0], [1], [0], [1]], [0] * 4, [0, 0, 1, 1], [6, 4, 4, 6]
    )
    rng = np.random.default_rng(0)

    def gap():
        sample = population.sample(N, NOISE, rng=rng)
        means = np.bincount(sample.a_noisy, sample.X[:, 0]) / np.bincount(sample.a_noisy)
        return (means[1] - means[0]) / NOISE.scale

    benchmark.extra_info["peer"] = True
    gaps = benchmark.pedantic(lambda: [gap() for _ in range(REPLICATES)], rounds=3)
    assert np.mean(gaps) == pytest.approx(0.2, abs=0.002)


@FIXED
def test_counts(benchmark):
    gaps = benchmark(lambda: draw_gaps(GapSetting(NOISE), N, 0.6, 0.4, size=REPLICATES, rng=0))
    assert gaps.mean() == pytest.approx(0.2, abs=0.002)


def learned_replicate(learner):
    """One replicate of a study at a million rows. A learner given as an object is fed rows."""
    grid = {"population": "discrete", "n": 10**6, "alpha": 0.15, "beta": 0.15, "tau": 0.1}
    job = make_plan(Study("generalization", grid | {"learner": learner})).job
    runner = Runner(job)
    runner.prepare([(0, 0)])
    return lambda: runner.kind.replicate(runner.row((0, 0), {}))


@pytest.mark.benchmark(group="learned classifier, n = 1,000,000")
def test_learning_from_drawn_rows(benchmark):
    """The least that a replicate on rows must do: draw, fit and evaluate."""
    population, noise = get_population("discrete"), MCNoise(0.15, 0.15)

    def gap():
        data = population.sample(10**6, noise, rng=0)
        model = NoiseTolerantClassifier(noise=noise, tau=0.1)
        return population.gap(model.fit(data.X, data.y, sensitive_features=data.a_noisy))

    benchmark.extra_info["peer"] = True
    assert benchmark.pedantic(gap, rounds=3) == pytest.approx(0.1, abs=0.006)


@pytest.mark.benchmark(group="learned classifier, n = 1,000,000")
def test_learning_from_counts(benchmark):
    counted = benchmark.pedantic(learned_replicate("fair"), rounds=50, warmup_rounds=1)
    repeated = learned_replicate(FairClassifier())()
    for output in ("population_gap", "population_error", "train_gap"):
        assert counted[output] == pytest.approx(repeated[output], abs=1e-4)
