"""Plots of a summary with the columns value and mcse. Each draws on `ax`, and returns it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from fairnoise._core.arguments import as_list, check_column, check_text, check_type
from fairnoise._core.checks import check_count, check_number, check_positive, check_switch
from fairnoise._core.errors import InputError
from fairnoise.benchmarks.performance.words import show
from fairnoise.reports.choices import chosen
from fairnoise.reports.names import METHOD_COLUMNS, place, readable_variant

from .figure import PaperFigure
from .style import GUIDE, axis_label, method_style, method_styles, series_styles
from .ticks import log_ticks as log_ticks
from .wrapping import wrap

Z = 1.96
PANEL_INCHES = (3.3, 2.7)
BANDS = "Bands and bars are 95% Monte Carlo intervals: 1.96 standard errors on each side."
# On a logarithmic axis, a band whose lower edge is below this share of the value floods the plot.
LEAST_EDGE = 0.25
# The methods in the rows of each `dots` plot, from the top down.
DOT_ROWS: WeakKeyDictionary[Axes, list[str]] = WeakKeyDictionary()
# The column that each axis shows, where that is known.
AXIS_COLUMNS: WeakKeyDictionary[Any, str | None] = WeakKeyDictionary()
_COLOURS: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


def panels(
    count: int = 1,
    *,
    columns: int = 3,
    sharey: bool = False,
    size: tuple[float, float] | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure with several panels, in rows. It needs no pyplot.

    Parameters
    ----------
    count : int, default 1
        The number of panels.
    columns : int, default 3
        The most panels in a row.
    sharey : bool, default False
        Whether all panels have the same vertical axis.
    size : (float, float), optional
        The width and height of each panel, in inches.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure. Saved as PDF, it embeds its fonts as TrueType.
    axes : list of matplotlib.axes.Axes
        The panels, row by row.

    Examples
    --------
    >>> from fairnoise.reports import panels
    >>> figure, (left, right) = panels(2, size=(3, 2))
    >>> float(figure.get_figwidth())
    6.0
    """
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
    figure = PaperFigure(figsize=(width * columns, height * rows + 0.3), layout="constrained")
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


def _colours(ax: Axes | None) -> dict[str, str]:
    """The colours that methods already have: in the report being drawn, or else in this figure."""
    if chosen().stored or ax is None:
        return chosen().colours
    return _COLOURS.setdefault(ax.figure, {})


