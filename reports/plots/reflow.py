"""Laying a drawn figure out again at another width. The type keeps its size; all else gives way.

The panels go into fewer columns, text wraps, ticks thin out and the legend takes more rows. The
height is then whatever the panels need.
"""

import math
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

from .labels import names_on
from .legibility import collide, renderer_for, tick_labels
from .wrapping import wrap

SMALL, LARGE = 7, 8  # points: ticks, legends and cells; axis labels and titles
LINE = 1.2 * SMALL / 72  # inches, as are the lengths below
LEAST_PLOT, LEAST_OF_MANY, MANY = 1.45, 1.15, 5  # in one column, many panels would pass a page
LEAST_CELL = 0.37
MARGIN = 0.04


def _inches(figure: Figure, size: float, mathematics: bool) -> Callable[[str], float]:
    """A function that gives the width of a text."""
    renderer, probe = renderer_for(figure), Text(size=size, parse_math=mathematics)
    probe.set_figure(figure)

    def width(text: str) -> float:
        probe.set_text(text)
        return float(probe.get_window_extent(renderer).width / figure.dpi)

    return width


def _wrap_text(text: Text, room: float, figure: Figure) -> None:
    length = _inches(figure, float(text.get_fontsize()), text.get_parse_math())
    text.set(text=wrap(text.get_text(), room, length), wrap=False)


def _wrap_names(axis: Any, room: float) -> None:
    if names := names_on(axis):
        mathematics = axis.get_major_ticks()[0].label1.get_parse_math()
        length = _inches(axis.axes.figure, SMALL, mathematics)
        axis.set_ticks(axis.get_majorticklocs(), [wrap(name, room, length) for name in names])


def _cells(ax: Axes) -> tuple[int, int] | None:
    """The rows and columns of a heat map."""
    mesh = next((each for each in ax.collections if isinstance(each, QuadMesh)), None)
    if mesh is None:
        return None
    rows, columns, _ = np.shape(mesh.get_coordinates())
    return rows - 1, columns - 1


def _set_type(figure: Figure) -> None:
    for ax in figure.axes:
        ax.tick_params(labelsize=SMALL, pad=2)
        for text in (*ax.texts, ax.xaxis.offsetText, ax.yaxis.offsetText):
            text.set_fontsize(SMALL)
        for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
            text.set_fontsize(LARGE)
        ax.xaxis.labelpad = ax.yaxis.labelpad = 2
        for line in ax.lines:
            line.set_markersize(0.8 * line.get_markersize())
    for text in figure.texts:
        text.set_fontsize(LARGE)


