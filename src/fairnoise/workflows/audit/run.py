"""The true gap of the predictions in a user's table, whose groups are noisy."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise import estimators
from fairnoise._core.checks import Floats, Ints, check_positive, check_rate
from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise._core.tables import (
    Column,
    TableFormat,
    check_values,
    complete_rows,
    fold,
    listing,
    read_columns,
)
from fairnoise.simulator.groups import label_array
from fairnoise.simulator.measures.registry import get_constraint

from .noise import Assumed
from .rates import check_stated_rates
from .result import Audit

MAX_TESTED_ROWS = 20_000
Rate = float | tuple[float, float] | None


def _outcomes(columns: list[Column], positive: Sequence[Any]) -> list[Floats]:
    """The predictions, then any labels. Each column takes the positive word that it has."""
    found, unused = [], {fold(word) for word in positive}
    for position, column in enumerate(columns):
        words = column.two_words()
        own = [word for word in map(fold, positive) if word in words]
        if len(own) > 1:
            raise InputError(f"both values of column {column.name!r} are given as `positive`")
        if len(words) == 1 and not column.number_like().all():
            own = own or list(map(fold, positive))[:1]
        unused -= set(own)
        found.append(column.binary(own[0] if own else None, fractions=position == 0))
    if unused:
        raise InputError(f"no column of two values has the `positive` {listing(sorted(unused))}")
    return found


def _true_groups(truth: Column, names: list[str]) -> tuple[NDArray[np.bool_], Ints]:
    """Which rows have a true group, and those groups."""
    known = ~truth.absent(names)[truth.codes]
    if not known.any():
        raise InputError(f"column {truth.name!r} has no true group in any row that is used")
    return known, truth.select(known).groups(names)[0]


def _test_assumption(
    known: NDArray[np.bool_], true_codes: Ints, codes: Ints, predicted: Floats, y: Floats | None
) -> estimators.AssumptionTest:
    chosen = np.random.default_rng(0).permutation(len(true_codes))[:MAX_TESTED_ROWS]
    rows = np.flatnonzero(known)[chosen]
    return estimators.mc_assumption_test(
        predicted[rows, None],
        codes[rows],
        true_codes[chosen],
        y=None if y is None else y[rows],
        random_state=0,
    )


def audit(
    table: Any,
    *,
    prediction: str,
    group: str,
    label: str | None = None,
    constraint: str = "demographic_parity",
    noise: Any = None,
    rho_plus: Rate = None,
    rho_minus: Rate = None,
    alpha: Rate = None,
    beta: Rate = None,
    epsilon: Rate = None,
    groups: Sequence[Any] | None = None,
    positive: str | Sequence[str] = (),
    confidence: float = 0.95,
    tau: float | None = None,
    true_group: str | None = None,
    **form: Any,
) -> Audit:
    """Estimate the gap between the true groups from a file or a data frame.

    Parameters
    ----------
    prediction, group, label : the columns of decisions or probabilities, of the noisy group, and
        of the true outcome, which only some constraints need.
    noise : a noise model or its file. Or give `rho_plus` and `rho_minus`, `alpha` and `beta`, or
        `epsilon`, each a number or a (low, high) range. With none of them, the table's side file.
    groups : the groups' names, group 0 first. Asymmetric noise on words needs them.
    positive : the word that counts as 1 in the predictions, and the one in the labels.
    tau : a tolerance, for a verdict and the noise at which it flips.
    true_group : a column with the true group of some rows, to test the stated rates, and whether
        the flips depend on the prediction or the label. Refuted rates leave no verdict.
    form : `delimiter`, `decimal`, `sheet` and `missing`, for a file that is ambiguous.

    Examples
    --------
    >>> import pandas as pd
    >>> hired = ["yes"] * 60 + ["no"] * 40 + ["yes"] * 46 + ["no"] * 54
    >>> table = pd.DataFrame({"hired": hired, "sex": ["m"] * 100 + ["f"] * 100})
    >>> found = audit(table, prediction="hired", group="sex", rho_plus=0.15, rho_minus=0.15)
    >>> round(found.estimate, 3)
    0.2
    """
    if get_constraint(constraint).needs_labels and label is None:
        raise InputError(f"{constraint} needs the true outcomes: give their column as `label`")
    if tau is not None:
        check_positive("tau", tau, zero=True)
    check_rate("confidence", confidence, strict=True)
    words = check_values("positive", positive, single=True)
    rates = {"rho_plus": rho_plus, "rho_minus": rho_minus, "alpha": alpha, "beta": beta}
    assumed = Assumed.of(table, group, noise, rates | {"epsilon": epsilon})
    order = assumed.groups(groups)
    outcomes = [prediction] if label is None else [prediction, label]
    optional = [] if true_group is None else [true_group]
    columns = read_columns(table, [*outcomes, group, *optional], TableFormat.of(form))
    keep, missing = complete_rows({n: columns[n] for n in (*outcomes, group)}, {group: order})
    columns = {name: column.select(keep) for name, column in columns.items()}

    predicted, *labels = _outcomes([columns[name] for name in outcomes], words)
    y = labels[0] if labels else None
    codes, names, ordered = columns[group].groups(order)
    least, middle, most = assumed.models(names, ordered)
    observed = label_array(middle.groups)[codes]

    sensitivity = None
    if least != most or (tau is not None and None in middle.strata()):
        sensitivity = estimators.gap_sensitivity(
            predicted, observed, least, most, y, constraint, confidence, tau=tau
        )
    if sensitivity is None or least == most:
        gap = estimators.estimate_gap(predicted, observed, middle, y, constraint, confidence)
    else:
        halfway = len(sensitivity.noises) // 2
        gap, middle = sensitivity.estimates[halfway], sensitivity.noises[halfway]
    test = rate_test = None
    if true_group is not None:
        known, true_codes = _true_groups(columns[true_group], names)
        test = _test_assumption(known, true_codes, codes, predicted, y)
        rate_test = check_stated_rates(least, most, codes, known, true_codes, y)
        if rate_test.refuted:
            warnings.warn(f"the stated rates are {rate_test}", FairnoiseWarning, stacklevel=2)
    ends = sensitivity or gap
    return Audit(
        gap.estimate,
        ends.low,
        ends.high,
        gap.n,
        len(keep),
        missing,
        names,
        middle,
        tau,
        gap,
        sensitivity,
        test,
        rate_test,
    )
