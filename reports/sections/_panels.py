"""A panel for each setting, over as many figures as that takes."""

from collections.abc import Callable, Sequence

import pandas as pd
from matplotlib.axes import Axes

from fairnoise.reports.plots.basic import legend, panels
from fairnoise.reports.plots.wrapping import wrap
from fairnoise.reports.render.parts import Figure

PANELS_A_FIGURE, MAX_FIGURES = 9, 6
TITLE_WIDTH = 36


def share(axes: Sequence[Axes], axis: str) -> None:
    """Give drawn panels the one range, along x or y, that holds them all."""
    ranges = [getattr(ax, f"get_{axis}lim")() for ax in axes if ax.has_data()]
    if len(ranges) > 1:
        lows, highs = zip(*ranges, strict=True)
        for ax in axes:
            ax.set(**{f"{axis}lim": (min(lows), max(highs))})


def panel_figures(
    name: str,
    caption: str,
    groups: Sequence[tuple[str, pd.DataFrame]],
    draw: Callable[[pd.DataFrame, Axes], object],
    *,
    shared: str = "y",
    within: str | None = None,
    columns: int = 3,
    size: tuple[float, float] | None = None,
) -> list[Figure]:
    """`draw` each group's rows under its title. The caption owns up to any panel left out.

    The axes in `shared` have one range in all panels with the same value in the column `within`.
    """
    drawn = groups[: PANELS_A_FIGURE * MAX_FIGURES]
    step = PANELS_A_FIGURE // columns * columns
    pages = [drawn[start : start + step] for start in range(0, len(drawn), step)]
    figures, families = [], dict[object, list[Axes]]()
    for page in pages:
        figure, axes = panels(len(page), columns=2 if len(page) == 4 else columns, size=size)
        for (title, rows), ax in zip(page, axes, strict=True):
            draw(rows, ax)
            ax.set_title(wrap(title, TITLE_WIDTH), fontsize="small", parse_math=False)
            families.setdefault(rows[within].iloc[0] if within else None, []).append(ax)
        figures.append(legend(figure))
    for family in families.values():
        for axis in shared:
            share(family, axis)
    if len(families) > 1:
        caption += f" Panels of one {within} have the same axes."
    if len(drawn) < len(groups):
        caption += f" Only {len(drawn)} of {len(groups):,} settings are drawn; the table has all."
    return [
        Figure(
            name if number == 1 else f"{name}_{number}",
            caption if len(figures) == 1 else f"Part {number} of {len(figures)}. {caption}",
            figure,
        )
        for number, figure in enumerate(figures, 1)
    ]
