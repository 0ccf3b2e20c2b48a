"""Colours, markers and words that are the same in every figure."""

import hashlib
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np

from fairnoise._core.arguments import check_type
from fairnoise.benchmarks.methods.registry import BASELINES, METHODS
from fairnoise.benchmarks.performance.words import symbol

# From the palettes of Okabe and Ito and of Paul Tol, made for colour-blind readers.
PALETTE = {
    **{"blue": "#0072B2", "vermilion": "#D55E00", "green": "#009E73", "orange": "#E69F00"},
    **{"pink": "#CC79A7", "sky": "#56B4E9", "indigo": "#332288", "wine": "#882255"},
    **{"olive": "#999933", "teal": "#44AA99", "black": "#000000", "grey": "#808080"},
}
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, TEAL, BLACK, GREY = PALETTE.values()
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, TEAL)
MARKERS = "osD^vPX<>p"
# A line to compare with, such as τ or a nominal level.
GUIDE: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 1}
METHOD_COLUMNS = ("method", "estimator")
_ESTIMATORS = {
    "auto": (BLUE, "D"),
    "menon": (VERMILION, "o"),
    "bbe": (GREEN, "s"),
    "confident_learning": (ORANGE, "^"),
    "elkan_noto": (PINK, "v"),
    "liu_tao": (SKY, "P"),
    "scott": (OLIVE, "X"),
    "rank_pruning": (WINE, "<"),
    "km1": (TEAL, ">"),
    "km2": (INDIGO, "p"),
    "tice": (PINK, "x"),
    "dedpul": (BLACK, "^"),
    "elkan_noto_e3": (PINK, "^"),
    "tice_quarters": (WINE, "x"),
    "rempe": (OLIVE, "o"),
    "bbse": (INDIGO, "s"),
    "labelled_subset": (GREY, "s"),
}
_FIXED = {name: (PALETTE[m.style[0]], m.style[1]) for name, m in METHODS.items()} | _ESTIMATORS
# No built-in method has one of these, so a user's own never looks like one.
_OTHER_MARKERS = "*h8dH"
_BROKEN_LINES = (":", "-.", (0, (6, 1)))
_LONG_WORDS = {"n": "sample size n", "tau": "tolerance τ", "scale": "scale 1 − α − β"}


def method_style(name: object) -> dict[str, Any]:
    """A method's colour and marker, as keywords of `Axes.plot`. They follow from its name."""
    check_type("name", name, str | numbers.Real | np.bool_, "a method's name")
    digest = hashlib.sha256(str(name).encode()).digest()
    other = COLOURS[digest[0] % len(COLOURS)], _OTHER_MARKERS[digest[1] % len(_OTHER_MARKERS)]
    colour, marker = _FIXED.get(str(name), other)
    return {"color": colour, "marker": marker}


def _told_apart(styles: dict[Any, dict[str, Any]]) -> dict[Any, dict[str, Any]]:
    """Break the line of a user's method whose name gave it the colour of an earlier one."""
    seen: Counter[str] = Counter()
    for name, style in styles.items():
        if (earlier := seen[style["color"]]) and name not in _FIXED:
            style["linestyle"] = _BROKEN_LINES[(earlier - 1) % len(_BROKEN_LINES)]
        seen[style["color"]] += 1
    return styles


def series_styles(column: str | None, values: Sequence[Any]) -> dict[Any, dict[str, Any]]:
    """A style for each value of a column, in the legend's order. Numbers run dark to light."""
    if column in METHOD_COLUMNS:
        rank = {name: position for position, name in enumerate(_FIXED)}
        rank |= {name: len(rank) for name in BASELINES}
        ordered = sorted(values, key=lambda name: (rank.get(name, len(rank) + 1), str(name)))
        return _told_apart({name: method_style(str(name)) for name in ordered})
    colours: Sequence[Any] = COLOURS
    if len(values) > 1 and all(isinstance(value, numbers.Real) for value in values):
        values, ramp = sorted(values), matplotlib.colormaps["viridis"]
        colours = [ramp(0.85 * step / (len(values) - 1)) for step in range(len(values))]
    return {
        value: {"color": colours[i % len(colours)], "marker": MARKERS[i % len(MARKERS)]}
        for i, value in enumerate(values)
    }


def axis_label(column: str) -> str:
    return _LONG_WORDS.get(column) or symbol(column)
