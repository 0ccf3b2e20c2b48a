"""The last steps of every figure, whichever section drew it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from fairnoise.reports.choices import chosen
from fairnoise.reports.names import place

from .basic import DOT_ROWS
from .labels import names_on, relabel, set_mathematics
from .reflow import legend_sources, reflow
from .ticks import RoomyLogLocator, log_ticks


def _reorder(ax: Axes, methods: list[str]) -> None:
    """Put the rows of a `dots` plot in the chosen order, each with whatever its label now says."""
    order = np.argsort([place(name) for name in methods], kind="stable")
    new_row = np.argsort(order)
    for line in ax.lines:
        if line.get_transform() == ax.transData:
            line.set_ydata(new_row[np.asarray(line.get_ydata(), dtype=int)])
    for bars in ax.collections:
        if isinstance(bars, LineCollection):
            ends = [np.reshape(bar, (-1, 2)) for bar in bars.get_segments()]
            bars.set_segments([np.c_[bar[:, 0], new_row[bar[:, 1].astype(int)]] for bar in ends])
    if names := names_on(ax.yaxis):
        ax.set_yticks(new_row, names)


def finish(figure: Figure) -> None:
    """Apply the choices in force: the order of the methods, the labels and the width."""
    for ax in figure.axes:
        if chosen().methods and ax in DOT_ROWS:
            _reorder(ax, DOT_ROWS.pop(ax))
        for axis in (ax.xaxis, ax.yaxis):
            placed = isinstance(axis.get_major_locator(), RoomyLogLocator | FixedLocator)
            if axis.get_scale() == "log" and not placed:
                log_ticks(axis, axis.get_view_interval())
    sources = legend_sources(figure)
    relabel(figure)
    set_mathematics(figure)
    if (width := chosen().width) is not None:
        reflow(figure, width, sources)
