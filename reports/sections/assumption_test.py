"""The test of mutual contamination: its level where the assumption holds, its power elsewhere."""

import pandas as pd

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.words import plus_minus
from fairnoise.reports.plots.basic import BANDS, legend, lines, panels
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Section, Table

from ..summaries import means, measure, slices

DESIGN = ["population", "depends_on", "flip_rate", "level", "n", "strength"]


def section(results: Results) -> Section:
    rows = results.table
    rates = measure(rows, "rejected", DESIGN)
    apart = [axis for axis in DESIGN[:4] if axis == "depends_on" or rows[axis].nunique() > 1]
    parts = slices(rates, apart)
    figure, axes = panels(len(parts), columns=2, sharey=True)
    for (title, part), ax in zip(parts, axes, strict=True):
        lines(part, "strength", "n", ylabel="share of samples rejected", ax=ax)
        ax.axhline(part["level"].iloc[0], label="level", **GUIDE)
        ax.set_title(title, size="medium", parse_math=False)
    caption = (
        "How often the test rejects, as the flips depend more on the label or on the features, "
        f"for subsets of n rows. {BANDS}"
    )
    table = Table("rejections", "The share rejected.", means(rows, ["rejected"], DESIGN))
    return Section(_power(rates), [Figure("power", caption, legend(figure)), table])


def _power(rates: pd.DataFrame) -> list[str]:
    largest = rates[(rates["n"] == rates["n"].max()) & (rates["strength"] > 0)]
    findings = []
    for cause, part in largest.groupby("depends_on"):
        part = part[part["strength"] == part["strength"].quantile(0.5, interpolation="higher")]
        worst = part.sort_values("value").iloc[0]
        findings.append(
            f"With {worst['n']:,} rows and flips that depend on the {cause} at strength "
            f"{worst['strength']:g}, its least power is "
            f"{plus_minus(worst['value'], worst['mcse'])}."
        )
    return findings
