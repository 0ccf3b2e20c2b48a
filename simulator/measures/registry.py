"""The measures by name."""

from collections.abc import Mapping
from dataclasses import replace

from fairnoise._core.errors import InputError, unknown
from fairnoise._core.files import T

from .calibration import calibration
from .contrasts import CONTRASTS
from .measure import EVERYONE, NEGATIVES, POSITIVES, Confusion, GroupRate, Measure

SELECTION = GroupRate("all", Confusion(tp=1, fp=1), EVERYONE)
ERROR = GroupRate("all", Confusion(fp=1, fn=1), EVERYONE)
TRUE_POSITIVE = GroupRate("y=1", Confusion(tp=1), POSITIVES)
FALSE_POSITIVE = GroupRate("y=0", Confusion(fp=1), NEGATIVES)
PRECISION = GroupRate("a prediction of 1", Confusion(tp=1), Confusion(tp=1, fp=1))

MEASURES = {
    measure.name: measure
    for measure in (
        Measure("demographic_parity", (SELECTION,)),
        Measure("equal_opportunity", (TRUE_POSITIVE,)),
        Measure("false_positive_rate", (FALSE_POSITIVE,)),
        Measure("equalized_odds", (TRUE_POSITIVE, FALSE_POSITIVE)),
        Measure("error_rate", (ERROR,)),
        Measure("predictive_parity", (PRECISION,)),
        calibration(),
    )
}
CONSTRAINTS = {name: measure for name, measure in MEASURES.items() if measure.is_constraint}


def _named(what: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise unknown(what, name, choices)
    return choices[name]


def get_measure(name: str, contrast: str = "difference", bins: int | None = None) -> Measure:
    measure = _named("constraint", name, MEASURES)
    if bins is not None:
        if name != "calibration":
            raise InputError(f"bins is for calibration, and {name} has none")
        measure = calibration(bins)
    return replace(measure, contrast=_named("contrast", contrast, CONTRASTS))


def get_constraint(name: str, contrast: str = "difference") -> Measure:
    """A measure that a learner can hold."""
    return get_measure(_named("constraint", name, CONSTRAINTS).name, contrast)
