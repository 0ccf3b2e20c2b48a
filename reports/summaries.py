"""Summaries in the shapes that plots, tables and sentences take."""

import inspect
from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairnoise._core.arguments import check_text, check_type, column_names
from fairnoise._core.errors import InputError, unknown
from fairnoise.benchmarks import summarize
from fairnoise.benchmarks.performance.words import setting


def measure(
    table: pd.DataFrame, estimate: str, by: Sequence[str] = (), name: str = "mean", **options: Any
) -> pd.DataFrame:
    """One measure of `summarize`: the columns of `by`, then value, mcse, usable and failed."""
    by = column_names("by", check_type("table", table, pd.DataFrame, "a data frame"), by)
    check_text("name", name)
    allowed = inspect.signature(summarize).parameters.keys() - {"table", "estimate", "by"}
    if strangers := options.keys() - allowed:
        raise unknown("option", min(strangers), sorted(allowed))
    summary = summarize(table, estimate=estimate, by=by, **options)
    if len(summary) and name not in set(summary["measure"]):
        raise unknown("measure for these inputs:", name, summary["measure"].unique())
    summary = summary[summary["measure"] == name].drop(columns="measure").reset_index(drop=True)
    summary = summary.rename(columns={summary.columns[-1]: "usable"})
    failed = table["status"] != "ok" if "status" in table else pd.Series(False, table.index)
    if not by:
        return summary.assign(failed=failed.sum())
    groups = failed.groupby([table[column] for column in by], dropna=False, observed=True)
    return summary.assign(failed=groups.sum().to_numpy())


def means(table: pd.DataFrame, outputs: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
    """The mean of each output `x` beside `x_mcse`, the fewest usable replicates, and failures."""
    by = column_names("by", check_type("table", table, pd.DataFrame, "a data frame"), by)
    if not (outputs := column_names("outputs", table, outputs)):
        raise InputError("outputs must name at least one column")
    parts = {output: measure(table, output, by) for output in outputs}
    first = parts[outputs[0]]
    wide = first[by].copy()
    for output, part in parts.items():
        wide[output], wide[f"{output}_mcse"] = part["value"], part["mcse"]
    usable = pd.concat([part["usable"] for part in parts.values()], axis="columns")
    return wide.assign(usable=usable.min(axis="columns"), failed=first["failed"])


def slices(summary: pd.DataFrame, keys: Sequence[str]) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each combination of `keys`, with its name."""
    groups = summary.groupby(list(keys), dropna=False)
    return [(setting(dict(zip(keys, values, strict=True))), rows) for values, rows in groups]
