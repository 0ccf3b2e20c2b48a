"""From one row per replicate to one row per performance measure."""

from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from fairnoise._core.arguments import as_list, check_column, check_type, column_names
from fairnoise._core.checks import Floats, check_number, check_rate
from fairnoise._core.errors import InputError, unknown, warn

from . import formulas

_COLUMNS = ["measure", "value", "mcse"]


def _numbers(table: pd.DataFrame, role: str, source: str | float) -> Floats:
    if not isinstance(source, str):
        return np.full(len(table), float(check_number(role, source)))
    try:
        values: Floats = table[check_column(role, table, source)].to_numpy(
            dtype=float, na_value=np.nan
        )
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{role} must be a column of numbers; {source!r} is not: {error}"
        ) from None
    return values


def _interval(
    table: pd.DataFrame, estimate: Floats, se: Floats | None, ends: list[Any], confidence: float
) -> tuple[Floats, Floats] | None:
    z = NormalDist().inv_cdf((1 + check_rate("confidence", confidence, strict=True)) / 2)
    if se is not None and (se < 0).any():
        raise InputError(f"a standard error is negative, in row {(se < 0).argmax()}")
    if all(end is None for end in ends):
        return None if se is None else (estimate - z * se, estimate + z * se)
    if any(end is None for end in ends):
        raise InputError("an interval needs both low and high")
    low, high = _numbers(table, "low", ends[0]), _numbers(table, "high", ends[1])
    if (low > high).any():
        raise InputError(f"low exceeds high, in row {(low > high).argmax()}")
    return low, high


def _covers(interval: tuple[Floats, Floats], value: Floats | float) -> Floats:
    low, high = interval
    unknown_row = np.isnan(low) | np.isnan(high) | np.isnan(value)
    return np.where(unknown_row, np.nan, (low <= value) & (value <= high))


def _partners(table: pd.DataFrame, by: list[str], method: str, reference: Any, pair: Any) -> Any:
    """For each row, the position of the reference method's row on the same data, or −1."""
    if check_column("method", table, method) not in by:
        raise InputError(f"comparing methods needs {method!r} among the columns in by")
    is_reference = table[method].isin([reference]).to_numpy()
    if not is_reference.any():
        raise unknown("reference", reference, table[method].unique())
    keys = [name for name in by if name != method] + column_names("pair", table, pair)
    if table.duplicated([*keys, method]).any():
        raise InputError(
            f"{', '.join(keys)} do not single out a data set, so the methods cannot be paired: "
            "add the other columns that vary to by or to pair"
        )
    if not keys:
        raise InputError("comparing methods needs pair, the columns that single out a data set")
    data = table.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    positions = np.full(data.max() + 1, -1)
    positions[data[is_reference]] = np.flatnonzero(is_reference)
    return positions[data]


def _groups(table: pd.DataFrame, by: list[str]) -> list[Any]:
    codes = np.zeros(len(table), dtype=int)
    if by:
        codes = table.groupby(by, dropna=False, observed=True).ngroup().to_numpy()
    if "scenario" in table.columns and "replicate" in table.columns:
        pairs = (codes.astype(np.int64) << 32) + table["replicate"].to_numpy()
        if pd.Series(pairs).duplicated().any():
            warn(
                "several scenarios are pooled, and the Monte Carlo errors treat their rows as "
                "independent draws from one law. Put every axis that varies in by, or average "
                "within each replicate first"
            )
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(table) else []


