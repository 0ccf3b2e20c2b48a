"""The library's mechanisms under the privacy audit, beside versions broken on purpose."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fairnoise.simulator import CCNoise, KnownNoise, MatrixNoise, corrupt
from fairnoise.theory_checks.statistical.check import FALSE_ALARM, Finding, StatisticalCheck

from .audit import audit_privacy
from .central import laplace_mean, private_gap

RUNS = 100_000
RESPONSE_EPSILON = math.log(0.85 / 0.15)


def _respond(noise: KnownNoise, group: int, rng: np.random.Generator, size: int) -> Any:
    return corrupt(np.full(size, group), noise, rng)


def _mean(epsilon: float, first: float, rng: np.random.Generator, size: int) -> Any:
    return laplace_mean([first, *9 * [0.5]], epsilon, rng=rng, size=size)


def _gap(epsilon: float, group: int, rng: np.random.Generator, size: int) -> Any:
    # One row that is predicted 1 changes group, which moves both groups' means.
    y_pred, a = [1, *[1, 0, 0, 0, 0] * 40], [group, *[0] * 100, *[1] * 100]
    return private_gap(y_pred, a, epsilon, rng=rng, size=size)


def _audit(mechanism: Callable[..., Any], epsilon: float, rng: np.random.Generator) -> Finding:
    audit = audit_privacy(
        mechanism, 0, 1, runs=RUNS, confidence=1 - FALSE_ALARM, vectorized=True, rng=rng
    )
    evidence = f"ε ≥ {audit.epsilon_lower:.3f}, claimed {epsilon:.3f}"
    return Finding(not audit.refutes(epsilon), RUNS, "run", evidence)


def privacy_checks() -> Iterator[StatisticalCheck]:
    """Each mechanism at its stated ε, then its broken versions at the same ε."""

    def checks(
        name: str, statement: str, epsilon: float, run: Any, right: Any, **broken: tuple[str, Any]
    ) -> Iterator[StatisticalCheck]:
        yield StatisticalCheck(name, statement, partial(_audit, partial(run, right), epsilon))
        for variant, (text, wrong) in broken.items():
            yield StatisticalCheck(
                variant, text, partial(_audit, partial(run, wrong), epsilon), name
            )

    yield from checks(
        "audit_randomised_response",
        "Randomised response at ε = 1.7346 (ρ = 0.15) leaks no more than that.",
        RESPONSE_EPSILON,
        _respond,
        CCNoise.from_epsilon(RESPONSE_EPSILON),
        too_few_flips=(
            "Flipping the group with probability 0.12 is differentially private at ε = 1.7346.",
            CCNoise(0.12, 0.12),
        ),
        one_sided_flips=(
            "Flipping only one group, with ρ = 0.15, is differentially private at ε = 1.7346.",
            CCNoise.censored(0.15),
        ),
    )
    yield from checks(
        "audit_three_groups",
        "Randomised response among three groups at ε = 1 leaks no more than that.",
        1.0,
        _respond,
        MatrixNoise.from_epsilon(1.0, 3),
        two_group_rate=(
            "Randomised response among three groups is differentially private at ε = 1 when it "
            "keeps the true group as often as it would among two.",
            MatrixNoise.from_epsilon(1 + math.log(2), 3),
        ),
    )
    yield from checks(
        "audit_laplace_mean",
        "The Laplace mean at ε = 1 leaks no more than that.",
        1.0,
        _mean,
        1.0,
        half_the_scale=(
            "The Laplace mean is differentially private at ε = 1 with half the required noise.",
            2.0,
        ),
    )
    yield from checks(
        "audit_private_gap",
        "The private gap at ε = 1 leaks no more than that.",
        1.0,
        _gap,
        1.0,
        half_the_scale=(
            "The private gap is differentially private at ε = 1 with half the required noise.",
            2.0,
        ),
    )
