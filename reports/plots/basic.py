"""Plots of a summary with the columns value and mcse. Each draws on `ax`, and returns it."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from fairnoise._core.arguments import as_list, check_column, check_text, check_type
from fairnoise._core.checks import check_count, check_number, check_positive, check_switch
from fairnoise._core.errors import InputError
from fairnoise.benchmarks.performance.words import show

from .style import GUIDE, axis_label, method_style, series_styles

Z = 1.96
PANEL_INCHES = (3.3, 2.7)
BANDS = "Bands and bars are 95% Monte Carlo intervals: 1.96 standard errors on each side."


def panels(
    count: int = 1,
    *,
    columns: int = 3,
    sharey: bool = False,
    size: tuple[float, float] | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, each `size` inches, in rows of `columns`. It needs no pyplot."""
    count = check_count("count", count, minimum=0)
    columns = max(1, min(count, check_count("columns", columns)))
    check_switch("sharey", sharey)
    if size is None:
        size = PANEL_INCHES if count > 1 else (5.6, 3.5)
    inches = [check_positive("size", side) for side in as_list("size", size, object, "two numbers")]
    if len(inches) != 2:
        raise InputError(f"size must be a width and a height; got {size!r:.60}")
    rows = math.ceil(count / columns)
    width, height = inches
    figure = Figure(figsize=(width * columns, height * rows + 0.3), layout="constrained")
    axes: list[Axes] = []
    for position in range(1, count + 1):
        ax = figure.add_subplot(
            rows, columns, position, sharey=axes[0] if sharey and axes else None
        )
        ax.spines[["top", "right"]].set_visible(False)
        axes.append(ax)
    return figure, axes


def check_frame(frame: pd.DataFrame, numeric: Sequence[str], **keys: str) -> None:
    """Refuse all but a data frame with numbers in the columns `numeric`, and the columns `keys`."""
    check_type("the table to plot", frame, pd.DataFrame, "a data frame")
    for name, column in keys.items():
        check_column(name, frame, column)
    for column in numeric:
        values = frame[check_column("a column to plot", frame, column)]
        if not pd.api.types.is_numeric_dtype(values.dropna().infer_objects()) and values.count():
            raise InputError(f"the column {column!r} must hold numbers; it holds {values.dtype}")


def series_column(summary: pd.DataFrame, by: str | None) -> str | None:
    """The column that tells lines apart. The default, method, need not be there."""
    if by is None or (isinstance(by, str) and by == "method" and by not in summary):
        return None
    return check_column("by", summary, by)


def axes_for(ax: Axes | None) -> Axes:
    """`ax`, or new axes that a notebook shows."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    return check_type("ax", ax, Axes, "matplotlib axes")


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)


def require_single(summary: pd.DataFrame, *columns: str | None) -> None:
    """Refuse to draw several values at one place, which would hide all but one."""
    keys = [column for column in columns if column is not None]
    if summary.duplicated(keys).any():
        raise InputError(
            f"the summary has several rows for one {' and '.join(keys)}: select one measure, and "
            "one value of each other column"
        )


def series(summary: pd.DataFrame, by: str | None) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each line's rows, with its style and label."""
    if by is None:
        yield summary, series_styles(None, [None])[None]
        return
    names = summary[by].astype(object).fillna(show(None))
    for value, style in series_styles(by, list(names.unique())).items():
        label = value if isinstance(value, str) else f"{axis_label(by).split()[-1]} = {show(value)}"
        if by == "scale":
            label = f"scale {value:.3g}"
        # Matplotlib leaves a label with a leading underscore out of the legend.
        yield summary[names == value], style | {"label": "\u200b" * label.startswith("_") + label}


def add_legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(frameon=False, fontsize="small").get_texts():
            text.set_parse_math(False)


def legend(figure: Figure) -> Figure:
    """Replace the panels' legends by one below the figure."""
    check_type("figure", figure, Figure, "a matplotlib figure")
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if (own := ax.get_legend()) is not None:
            own.remove()
    if entries:
        fitting = int(figure.get_figwidth() / (0.6 + 0.07 * max(map(len, entries))))
        rows = math.ceil(len(entries) / max(1, fitting))
        figure.set_figheight(figure.get_figheight() + 0.2 * (rows - 1))
        shared = figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside lower center",
            ncols=math.ceil(len(entries) / rows),
            frameon=False,
            fontsize="small",
        )
        for text in shared.get_texts():
            text.set_parse_math(False)
    return figure