def _column_count(figure: Figure, panels: list[Axes], width: float) -> int:
    """As many panels side by side as stay readable, in rows that are as even as can be."""
    length = _inches(figure, SMALL, False)
    needs = []
    for ax in panels:
        names = max(map(length, names_on(ax.yaxis)), default=0.0)
        cells = _cells(ax)
        plot = LEAST_PLOT if len(panels) < MANY else LEAST_OF_MANY
        if cells and ax.texts:
            plot = max(0.9, LEAST_CELL * cells[1])
        needs.append(plot + (names + 0.1 if names else 0.35))
    most = int(np.clip(width // max(needs), 1, len(panels)))
    return math.ceil(len(panels) / math.ceil(len(panels) / most))


def _restore_names(panels: list[Axes]) -> None:
    """Name the rows of a panel that relied on the names of the panel to its left."""
    for left, ax in pairwise(panels):
        names, places = names_on(left.yaxis), left.get_yticks()
        unnamed = not tick_labels(ax.yaxis) and len(ax.get_yticks()) == len(places)
        if names and unnamed and ax.get_ylim() == left.get_ylim():
            mathematics = left.yaxis.get_major_ticks()[0].label1.get_parse_math()
            ax.set_yticks(places, names, parse_math=mathematics)
            ax.tick_params(labelleft=True)


def _regrid(figure: Figure, panels: list[Axes], columns: int) -> None:
    """Put the panels in rows of `columns`, and say only once what neighbours have in common."""
    grid = GridSpec(math.ceil(len(panels) / columns), columns, figure)
    xlabels, ylabels = ([getattr(ax, f"get_{a}label")() for ax in panels] for a in "xy")
    for position, ax in enumerate(panels):
        ax.set_subplotspec(grid[position])
        if xlabels[position] in xlabels[position + columns : position + columns + 1]:
            ax.set_xlabel("")
            if _cells(ax) and ax.get_xlim() == panels[position + columns].get_xlim():
                below = tick_labels(panels[position + columns].xaxis)
                if [t.get_text() for t in tick_labels(ax.xaxis)] == [t.get_text() for t in below]:
                    ax.tick_params(labelbottom=False)
        # Names of rows need no label such as "method" beside them.
        repeated = position % columns and ylabels[position] == ylabels[position - 1]
        if repeated or (names_on(ax.yaxis) and ylabels[position] in ("method", "estimator")):
            ax.set_ylabel("")


def _lower_colour_bars(figure: Figure, panels: list[Axes]) -> None:
    """Replace the colour bars beside panels by one below them all, if they have the same scale."""
    bars = [m.colorbar for ax in panels for m in ax.collections if m.colorbar is not None]
    labels = [
        bar.ax.yaxis.label if bar.orientation == "vertical" else bar.ax.xaxis.label for bar in bars
    ]
    scales = {
        (b.norm.vmin, b.norm.vmax, b.cmap.name, t.get_text())
        for b, t in zip(bars, labels, strict=True)
    }
    if len(scales) != 1:
        return
    mesh, extend = bars[0].mappable, bars[0].extend
    for bar in bars:
        bar.ax.remove()
    for ax in panels:
        # The layout would keep room for the bars that are gone.
        getattr(ax, "_colorbars", []).clear()
    shared = figure.colorbar(mesh, ax=panels, location="bottom", aspect=30, pad=0.0, extend=extend)
    shared.set_label(labels[0].get_text(), parse_math=labels[0].get_parse_math())
    shared.locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    if shared.solids is not None:
        shared.solids.set(rasterized=False, edgecolor="face")


def legend_sources(figure: Figure) -> dict[Text, Any]:
    """What each legend entry stands for. A legend's own handle has lost an error bar's marker."""
    sources = {}
    for owner, legends in [([ax], [ax.get_legend()]) for ax in figure.axes] + [
        (figure.axes, list(figure.legends))
    ]:
        drawn = {b: a for ax in owner for a, b in zip(*ax.get_legend_handles_labels(), strict=True)}
        for legend in filter(None, legends):
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
                sources[text] = drawn.get(text.get_text(), handle)
    return sources


def _legend_again(
    old: Legend, owner: Any, sources: dict[Text, Any], room: float, **where: Any
) -> Legend:
    """The legend in small type, with as many columns as fit in `room`."""
    texts, figure = old.get_texts(), owner.figure
    old.remove()
    for text in texts:
        text.set_fontsize(SMALL)
        _wrap_text(text, room - 0.4, figure)
    spacing = {"columnspacing": 1, "handlelength": 1.8, "handletextpad": 0.5, "labelspacing": 0.3}
    for rows in range(1, len(texts) + 1):
        new: Legend = owner.legend(
            [sources[text] for text in texts],
            ["x"] * len(texts),
            ncols=math.ceil(len(texts) / rows),
            fontsize=SMALL,
            frameon=False,
            borderpad=0.1,
            **spacing,
            **where,
        )
        for text, source in zip(new.get_texts(), texts, strict=True):
            text.set(text=source.get_text(), parse_math=source.get_parse_math())
        if (
            rows == len(texts)
            or new.get_window_extent(renderer_for(figure)).width <= room * figure.dpi
        ):
            break
        new.remove()
    return new


def _size(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def _height_needed(ax: Axes) -> float:
    names, cells = names_on(ax.yaxis), _cells(ax)
    if not names and not cells:
        # The notes within a plot, such as a nested loop's factors, take a line each.
        notes = sum(text.get_text().count("\n") + 1 for text in ax.texts)
        return float(np.clip(0.55 * _size(ax)[0], 1.05, 2.6)) + 2.2 * LINE * min(notes, 12)
    lines = np.array([name.count("\n") + 1 for name in names] or [1])
    row = LINE * max([1.0, *(lines[1:] + lines[:-1]) / 2]) + 0.025
    if cells:
        upright = any(text.get_rotation() for text in ax.texts)
        row = max(row, LEAST_CELL + 0.04 if upright else 0.16)
        return row * cells[0] if ax.texts or names else max(1.1, 0.6 * _size(ax)[0])
    return max(0.45, row * abs(np.subtract(*ax.get_ylim())))


def _crowded(texts: list[Text], figure: Figure) -> bool:
    renderer = renderer_for(figure)
    return collide([text.get_window_extent(renderer) for text in texts], 0.03 * figure.dpi)


def _thin_ticks(axis: Any, figure: Figure) -> None:
    """Make room between tick labels: names turn upright, and numbers become fewer."""
    if axis.axis_name == "x" and names_on(axis):
        _wrap_names(axis, _size(axis.axes)[0] / len(names_on(axis)))
        if _crowded(tick_labels(axis), figure):
            _wrap_names(axis, 1.5)
            axis.set_tick_params(labelrotation=90)
        return
    while _crowded(labels := tick_labels(axis), figure) and len(labels) > 2 and not names_on(axis):
        if isinstance(axis.get_major_locator(), FixedLocator):
            places = axis.get_majorticklocs()
            axis.set_ticks(places[::2], axis.get_major_formatter().format_ticks(places)[::2])
        elif axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(len(labels) - 2, steps=[1, 2, 5, 10]))
        if len(tick_labels(axis)) >= len(labels):
            return


def _fit_text(ax: Axes, figure: Figure, slot: float) -> None:
    """Wrap a panel's text to the room that it has, in a column `slot` inches wide."""
    width, height = _size(ax)
    centre = (ax.bbox.x0 + ax.bbox.x1) / 2 / figure.dpi % slot
    room = max(width, 2 * min(centre, slot - centre) - 2 * MARGIN)
    for text in (ax.title, ax.xaxis.label):
        _wrap_text(text, room, figure)
    _wrap_text(ax.yaxis.label, max(height + 0.1, 0.8), figure)
    cells, length = _cells(ax), _inches(figure, SMALL, False)
    if cells is None:
        for text in ax.texts:
            _wrap_text(text, width, figure)
    elif any(length(words) > width / cells[1] for words in {t.get_text() for t in ax.texts}):
        for text in ax.texts:
            text.set_rotation(90)
    for axis in (ax.xaxis, ax.yaxis):
        _thin_ticks(axis, figure)


def _lay_out(figure: Figure, panels: list[Axes], columns: int) -> None:
    """Run the layout, at the height that gives each row of panels what it needs."""
    engine, grid = figure.get_layout_engine(), panels[0].get_gridspec()
    assert engine is not None
    assert grid is not None
    rows = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    with warnings.catch_warnings():
        # A layout that collapses shows as colliding text, which the report then owns up to.
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        engine.execute(figure)
        needs = [max(map(_height_needed, row)) for row in rows]
        grid.set_height_ratios(needs)
        lack = sum(needs) - sum(_size(row[0])[1] for row in rows)
        figure.set_figheight(figure.get_figheight() + lack)
        engine.execute(figure)


def reflow(figure: Figure, width: float, sources: dict[Text, Any]) -> None:
    """Make the figure `width` inches wide, with no text smaller than `SMALL` points.

    `sources` are the `legend_sources`, from before any entry was renamed.
    """
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>" and ax.get_visible()]
    figure.set_figwidth(width)
    if not panels:
        return
    figure.set_layout_engine(
        ConstrainedLayoutEngine(w_pad=MARGIN, h_pad=MARGIN, wspace=0, hspace=0)
    )
    _restore_names(panels)
    columns = _column_count(figure, panels, width)
    slot = width / columns
    _regrid(figure, panels, columns)
    _lower_colour_bars(figure, panels)
    _set_type(figure)
    for old in list(figure.legends):
        _legend_again(old, figure, sources, width - 2 * MARGIN, loc="outside lower center")
    for ax in panels:
        _wrap_names(ax.yaxis, 0.45 * slot)
        _wrap_text(ax.title, 0.7 * slot, figure)
        pad = 3.0
        if (own := ax.get_legend()) is not None:
            # Within a small panel it would cover the lines, so it goes between them and the title.
            above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.1}
            new = _legend_again(own, ax, sources, slot - 0.75, **above)
            pad = 72 * new.get_window_extent(renderer_for(figure)).height / figure.dpi + 5
        if (title := ax.get_title()) and not ax.xaxis.get_major_ticks(1)[0].label2.get_visible():
            # Nearer to its own panel than to the ticks above, whose label it might seem to be.
            ax.set_title(title, size=LARGE, weight=ax.title.get_fontweight(), pad=pad, y=1)
    # Start with room to spare, so that the first layout does not collapse.
    tallest = max(map(_height_needed, panels))
    figure.set_figheight(math.ceil(len(panels) / columns) * (tallest + 1.5) + 3)
    for _ in range(2):
        _lay_out(figure, panels, columns)
        for ax in panels:
            _fit_text(ax, figure, slot)
    _lay_out(figure, panels, columns)
