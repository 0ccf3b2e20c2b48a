"""The paper's design: split a table, corrupt the groups, and score on the held-out true groups."""

from functools import partial

import numpy as np

from fairnoise._core.checks import check_rate
from fairnoise._core.errors import InputError
from fairnoise._core.features import take_rows
from fairnoise.benchmarks.spec.kind import Axis, Kind, Outputs
from fairnoise.benchmarks.spec.populations import noise_of, population_of, with_population
from fairnoise.benchmarks.spec.row import Row, Scalar, Values
from fairnoise.simulator import FinitePopulation, Sample, corrupt
from fairnoise.simulator.groups import label_array
from fairnoise.simulator.noise.known import check_known, is_known

from . import _learning


def _split(row: Row, rng: np.random.Generator) -> list[Sample]:
    population = population_of(row)
    rows = population.rows()
    noise = check_known(noise_of(row))
    a = label_array(population.groups)[rows.a]
    a_noisy, order = corrupt(a, noise, rng), rng.permutation(len(a))
    parts = np.split(order, [round((1 - row["test_share"]) * len(a))])
    return [Sample(take_rows(rows.X, i), rows.y[i], a[i], a_noisy[i]) for i in parts]


def replicate(row: Row) -> Outputs:
    train, test = row.shared("split", partial(_split, row))
    predictor, outputs = _learning.learn(row, train, noise_of(row))
    rate = _learning.rate_on(predictor, test)
    gap, error = _learning.gap_on(rate, test, row), np.abs(rate - test.y).mean()
    return outputs | {"test_gap": gap, "test_error": error} | _learning.against_tau(gap, row["tau"])


def _settle(values: Values) -> dict[str, Scalar]:
    population = population_of(values)
    if not isinstance(population, FinitePopulation) or np.ptp(population.rows().weights) > 0:
        raise InputError("holdout splits a table of equally weighted rows; use generalization")
    if values["n"] is not None:
        raise InputError("holdout uses every row of the table: leave n out, or use generalization")
    if values["noise"] is not None and not is_known(values["noise"]):
        raise InputError(
            "holdout takes only noise that depends on the true group alone; use generalization"
        )
    return _learning.settle(values)


KIND = with_population(
    Kind(
        replicate,
        axes={
            "n": Axis(data=True),
            "test_share": Axis(0.2, check=partial(check_rate, strict=True), data=True),
            **_learning.AXES,
        },
        outputs={"test_gap": "test gap", "test_error": "test error", **_learning.OUTPUTS},
        may_be_undefined=_learning.MAY_BE_UNDEFINED,
        settle=_settle,
        version=_learning.VERSION,
    )
)
