"""How often the interval of `estimate_gap` covers a fixed classifier's gap, and how wide it is."""

import math
import warnings
from functools import partial

from fairnoise._core.checks import check_rate
from fairnoise._core.errors import FairnoiseWarning
from fairnoise.benchmarks.spec.kind import Axis, Kind, Outputs, Undefined
from fairnoise.benchmarks.spec.populations import noise_of, sample_of, with_population
from fairnoise.benchmarks.spec.row import Row
from fairnoise.estimators import estimate_gap
from fairnoise.simulator.measures.registry import CONSTRAINTS
from fairnoise.simulator.noise.known import check_known

from ._fixed_rule import predictions, record


def replicate(row: Row) -> Outputs:
    sample = sample_of(row)
    y_pred = predictions(row)
    noise = check_known(noise_of(row))
    with warnings.catch_warnings(action="ignore", category=FairnoiseWarning):
        found = estimate_gap(
            y_pred, sample.a_noisy, noise, sample.y, row["constraint"], row["confidence"]
        )
    estimate, naive = (
        Undefined(found.notes[0]) if math.isnan(value) else value
        for value in (found.estimate, found.naive)
    )
    ends = {"low": found.low, "high": found.high, "width": found.high - found.low}
    return {"estimate": estimate, "naive": naive, **ends}


KIND = with_population(
    Kind(
        replicate,
        axes={
            "constraint": Axis("demographic_parity", choices=list(CONSTRAINTS)),
            "confidence": Axis(0.95, check=partial(check_rate, strict=True)),
        },
        outputs={
            "estimate": "corrected gap",
            "naive": "gap between the observed groups",
            "low": "lower end of the interval",
            "high": "upper end of the interval",
            "width": "width of the interval",
        },
        may_be_undefined=("estimate", "naive"),
        record=record,
        version=2,
    )
)
