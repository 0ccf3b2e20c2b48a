"""One figure of a study, without writing a report."""

from collections.abc import Callable, Iterable

import matplotlib.figure

from fairnoise._core.arguments import check_text
from fairnoise._core.errors import InputError, unknown
from fairnoise.benchmarks.storage.results import Results

from .choices import Choices, choosing
from .plots.finishing import finish
from .plots.images import report_style
from .plots.labels import wording
from .render import generic
from .render.chapters import study_chapter
from .render.parts import Figure, Part
from .selection import about, check_labels, selected


def figures_in(parts: Iterable[Part]) -> dict[str, matplotlib.figure.Figure]:
    return {part.name: part.figure for part in parts if isinstance(part, Figure)}


def finished(
    draw: Callable[[], matplotlib.figure.Figure], choices: Choices, studies: Iterable[Results] = ()
) -> matplotlib.figure.Figure:
    """What `draw` returns, in the report's style and with the choices applied."""
    with choosing(about(choices, studies)), report_style():
        figure = draw()
        check_labels(studies, [], wording(figure))
        finish(figure)
    return figure


def _mean_of(results: Results, output: str) -> matplotlib.figure.Figure:
    others = [name for name in results.outputs if name != output]
    alone = Results(results.table.drop(columns=others), results.manifest)
    for figure in figures_in(generic.section(alone).parts).values():
        return figure
    raise InputError(
        f"there is no figure of {output}: that takes an output with numbers, in a study with "
        f"from 2 to {generic.MAX_PLOTTED_SCENARIOS:,} scenarios"
    )


def study_figure(results: Results, name: str | None, choices: Choices) -> matplotlib.figure.Figure:
    """The report's figure `name`, or else the mean of that output. By default, the first figure."""
    check_text("name", name, optional=True)

    def draw() -> matplotlib.figure.Figure:
        shown = selected(results)
        figures = figures_in(study_chapter(results.name, shown).section.parts)
        if name is None and not figures:
            raise InputError("the report of these results has no figure")
        if name is None or name in figures:
            return figures[name or next(iter(figures))]
        if name not in results.outputs:
            raise unknown("figure or output", name, dict.fromkeys([*figures, *results.outputs]))
        return _mean_of(shown, name)

    return finished(draw, choices, [results])