def summarize(
    table: pd.DataFrame,
    *,
    estimate: str,
    truth: float | str | None = None,
    se: str | None = None,
    low: str | None = None,
    high: str | None = None,
    by: str | Sequence[str] = (),
    confidence: float = 0.95,
    null: float = 0.0,
    reference: Any = None,
    method: str = "method",
    pair: str | Sequence[str] = "replicate",
) -> pd.DataFrame:
    """Compute a simulation's performance measures, each with its Monte Carlo standard error.

    Parameters
    ----------
    table : DataFrame
        One row for each replicate, such as `Results.table`.
    estimate : str
        The column of estimates.
    truth : float or str, optional
        The true value, or the column that holds it.
    se : str, optional
        The column of the estimates' standard errors.
    low, high : str, optional
        The columns of the confidence limits. By default, the normal interval from `se` is used.
    by : str or sequence of str, optional
        The columns to group by. Include every axis that varies.
    confidence : float, default 0.95
        The level of that normal interval.
    null : float, default 0.0
        The null value, which a replicate rejects if its interval excludes it.
    reference : object, optional
        The method to compare the others with, as a value in the column `method`.
    method : str, default "method"
        The column that names the method. With `reference`, it must be in `by`.
    pair : str or sequence of str, default "replicate"
        The columns that, with the rest of `by`, match a row to the reference method's row on the
        same data.

    Returns
    -------
    DataFrame
        The columns of `by`, then `measure`, `value`, `mcse` and `n`, the number of usable
        replicates. If `by` has a column `n`, that count is called `n_usable`. The measures are:

        - always: mean and empirical_se;
        - with `truth`: bias, mse, rmse and mae;
        - with `se`: model_se and relative_error (in per cent);
        - with an interval: rejection_rate, width and, given `truth`, coverage;
        - with `reference`: difference, relative_precision (in per cent) and, given `truth`,
          mse_difference and mae_difference.

    References
    ----------
    Morris, White and Crowther (2019).

    Examples
    --------
    >>> import pandas as pd
    >>> from fairnoise.benchmarks import summarize
    >>> summarize(pd.DataFrame({"b": [1.0, 2.0, None, 3.0]}), estimate="b", truth=1.5).round(3)[:3]
            measure  value   mcse  n
    0          mean    2.0  0.577  3
    1  empirical_se    1.0  0.500  3
    2          bias    0.5  0.577  3
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a data frame; got {type(table).__name__}")
    by = column_names("by", table, by)
    for role, column in {"estimate": estimate, "method": method}.items():
        check_type(role, column, str, "a column's name")
    if pair is not None and not isinstance(pair, str):
        as_list("pair", pair, str, "columns")
    check_type("reference", reference, Hashable, "one method's name")
    check_number("null", null)
    if taken := [name for name in by if name in _COLUMNS]:
        raise InputError(f"the summary has its own column {taken[0]!r}: rename the one in by")
    values = _numbers(table, "estimate", estimate)
    errors = None if se is None else _numbers(table, "se", se)
    truths = None if truth is None else _numbers(table, "truth", truth)
    interval = _interval(table, values, errors, [low, high], confidence)
    # A truth that varies is no part of the estimator's spread.
    centred = values if truths is None else values - truths

    recipes: dict[str, tuple[Any, ...]] = {
        "mean": (formulas.mean, values),
        "empirical_se": (formulas.standard_deviation, centred),
    }
    if truths is not None:
        recipes["bias"] = formulas.mean, centred
        recipes["mse"] = formulas.mean, centred**2
        recipes["rmse"] = formulas.root_mean, centred**2
        recipes["mae"] = formulas.mean, np.abs(centred)
    if errors is not None:
        recipes["model_se"] = formulas.root_mean, errors**2
        recipes["relative_error"] = formulas.relative_error, centred, errors
    if interval is not None:
        if truths is not None:
            recipes["coverage"] = formulas.proportion, _covers(interval, truths)
        rejects = 1 - _covers(interval, null)
        recipes["rejection_rate"] = formulas.proportion, rejects
        recipes["width"] = formulas.mean, interval[1] - interval[0]
    if reference is not None:
        partners = _partners(table, by, method, reference, pair)
        other_values, other = (np.append(v, np.nan)[partners] for v in (values, centred))
        recipes["difference"] = formulas.mean, values - other_values
        if truths is not None:
            recipes["mse_difference"] = formulas.mean, centred**2 - other**2
            recipes["mae_difference"] = formulas.mean, np.abs(centred) - np.abs(other)
        recipes["relative_precision"] = formulas.relative_precision, centred, other

    groups = _groups(table, by)
    measures = [
        (name, *formula(*(column[rows] for column in columns)))
        for rows in groups
        for name, (formula, *columns) in recipes.items()
    ]
    first = np.repeat(np.array([rows[0] for rows in groups], dtype=int), len(recipes))
    names = [*_COLUMNS, "n_usable" if "n" in by else "n"]
    keys = table[by].iloc[first].reset_index(drop=True)
    return pd.concat([keys, pd.DataFrame(measures, columns=names)], axis="columns")