def _of_chosen_methods(summary: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """The rows of the methods chosen for the report, if the summary has any of them."""
    if column not in METHOD_COLUMNS:
        return summary
    named = np.array([place(name) < len(chosen().methods) for name in summary[column]])
    return summary[named] if named.any() else summary


def series(
    summary: pd.DataFrame, by: str | None, ax: Axes | None = None
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each line's rows, with its style and label. Colours agree across the figure of `ax`."""
    if by is None:
        yield summary, series_styles(None, [None])[None]
        return
    summary = _of_chosen_methods(summary, by)
    names = summary[by].astype(object).fillna(show(None))
    for value, style in series_styles(by, list(names.unique()), _colours(ax)).items():
        label = value if isinstance(value, str) else f"{axis_label(by).split()[-1]} = {show(value)}"
        if by in METHOD_COLUMNS:
            label = readable_variant(label)
        if by == "scale":
            label = f"scale {value:.3g}"
        # Matplotlib leaves a label with a leading underscore out of the legend.
        yield summary[names == value], style | {"label": "\u200b" * label.startswith("_") + label}


def add_legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(frameon=False, fontsize="small").get_texts():
            text.set_parse_math(False)


def legend(figure: Figure) -> Figure:
    """Replace the panels' legends by one below the figure.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        A figure from `panels`, or any other with the constrained layout.

    Returns
    -------
    matplotlib.figure.Figure
        The same figure.
    """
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


def _bars_off_a_log_axis(ax: Axes, at: Any, low: Any, high: Any, colour: Any) -> None:
    """Thin bars, whose lower ends run off the plot and do not stretch its axis."""
    at = np.asarray(ax.xaxis.convert_units(at), dtype=float)
    ends = np.stack([np.column_stack([at, y]) for y in (np.maximum(low, 1e-9 * high), high)], 1)
    ax.add_collection(LineCollection(list(ends), colors=colour, linewidths=0.8), autolim=False)
    ax.update_datalim(ends[:, 1])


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
    """Plot the value against `x`: a line for each value of `by`, in a 95% Monte Carlo band.

    Parameters
    ----------
    summary : pandas.DataFrame
        A row for each point, with the columns ``value`` and ``mcse``, as `measure` returns.
    x : str
        The column on the horizontal axis.
    by : str or None, default "method"
        The column that tells the lines apart. With None there is one line.
    xlabel : str, optional
        The label of the horizontal axis. By default it is `x` in words.
    ylabel : str, default "value"
        The label of the vertical axis.
    logx, logy : bool, default False
        Whether the axis is logarithmic. With `logy`, a line whose band comes near 0 has bars
        in its place.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from fairnoise.reports import lines, panels
    >>> summary = pd.DataFrame({"n": [100, 400], "value": [0.2, 0.1], "mcse": 0.01})
    >>> figure, (ax,) = panels()
    >>> lines(summary, "n", ylabel="gap", ax=ax).get_xlabel()
    'sample size n'
    """
    check_frame(summary, ["value", "mcse"], x=x)
    by = series_column(summary, by)
    check_text("xlabel", xlabel, optional=True)
    check_text("ylabel", ylabel)
    check_switch("logy", logy)
    if check_switch("logx", logx):
        check_frame(summary, [x])
    require_single(summary, x, by)
    ax = axes_for(ax)
    logy = logy and bool((summary["value"] > 0).any())
    for rows, style in series(summary.sort_values(x), by, ax):
        at, value, half = rows[x].to_numpy(), rows["value"].to_numpy(), Z * rows["mcse"].to_numpy()
        ax.plot(at, value, markersize=4.5, linewidth=1.3, **style)
        if logy and (value - half < LEAST_EDGE * value).any():
            _bars_off_a_log_axis(ax, at, value - half, value + half, style["color"])
        elif len(rows) > 1:
            ax.fill_between(at, value - half, value + half, color=style["color"], alpha=0.18, lw=0)
        else:
            ax.errorbar(at, value, half, color=style["color"], linewidth=1)
    if logx:
        ax.set_xscale("log")
        log_ticks(ax.xaxis, summary[x])
    if logy:
        ax.set_yscale("log")
        log_ticks(ax.yaxis, summary["value"])
    label_axes(ax, xlabel or axis_label(x), ylabel)
    AXIS_COLUMNS.update({ax.xaxis: x, ax.yaxis: summary.attrs.get("mean_of")})
    add_legend(ax)
    return ax


def dots(
    summary: pd.DataFrame, y: str = "method", *, xlabel: str = "value", ax: Axes | None = None
) -> Axes:
    """Plot a point and its 95% Monte Carlo interval for each row, from the top down.

    Parameters
    ----------
    summary : pandas.DataFrame
        A row for each point, with the columns ``value`` and ``mcse``, as `measure` returns.
    y : str, default "method"
        The column that names the rows.
    xlabel : str, default "value"
        The label of the horizontal axis.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from fairnoise.reports import dots, panels
    >>> summary = pd.DataFrame({"method": ["cor", "mine"], "value": [0.2, 0.1], "mcse": 0.01})
    >>> figure, (ax,) = panels()
    >>> [label.get_text() for label in dots(summary, ax=ax).get_yticklabels()]
    ['Noise ignored', 'mine']
    """
    check_frame(summary, ["value", "mcse"], y=y)
    check_text("xlabel", xlabel)
    require_single(summary, y)
    ax = axes_for(ax)
    summary = _of_chosen_methods(summary, y)
    names = [show(name) for name in summary[y]]
    styles = dict.fromkeys(names, method_style("cor_scale"))
    if y in METHOD_COLUMNS:
        DOT_ROWS[ax], styles = names, method_styles(names, _colours(ax))
    for position, (value, mcse) in enumerate(summary[["value", "mcse"]].to_numpy()):
        style = styles[names[position]]
        ax.errorbar(value, position, xerr=Z * mcse, markersize=5, linewidth=1.3, **style)
    words = map(readable_variant, names) if y in METHOD_COLUMNS else names
    ax.set_yticks(range(len(names)), [wrap(text, 32) for text in words], parse_math=False)
    ax.set_ylim(len(summary) - 0.5, -0.5)
    ax.grid(axis="y", color="0.92")
    label_axes(ax, xlabel, axis_label(y))
    AXIS_COLUMNS[ax.xaxis] = summary.attrs.get("mean_of")
    return ax


def tau_line(tau: float | None = None, *, ax: Axes) -> Axes:
    """Mark the tolerance τ on a plot of gaps, as a dashed line.

    Parameters
    ----------
    tau : float, optional
        The height of a level line. By default the line is the diagonal, for a plot against τ.
    ax : matplotlib.axes.Axes
        The plot to mark.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.
    """
    check_type("ax", ax, Axes, "matplotlib axes")
    style: dict[str, Any] = GUIDE | {"zorder": 1}
    if tau is None:
        ends = np.linspace(ax.dataLim.x0, ax.dataLim.x1, 20)
        ax.plot(ends, ends, label="tolerance τ", **style)
    else:
        ax.axhline(check_number("tau", tau), label="tolerance τ", **style)
    add_legend(ax)
    return ax
