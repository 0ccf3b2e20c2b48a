"""The simulation literature's plots. Each draws on `ax`, and returns it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from fairnoise._core.arguments import check_text, column_names
from fairnoise._core.checks import check_number, check_positive, check_rate
from fairnoise._core.errors import InputError
from fairnoise.benchmarks.performance.words import show, symbol

from .basic import (
    Z,
    add_legend,
    axes_for,
    check_frame,
    label_axes,
    require_single,
    series,
    series_column,
)
from .style import GUIDE, SKY, VERMILION, axis_label

MAX_ANNOTATED_CELLS = 49
MAX_ZIP_INTERVALS = 1000


def heat_map(
    summary: pd.DataFrame,
    x: str,
    y: str,
    *,
    label: str | None = "value",
    centre: float | None = None,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the value over a grid of `x` and `y`, with each cell's number.

    Parameters
    ----------
    summary : pandas.DataFrame
        A row for each cell, with the column ``value``, as `measure` returns.
    x, y : str
        The columns on the horizontal and the vertical axis.
    label : str or None, default "value"
        The label of the colour bar. With None there is no bar.
    centre : float, optional
        The value from which the colours diverge, to red above and blue below.
    limit : float, optional
        How far the colours reach: on each side of `centre`, or without it from 0.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    check_frame(summary, ["value"], x=x, y=y)
    if x == y or summary.empty:
        raise InputError("a heat map needs some rows, and two different columns as x and y")
    check_text("label", label, optional=True)
    if centre is not None:
        check_number("centre", centre)
    if limit is not None:
        check_positive("limit", limit, zero=True)
    require_single(summary, x, y)
    ax = axes_for(ax)
    grid = summary.pivot(index=y, columns=x, values="value")
    values = np.ma.masked_invalid(grid.to_numpy(dtype=float))
    if centre is None:
        norm = Normalize(0, limit) if limit else Normalize()
    else:
        reach = limit or float(np.ma.abs(values - centre).filled(0).max()) or 1.0
        norm = Normalize(centre - reach, centre + reach)
    mesh = ax.pcolormesh(values, cmap="viridis" if centre is None else "RdBu_r", norm=norm)
    form = "z.2f" if 0.1 <= np.ma.abs(values).filled(0).max() < 100 else "z.2g"
    for row, column in np.argwhere(
        ~np.ma.getmaskarray(values) & (values.size <= MAX_ANNOTATED_CELLS)
    ):
        value = values[row, column]
        dark = np.dot(mesh.cmap(norm(value))[:3], [0.3, 0.59, 0.11]) < 0.5
        text = format(value, "z.3f" if form == "z.2g" and abs(value) < 1 else form).replace(
            "-", "−"
        )
        place: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False, "size": 7}
        ax.text(column + 0.5, row + 0.5, text, color="white" if dark else "black", **place)
    for axis, levels in ((ax.xaxis, grid.columns), (ax.yaxis, grid.index)):
        ticks = np.arange(len(levels))[:: -(-len(levels) // 8)]
        axis.set_ticks(ticks + 0.5, [show(levels[tick]) for tick in ticks], parse_math=False)
    label_axes(ax, axis_label(x), axis_label(y))
    if label is not None:
        bar = ax.figure.colorbar(mesh, ax=ax)
        bar.set_label(label, parse_math=False)
        if bar.solids is not None:
            bar.solids.set_rasterized(False)
            bar.solids.set_edgecolor("face")
    return ax


def nested_loop(
    summary: pd.DataFrame,
    factors: Sequence[str],
    by: str | None = "method",
    *,
    ylabel: str = "value",
    ax: Axes | None = None,
) -> Axes:
    """Plot all scenarios in a row, ordered by `factors`, whose levels are the grey steps below.

    This is the nested loop plot of Rücker and Schwarzer (2014), with 95% Monte Carlo bands.

    Parameters
    ----------
    summary : pandas.DataFrame
        A row for each scenario and line, with ``value`` and ``mcse``, as `measure` returns.
    factors : list of str
        The columns that tell the scenarios apart, from the one that changes most slowly.
    by : str or None, default "method"
        The column that tells the lines apart. With None there is one line.
    ylabel : str, default "value"
        The label of the vertical axis.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    check_frame(summary, ["value", "mcse"])
    by = series_column(summary, by)
    if not (factors := column_names("factors", summary, factors)):
        raise InputError("factors must name at least one column")
    check_text("ylabel", ylabel)
    require_single(summary, *factors, by)
    ax = axes_for(ax)
    summary = summary.assign(_place=summary.groupby(factors, dropna=False).ngroup())
    scenarios = summary.drop_duplicates("_place").sort_values("_place")
    edges = np.arange(len(scenarios) + 1)
    for rows, style in series(summary, by):
        value, mcse = rows.set_index("_place").reindex(edges[:-1])[["value", "mcse"]].to_numpy().T
        at, value, half = edges.repeat(2)[1:-1], value.repeat(2), Z * mcse.repeat(2)
        every = max(2, len(at) // 24 * 2)
        ax.plot(at, value, linewidth=1.2, markersize=4, markevery=every, **style)
        ax.fill_between(at, value - half, value + half, color=style["color"], alpha=0.18, lw=0)

    bottom, top = ax.get_ylim()
    ticks = [tick for tick in ax.get_yticks() if bottom <= tick <= top]
    step = 0.16 * (top - bottom)
    for depth, factor in enumerate(factors, 1):
        codes, levels = pd.factorize(scenarios[factor], sort=True, use_na_sentinel=False)
        floor = bottom - depth * step
        heights = floor + 0.4 * step * codes / max(1, len(levels) - 1)
        ax.stairs(heights, edges, baseline=None, color="0.5", linewidth=0.9)
        names = [show(level) for level in levels]
        listed = ", ".join(names if len(names) < 8 else [*names[:3], "…", names[-1]])
        text = f" {symbol(factor)}: {listed}"
        ax.text(0, floor + 0.5 * step, text, size=7.5, parse_math=False, in_layout=False)
    ax.set_yticks(ticks)
    ax.set(xlim=(0, edges[-1]), ylim=(bottom - (len(factors) + 0.2) * step, top), xticks=[])
    label_axes(ax, f"{len(scenarios)} scenarios, ordered by the factors shown", ylabel)
    add_legend(ax)
    return ax


def zip_plot(
    rows: pd.DataFrame,
    estimate: str,
    low: str,
    high: str,
    truth: float | str,
    *,
    confidence: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Plot each replicate's interval, ranked by how far it is from covering the truth.

    This is the zip plot of Morris, White and Crowther (2019). With the right coverage, the colour
    changes at the dashed line. Past 1,000 intervals, evenly spaced ranks are drawn.

    Parameters
    ----------
    rows : pandas.DataFrame
        A row for each replicate.
    estimate, low, high : str
        The columns of the estimate and of its interval's limits.
    truth : float or str
        The true value, or its column.
    confidence : float, default 0.95
        The intervals' nominal level.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    check_frame(rows, [estimate, low, high])
    if isinstance(truth, str):
        check_frame(rows, [truth])
    else:
        check_number("truth", truth)
    check_rate("confidence", confidence, strict=True)
    ax = axes_for(ax)
    errors = rows[[estimate, low, high]].sub(
        rows[truth] if isinstance(truth, str) else truth, axis=0
    )
    centre, left, right = errors.dropna().to_numpy(dtype=float).T
    missed = (left > 0) | (right < 0)
    arm = np.where(centre > 0, centre - left, right - centre)
    order = np.lexsort((np.abs(centre) / np.maximum(arm, 1e-12), missed))
    centile = 100 * (np.arange(len(order)) + 0.5) / max(1, len(order))
    stride = max(1, -(-len(order) // MAX_ZIP_INTERVALS))
    order, centile = order[::stride], centile[::stride]
    width = float(np.clip(170 / max(1, len(order)), 0.3, 2))
    for chosen, colour, words in ((~missed, SKY, "covers"), (missed, VERMILION, "misses")):
        here = chosen[order]
        ends = left[order][here], right[order][here]
        ax.hlines(centile[here], *ends, color=colour, linewidth=width)
        ax.plot([], [], color=colour, label=f"interval {words} the truth")
    ax.axvline(0, color="black", linewidth=0.8)
    nominal = f"nominal {100 * confidence:g}%"
    ax.axhline(100 * confidence, label=nominal, **GUIDE)
    ax.set_ylim(0, 101)
    label_axes(ax, "interval minus the truth", "centile of the standardised error")
    add_legend(ax)
    return ax
