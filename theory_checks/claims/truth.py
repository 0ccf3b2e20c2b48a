"""The simulator's truth about a classifier is the enumerated one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from fairnoise.simulator import FinitePopulation
from fairnoise.theory_checks.exact.comparison import Comparison, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import EVENTS, Distribution
from fairnoise.theory_checks.exact.strategies import Case, cases, cc_noises, constraints, mc_noises


def as_population(law: Distribution) -> FinitePopulation:
    """The simulator's form of a distribution, with x as the only column."""
    x, y, a = np.array(list(law.mass)).T
    return FinitePopulation.from_rows(x[:, None], y, a, list(law.mass.values()))


@claim(case=cases(st.one_of(mc_noises(), cc_noises())), constraint=constraints())
def population_truth(
    case: Case, constraint: str, passed: Callable[[Any], Any] = lambda noise: noise
) -> Iterator[Comparison]:
    """`FinitePopulation` gives the enumerated gap and error, clean and noisy (to 1e-9), and NaN for
    an undefined gap."""
    population = as_population(case.clean)
    for name, law, noise in (
        ("clean", case.clean, None),
        ("noisy", case.noisy, passed(case.noise)),
    ):
        found = population.evaluate(
            lambda X: np.array([case.f(x) for x in X[:, 0]], float), constraint, noise
        )
        yield equal(
            law.error(case.f), found.error, (f"{name} error", "the simulator's"), within=1e-9
        )
        if all(map(law.has, EVENTS[constraint])):
            yield equal(
                law.gap(case.f, constraint),
                found.gap,
                (f"{name} gap", "the simulator's"),
                within=1e-9,
            )
        else:
            yield equal("nan", str(found.gap), ("an undefined gap", "the simulator's"))


population_truth.refutes(
    "noise_left_out",
    "`FinitePopulation` gives the noisy gap and error without being told the noise.",
    constraint="demographic_parity",
    passed=lambda noise: None,
)
