"""Checks of the columns that carry evidence: probabilities, weights and chances."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, as_floats, as_vector
from fairnoise._core.errors import InputError
from fairnoise._core.features import as_features, as_pandas, is_frame
from fairnoise.simulator.groups import as_column, check_group_labels, intersections

SURGEO_GROUPS = ("white", "black", "api", "native", "multiple", "hispanic")
ROUNDING = 0.005  # of one probability that is given to two places


class Origin(NamedTuple):
    """How a message names the values, and the number that the user knows each row by."""

    name: str
    lines: NDArray[np.integer[Any]] | None = None

    def row(self, position: int) -> str:
        return f"row {position if self.lines is None else self.lines[position]}"


def _by_group(values: Any) -> tuple[Floats, list[Hashable] | None]:
    """The numbers, and the groups that their columns name."""
    if hasattr(values, "column_names") or is_frame(values):
        frame = as_pandas(as_features(values))
        if set(SURGEO_GROUPS) <= set(frame.columns):
            frame = frame[list(SURGEO_GROUPS)]
        if frame.shape[1] > 1:
            numbers = (
                frame.astype(object).where(frame.notna(), np.nan)
                if frame.isna().any(axis=None)
                else frame
            )
            return as_floats("group_proba", numbers), list(frame.columns)
        values = frame.iloc[:, 0]
    if hasattr(values, "iloc") and values.dtype.kind in "iuf":
        values = values.to_numpy(float, na_value=np.nan)
    numbers = as_floats("group_proba", values)
    if numbers.ndim not in (1, 2) or numbers.size == 0:
        raise InputError(
            f"group_proba must have a column for each group; got shape {numbers.shape}"
        )
    return numbers.reshape(len(numbers), -1), None


def _in_per_cent(numbers: Floats) -> bool:
    if numbers.shape[1] > 1:
        return bool(abs(np.median(numbers.sum(axis=1)) - 100) < 5)
    return bool(10 <= numbers.max() <= 100 and (numbers > 1).sum() >= (numbers > 0).sum() / 20)


def read_probabilities(
    values: Any, groups: Sequence[Hashable] | None, origin: Origin | None = None
) -> tuple[Floats, tuple[Hashable, ...]]:
    """Probabilities shaped (rows, groups), with NaN in a row that has none, and the groups.

    One column is the probability of group 1. A frame's columns name the groups, and of a frame
    from surgeo only its six probabilities are read.
    """
    origin = origin or Origin("group_proba")
    numbers, named = _by_group(values)
    numbers = np.asfortranarray(numbers)  # sums over a few columns are many times faster so
    missing = np.isnan(numbers)
    if len(partly := np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1))):
        raise InputError(
            f"{origin.name} has only some of its probabilities in {origin.row(partly[0])}"
        )
    if missing.all():
        raise InputError(f"{origin.name} holds no probabilities: every value is missing")
    if np.nanmax(numbers) > 1 and _in_per_cent(numbers[~missing[:, 0]]):
        numbers, unit = numbers / 100, 100
    else:
        unit = 1
    if (outside := (numbers < -1e-9) | (numbers > 1 + 1e-9)).any():
        row, column = np.argwhere(outside)[0]
        raise InputError(
            f"{origin.name} must hold probabilities in [0, 1], or per cents; {origin.row(row)} has "
            f"{numbers[row, column] * unit:g}, which is outside that range"
        )
    if numbers.shape[1] == 1:
        numbers = np.array([1 - numbers[:, 0], numbers[:, 0]]).T
    k, sums = numbers.shape[1], numbers.sum(axis=1)
    if len(off := np.flatnonzero(np.abs(sums - 1) > min(ROUNDING * k, 0.05) + 1e-9)):
        raise InputError(
            f"each row of {origin.name} must sum to {unit}, but {origin.row(off[0])} sums to "
            f"{sums[off[0]] * unit:.4g} ({len(off):,} rows are off by more than rounding). Give a "
            "column for every group"
        )
    labels = check_group_labels(groups, k) or tuple(named or range(k))
    if named is not None and set(labels) == set(named) and list(labels) != named:
        numbers = numbers[:, [named.index(label) for label in labels]]
    proxy = numbers / sums[:, None]
    return proxy.clip(0, 1, out=proxy), labels


def read_survey_weights(
    values: Any, name: str = "survey_weight", lines: NDArray[np.integer[Any]] | None = None
) -> Floats:
    """Weights from 0 up, scaled to a mean of 1."""
    weights = as_vector(name, values)
    if weights.min() < 0:
        row = Origin(name, lines).row(int(weights.argmin()))
        raise InputError(f"{name} must not be negative; {row} has the weight {weights.min():g}")
    if weights.max() == 0:
        raise InputError(f"{name} is 0 in every row")
    return np.asarray(weights / weights.mean())


def read_chances(
    validated: NDArray[np.bool_], chance: Any, strata: Any, origin: Origin | None = None
) -> Floats:
    """Each row's chance of being validated: given, its stratum's share, or the overall share."""
    import pandas as pd

    origin = origin or Origin("chance")
    if chance is not None and strata is not None:
        raise InputError("give the validated rows' `chance` or their `strata`, and not both")
    if chance is not None:
        chances = as_vector(origin.name, chance)
        if chances.min() <= 0 or chances.max() > 1:
            row = int(((chances <= 0) | (chances > 1)).argmax())
            raise InputError(
                f"{origin.name} must be above 0 and at most 1 in every row, validated or not; "
                f"{origin.row(row)} has {chances[row]:g}"
            )
        return chances
    if strata is None:
        return np.full(len(validated), validated.mean())
    if not isinstance(strata, pd.Categorical):
        strata = as_column("strata", intersections(strata))
    codes, names = pd.factorize(strata, use_na_sentinel=False)
    shares = np.bincount(codes, validated) / np.bincount(codes)
    if shares.min() == 0:
        raise InputError(f"the stratum {names[shares.argmin()]!r} has no validated row")
    return np.asarray(shares[codes])