def log_ticks(axis: Axis, values: Any) -> None:
    positive = np.asarray(values, dtype=float)
    positive = positive[positive > 0]
    decades = np.log10(positive.max() / positive.min()) if len(positive) else 1
    steps = (1,) if decades > 2.2 else (1, 3) if decades > 1.3 else (1, 2, 5)
    # Side by side, labels as long as 100,000 and 1,000,000 would run into each other.
    base = 100 if decades > 3.5 and isinstance(axis, XAxis) else 10
    axis.set_major_locator(LogLocator(base, subs=steps if decades > 0.5 else (1, 1.5, 2, 3, 5, 7)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: show(float(f"{value:.6g}"))))
    axis.set_minor_locator(NullLocator())
    axis.set_minor_formatter(NullFormatter())


def lines(
    summary: pd.DataFrame,
    x: str,
    by: str | None = "method",
    *,
    xlabel: str | None = None,
    ylabel: str = "value",
    logx: bool = False,
    logy: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The value against `x`: a line for each value of `by`, in a 95% Monte Carlo band."""
    check_frame(summary, ["value", "mcse"], x=x)
    by = series_column(summary, by)
    check_text("xlabel", xlabel, optional=True)
    check_text("ylabel", ylabel)
    check_switch("logy", logy)
    if check_switch("logx", logx):
        check_frame(summary, [x])
    require_single(summary, x, by)
    ax = axes_for(ax)
    for rows, style in series(summary.sort_values(x), by):
        at, value, half = rows[x].to_numpy(), rows["value"].to_numpy(), Z * rows["mcse"].to_numpy()
        ax.plot(at, value, markersize=4.5, linewidth=1.3, **style)
        if len(rows) > 1:
            ax.fill_between(at, value - half, value + half, color=style["color"], alpha=0.18, lw=0)
        else:
            ax.errorbar(at, value, half, color=style["color"], linewidth=1)
    if logx:
        ax.set_xscale("log")
        log_ticks(ax.xaxis, summary[x])
    if logy and (summary["value"] > 0).any():
        ax.set_yscale("log")
        log_ticks(ax.yaxis, summary["value"])
    label_axes(ax, xlabel or axis_label(x), ylabel)
    add_legend(ax)
    return ax


def dots(
    summary: pd.DataFrame, y: str = "method", *, xlabel: str = "value", ax: Axes | None = None
) -> Axes:
    """A point and its 95% Monte Carlo interval for each row, from the top down."""
    check_frame(summary, ["value", "mcse"], y=y)
    check_text("xlabel", xlabel)
    require_single(summary, y)
    ax = axes_for(ax)
    for position, (name, value, mcse) in enumerate(summary[[y, "value", "mcse"]].to_numpy()):
        style = method_style(str(name) if y in ("method", "estimator") else "cor_scale")
        ax.errorbar(value, position, xerr=Z * mcse, markersize=5, linewidth=1.3, **style)
    names = [textwrap.fill(show(name), 32) for name in summary[y]]
    ax.set_yticks(range(len(summary)), names, parse_math=False)
    ax.set_ylim(len(summary) - 0.5, -0.5)
    ax.grid(axis="y", color="0.92")
    label_axes(ax, xlabel, axis_label(y))
    return ax


def tau_line(tau: float | None = None, *, ax: Axes) -> Axes:
    """The tolerance: a level line at `tau`, or the diagonal where τ is the horizontal axis."""
    check_type("ax", ax, Axes, "matplotlib axes")
    style: dict[str, Any] = GUIDE | {"zorder": 1}
    if tau is None:
        ends = np.linspace(ax.dataLim.x0, ax.dataLim.x1, 20)
        ax.plot(ends, ends, label="tolerance τ", **style)
    else:
        ax.axhline(check_number("tau", tau), label="tolerance τ", **style)
    add_legend(ax)
    return ax
