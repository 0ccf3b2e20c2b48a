"""Estimates with their intervals: one a row, or along the noise."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fairnoise.reports.names import METHOD_COLUMNS, readable

from .figure import PaperFigure
from .style import BLUE, GUIDE, VERMILION

WIDTH = 6.0


def intervals_plot(
    table: pd.DataFrame,
    name: str,
    label: str,
    *,
    panels: str | None = None,
    guides: Sequence[float] = (),
) -> Figure:
    """A point at each row's `estimate`, and a line from its `low` to its `high`.

    The column `name` labels the rows, and each value of the column `panels` has its own axes.
    """
    parts = list(table.groupby(panels, sort=False)) if panels else [("", table)]
    height = 0.5 + 0.27 * len(table) + 0.4 * len(parts)
    figure = PaperFigure(figsize=(WIDTH, height), layout="constrained")
    column = figure.subplots(len(parts), sharex=True, squeeze=False)[:, 0]
    for axes, (title, part) in zip(column, parts, strict=True):
        rows, bounded = np.arange(len(part)), np.isfinite(part["high"].to_numpy())
        axes.hlines(rows[bounded], part["low"][bounded], part["high"][bounded], BLUE)
        axes.plot(part["estimate"], rows, "o", color=BLUE)
        for row, low in zip(rows[~bounded], part["low"][~bounded], strict=True):
            if np.isfinite(low):
                axes.plot(low, row, ">", color=BLUE)
                axes.annotate("no upper limit", (low, row), (6, 4), textcoords="offset points")
        for guide in filter(np.isfinite, guides):
            axes.axvline(guide, **GUIDE)
        names = map(readable if name in METHOD_COLUMNS else str, part[name])
        axes.set_yticks(rows, [textwrap.fill(text, 28, max_lines=2) for text in names])
        axes.set(ylim=(len(part) - 0.4, -0.6), title=str(title))
        axes.grid(axis="x", color="0.9")
    column[-1].set_xlabel(label)
    return figure


def noise_plot(
    curve: pd.DataFrame, stated: tuple[float, float], label: str, guides: Sequence[float]
) -> Figure:
    """`estimate` in a band from `low` to `high` against `noise`, with a point at `stated`."""
    figure = PaperFigure(figsize=(WIDTH, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(curve["noise"], curve["low"], curve["high"], color=BLUE, alpha=0.2, lw=0)
    axes.plot(curve["noise"], curve["estimate"], color=BLUE)
    axes.plot(*stated, "o", color=VERMILION)
    for guide in filter(np.isfinite, guides):
        axes.axhline(guide, **GUIDE)
    axes.set(xlabel="share of a group that is wrong, averaged over the groups", ylabel=label)
    axes.grid(color="0.9")
    return figure
