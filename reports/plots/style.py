"""Colours, markers and words that are the same in every figure."""

import hashlib
import itertools
import numbers
from collections.abc import Iterable, Iterator, Sequence
from colorsys import hsv_to_rgb
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex

from fairnoise._core.arguments import check_type
from fairnoise.benchmarks.methods.registry import BASELINES, METHODS
from fairnoise.benchmarks.performance.words import symbol
from fairnoise.reports.choices import chosen
from fairnoise.reports.names import AUDIT_METHODS, ESTIMATORS, base_name, code_name, place
from fairnoise.reports.names import METHOD_COLUMNS as METHOD_COLUMNS

# From the palettes of Okabe and Ito and of Paul Tol, made for colour-blind readers.
# The teal is darker than Tol's, which looks like the green.
PALETTE = {
    **{"blue": "#0072B2", "vermilion": "#D55E00", "green": "#009E73", "orange": "#E69F00"},
    **{"pink": "#CC79A7", "sky": "#56B4E9", "indigo": "#332288", "wine": "#882255"},
    **{"olive": "#999933", "teal": "#00695A", "black": "#000000", "grey": "#808080"},
}
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, TEAL, BLACK, GREY = PALETTE.values()
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, TEAL)
MARKERS = "osD^vPX<>p"
# A line to compare with, such as τ or a nominal level.
GUIDE: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 1}
# These are far from the palette and from each other in the Oklab colour space.
_MORE_COLOURS = (
    *("#963CD2", "#E10F5A", "#784B2D", "#4BE14B", "#FF78FF", "#5A69FF", "#B496FF"),
    *("#B40096", "#FF9687", "#2D3C00", "#00E1B4", "#003C5A", "#875A96", "#B4D269", "#007800"),
    *("#690087", "#A50F00", "#1E3CD2", "#C3C3B4"),
)
_ESTIMATORS = {
    "auto": (BLUE, "D"),
    "auto_validated": (_MORE_COLOURS[1], "P"),
    "menon": (VERMILION, "o"),
    "bbe": (GREEN, "s"),
    "confident_learning": (ORANGE, "^"),
    "elkan_noto": (PINK, "v"),
    "liu_tao": (SKY, "P"),
    "scott": (OLIVE, "X"),
    "rank_pruning": (WINE, "<"),
    "km1": (TEAL, ">"),
    "km2": (INDIGO, "p"),
    "tice": (_MORE_COLOURS[3], "x"),
    "dedpul": (BLACK, "^"),
    "elkan_noto_e3": (_MORE_COLOURS[4], "^"),
    "tice_quarters": (_MORE_COLOURS[6], "x"),
    "rempe": (_MORE_COLOURS[2], "o"),
    "bbse": (_MORE_COLOURS[0], "s"),
    "labelled_subset": (_MORE_COLOURS[8], "s"),
    "constant": (GREY, "+"),
}


def _without_repeats(styles: dict[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """The styles, with a colour from beyond the palette wherever one comes a second time."""
    spare, taken, distinct = iter(_MORE_COLOURS), set(), {}
    for name, (colour, marker) in styles.items():
        distinct[name] = (next(spare) if colour in taken else colour, marker)
        taken.add(colour)
    return distinct


def _in_turn(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    pairs = zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    return _without_repeats(dict(zip(names, pairs, strict=False)))


# Colours differ within each family, whose members may meet in a figure.
_FIXED = {
    **_without_repeats({name: (PALETTE[m.style[0]], m.style[1]) for name, m in METHODS.items()}),
    **_ESTIMATORS,
    **_in_turn(name for name in ESTIMATORS if name not in _ESTIMATORS),
    **_in_turn(AUDIT_METHODS),
}
# No built-in method has one of these, so a user's own never looks like one.
_OTHER_MARKERS = "*h8dH"
_LONG_WORDS = {"n": "sample size n", "tau": "tolerance τ", "scale": "scale 1 − α − β"}


def method_style(name: object) -> dict[str, Any]:
    """A method's colour and marker, which follow from its name.

    Each built-in method has a colour of its own, and so has each built-in estimator. Where the
    colour of your own method is taken, `lines`, `dots` and the report give it a free one.

    Parameters
    ----------
    name : str
        The code name of a method or an estimator, built in or your own.

    Returns
    -------
    dict
        ``color`` and ``marker``, as keywords of `matplotlib.axes.Axes.plot`.

    Examples
    --------
    >>> from fairnoise.reports import method_style
    >>> method_style("cor_scale")
    {'color': '#0072B2', 'marker': 'o'}
    """
    check_type("name", name, str | numbers.Real | np.bool_, "a method's name")
    code = code_name(str(name))
    digest = hashlib.sha256(code.encode()).digest()
    other = COLOURS[digest[0] % len(COLOURS)], _OTHER_MARKERS[digest[1] % len(_OTHER_MARKERS)]
    colour, marker = _FIXED.get(code, other)
    return {"color": colour, "marker": marker}


def _all_colours() -> Iterator[str]:
    """Colours without end, the most distinct first."""
    yield from (*COLOURS, *_MORE_COLOURS)
    for step in itertools.count():
        yield to_hex(hsv_to_rgb(0.618034 * step % 1, 0.8, 0.5 + 0.4 * (0.414214 * step % 1)))


def method_styles(names: Sequence[Any], given: dict[str, str]) -> dict[Any, dict[str, Any]]:
    """Styles of which no two share a colour. `given` remembers the colours of earlier calls."""
    codes = {name: code_name(str(name)) for name in names}
    present = {*codes.values(), *map(base_name, codes.values()), *chosen().stored}
    reserved = {_FIXED[code][0] for code in present if code in _FIXED}
    styles: dict[Any, dict[str, Any]] = {}
    for name, code in codes.items():
        style, here = method_style(code), {style["color"] for style in styles.values()}
        if code not in given or given[code] in here:
            taken = here if code in _FIXED else {*here, *reserved, *given.values()}
            wishes = itertools.chain([style["color"]], _all_colours())
            given[code] = next(colour for colour in wishes if colour not in taken)
        styles[name] = style | {"color": given[code]}
    return styles


def series_styles(
    column: str | None, values: Sequence[Any], given: dict[str, str] | None = None
) -> dict[Any, dict[str, Any]]:
    """A style for each value of a column, in the legend's order. Numbers run dark to light."""
    if column in METHOD_COLUMNS:
        rank = {name: position for position, name in enumerate(_FIXED)}
        rank |= {name: len(rank) for name in BASELINES}

        def order(name: object) -> tuple[int, int, str]:
            return place(name), rank.get(code_name(str(name)), len(_FIXED) + 1), str(name)

        return method_styles(sorted(values, key=order), {} if given is None else given)
    colours: Iterable[Any] = _all_colours()
    if len(values) > 1 and all(isinstance(value, numbers.Real) for value in values):
        values, ramp = sorted(values), matplotlib.colormaps["viridis"]
        colours = [ramp(0.85 * step / (len(values) - 1)) for step in range(len(values))]
    return {
        value: {"color": colour, "marker": marker}
        for value, colour, marker in zip(values, colours, itertools.cycle(MARKERS), strict=False)
    }


def axis_label(column: str) -> str:
    return _LONG_WORDS.get(column) or symbol(column)
