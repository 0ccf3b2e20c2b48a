"""What the sections on a fixed classifier's corrected gap share."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from fairnoise.benchmarks import Results
from fairnoise.reports.plots.basic import Z, label_axes
from fairnoise.reports.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION

from ..summaries import measure

MAX_PANELS = 9
NOISE_AXES = ("alpha", "beta", "rho_plus", "rho_minus", "epsilon")
FORMULAS = {
    "exact": ("exact", BLACK, "-"),
    "normal": ("normal approximation", GREY, ":"),
    "bernstein": ("Bernstein bound", GREEN, "--"),
    "hoeffding": ("Hoeffding bound", ORANGE, "-."),
    "vc": ("VC bound", VERMILION, (0, (5, 1))),
}


def by_scenario(results: Results, output: str) -> pd.DataFrame:
    """Each scenario's values and constants, beside the mean of an output."""
    summary = results.scenarios.merge(measure(results.table, output, ["scenario"]), on="scenario")
    return summary.astype(dict.fromkeys(FORMULAS, float))


def differing(summary: pd.DataFrame, results: Results) -> list[str]:
    """The axes on which the scenarios differ."""
    axes = filter(summary.columns.__contains__, results.manifest["axes"])
    return [axis for axis in axes if summary[axis].nunique(dropna=False) > 1]


def draw(rows: pd.DataFrame, x: str, labels: tuple[str, str], title: str, ax: Axes) -> None:
    """The simulated values as points and the formulas as lines, on logarithmic axes."""
    rows = rows.sort_values(x)
    for column, (label, colour, dashes) in FORMULAS.items():
        if rows[column].notna().any():
            style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.2}
            ax.plot(
                rows[x], rows[column], label=label, marker="_" * (len(rows) == 1) or None, **style
            )
    seen = rows[rows["value"] > 0]
    ax.errorbar(
        seen[x],
        seen["value"],
        Z * seen["mcse"],
        fmt="o",
        color=BLUE,
        markersize=4,
        label="simulated",
    )
    ax.set(xscale="log", yscale="log")
    ax.set_title(title, fontsize="small", parse_math=False, wrap=True)
    label_axes(ax, *labels)
