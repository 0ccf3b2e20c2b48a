"""The error of a corrected gap against n."""

import pandas as pd

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.spec.populations import RATE_AXES
from fairnoise.reports.plots.basic import BANDS, add_legend, legend, lines, panels
from fairnoise.reports.render.parts import Figure, Part, Section, Table

from ..exponents import exponent_table, fit_exponent
from ..summaries import slices
from ._fixed_classifier import (
    MAX_PANELS,
    beside_formulas,
    by_scenario,
    differing,
    draw,
    mark,
    planned_rows,
)

EXPLANATION = (
    "Each replicate draws many samples of n rows as counts. A miss is an estimate that is "
    "undefined or further than the margin from the clean gap. The margin kept is the distance "
    "that the confidence level's share of the samples stay within."
)


def section(results: Results) -> Section:
    misses, kept = by_scenario(results, "miss_rate"), by_scenario(results, "margin_kept")
    axes = [axis for axis in differing(misses, results) if axis != "n"]
    groups, planned = slices(misses, axes or ["known"]), planned_rows(results)
    tails, places = panels(min(len(groups), MAX_PANELS), sharey=True)
    for (title, rows), ax in zip(groups, places, strict=False):
        draw(rows, "n", ("sample size n", "probability of a miss"), title, ax)
        mark(ax, 1 - rows["confidence"], "level: 1 − confidence", planned)
        ax.set_ylim(1e-5, 2)

    # The margin asked for does not change the samples, so one value of it stands for all.
    kept = kept.drop_duplicates(["n", *(a for a in axes if a not in ("margin", "vc_dimension"))])
    noise = [axis for axis in axes if axis in RATE_AXES]
    families = slices(
        kept, ["known", *(a for a in axes if a not in (*noise, "margin", "vc_dimension"))]
    )
    widths, places = panels(min(len(families), MAX_PANELS), sharey=True)
    for (title, rows), ax in zip(families, places, strict=False):
        named = pd.concat(
            [part.assign(noise=name) for name, part in slices(rows, noise or ["known"])]
        )
        lines(named, "n", "noise", ylabel="margin kept", logx=True, logy=True, ax=ax)
        if planned is not None:
            mark(ax, rows["margin"], "margin asked for", planned)
            add_legend(ax)
        ax.set_title(title, fontsize="small", parse_math=False, wrap=True)
    fits = {title: fit for title, rows in families if (fit := fit_exponent(rows, "n", noise))}

    findings = [
        f"With {title}, the margin kept falls as n to the power {fit}, beside theory's −1/2."
        for title, fit in fits.items()
    ][:2]
    parts: list[Part] = [
        EXPLANATION,
        Figure("miss_probability", f"The probability of a miss against n. {BANDS}", legend(tails)),
        Figure("margin_kept", f"The margin kept against n. {BANDS}", widths),
    ]
    fitted = [{"setting": title, **fit._asdict(), "theory": -0.5} for title, fit in fits.items()]
    caption = "The probability of a miss, simulated and by each formula."
    table = Table("miss_probability", caption, beside_formulas(misses, [*axes, "n"]))
    return Section(findings, [*parts, *exponent_table("n", "n", fitted), table])
