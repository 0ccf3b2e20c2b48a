"""Colours, markers and words that are the same in every figure."""

import hashlib
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from fairnoise._core.arguments import check_type

# From the palettes of Okabe and Ito and of Paul Tol, made for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#808080"
INDIGO, WINE, OLIVE, TEAL = "#332288", "#882255", "#999933", "#44AA99"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, TEAL)
MARKERS = "osD^vPX<>p"
# A line to compare with, such as τ or a nominal level.
GUIDE: dict[str, Any] = {"color": "0.25", "linestyle": "--", "linewidth": 1}
METHOD_COLUMNS = ("method", "estimator")
_LEARNERS = {
    "cor_scale": (BLUE, "o"),
    "cor": (VERMILION, "s"),
    "nocor": (GREEN, "^"),
    "cor_scale_est": (SKY, "v"),
    "guaranteed": (INDIGO, "P"),
    "guaranteed_est": (ORANGE, "X"),
    "denoise": (PINK, "D"),
    "matrix_inverse": (TEAL, "<"),
    "ratio": (OLIVE, ">"),
    "robust": (WINE, "p"),
    "two_step": (ORANGE, "v"),
    "post_process": (PINK, "s"),
    "unconstrained": (BLACK, "x"),
}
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
    "labelled_subset": (GREY, "s"),
}
_FIXED = _LEARNERS | _ESTIMATORS | {"constant": (GREY, "+")}
# No built-in method has one of these, so a user's own never looks like one.
_OTHER_MARKERS = "*h8dH"
_BROKEN_LINES = (":", "-.", (0, (6, 1)))
_WORDS = {
    "alpha": "α",
    "beta": "β",
    "tau": "τ",
    "epsilon": "ε",
    "rho_plus": "ρ₊",
    "rho_minus": "ρ₋",
    "assumed_rho_plus": "assumed ρ₊",
    "assumed_rho_minus": "assumed ρ₋",
}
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
        ordered = sorted(values, key=lambda name: (rank.get(name, len(rank)), str(name)))
        return _told_apart({name: method_style(str(name)) for name in ordered})
    colours: Sequence[Any] = COLOURS
    if len(values) > 1 and all(isinstance(value, numbers.Real) for value in values):
        values, ramp = sorted(values), matplotlib.colormaps["viridis"]
        colours = [ramp(0.85 * step / (len(values) - 1)) for step in range(len(values))]
    return {
        value: {"color": colours[i % len(colours)], "marker": MARKERS[i % len(MARKERS)]}
        for i, value in enumerate(values)
    }


def symbol(column: str) -> str:
    """A column's short name: α for alpha."""
    return _WORDS.get(column, column.replace("_", " "))


def axis_label(column: str) -> str:
    return _LONG_WORDS.get(column) or symbol(column)


def show(value: Any) -> str:
    """A grid value or a count as text, without the noise of floating point."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return str(value)
    number = float(value)
    text = f"{number:,.0f}" if number.is_integer() and abs(number) < 1e15 else f"{number:.6g}"
    return text.replace("-", "−")


def setting(values: dict[str, Any]) -> str:
    """A point of the grid in words: compas, α = 0.2, n = 500."""
    known = ((name, value) for name, value in values.items() if not pd.isna(value))
    return ", ".join(v if isinstance(v, str) else f"{symbol(k)} = {show(v)}" for k, v in known)
