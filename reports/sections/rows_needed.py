"""The rows needed against noise."""

from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.words import plus_minus
from fairnoise.benchmarks.spec.populations import RATE_AXES
from fairnoise.reports.plots.basic import BANDS, legend, panels
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Formula, Part, Section, Table

from ..exponents import exponent_table, fit_exponent
from ..summaries import slices
from ._fixed_classifier import (
    ANSWER,
    MAX_PANELS,
    beside_formulas,
    by_scenario,
    differing,
    draw,
    planned_rows,
)

EXPLANATION = (
    "Each replicate bisects on n, drawing fresh samples as counts at every step, until the share "
    "of misses meets the confidence level. A miss is an estimate that is undefined or further than "
    "the margin from the clean gap. The probability saw-tooths in n, so the exact value is an n "
    "that is enough, as are the next 16, where n − 1 is not; it is left out where its sum is too "
    "long. The VC bound holds for every classifier of a class at once. With a known scale s and "
    "the observed groups' rates q, in large samples"
)
FORMULA = (
    r"n \approx \frac{z^2}{\mathrm{margin}^2\, s^2}\left[\frac{\tilde q_1(1-\tilde q_1)}{\tilde\pi}"
    r"+\frac{\tilde q_0(1-\tilde q_0)}{1-\tilde\pi}\right]"
)
CAVEAT = (
    "Theory's −2 is the power of s in this formula. The bracket moves with the noise too, and an "
    "estimated scale adds its own error, so the normal approximation's exponent over the same "
    "points stands beside it."
)


def section(results: Results) -> Section:
    summary = by_scenario(results, "rows")
    axes = differing(summary, results)
    groups = slices(summary, ["known", *(a for a in axes if a not in RATE_AXES)])
    figure, places = panels(min(len(groups), MAX_PANELS), sharey=True)
    for (title, rows), ax in zip(groups, places, strict=False):
        draw(rows, "scale", ("scale", "rows needed"), title, ax)
        if (planned := planned_rows(results)) is not None:
            own = rows.iloc[0]
            aim = f"rows for ±{own['margin']:.3g} at {own['confidence']:.4g} confidence"
            ax.axhline(planned.n, label=aim, **GUIDE)
            ax.plot(planned.scale, planned.n, label=f"the answer: {planned.n:,} rows", **ANSWER)
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        ax.xaxis.set_minor_locator(NullLocator())

    fits, findings = [], []
    for title, rows in groups:
        formula = fit_exponent(
            rows.assign(value=rows["normal"], mcse=rows["mcse"] * rows["normal"] / rows["value"]),
            "scale",
        )
        if (fit := fit_exponent(rows, "scale")) and formula:
            beside = {"theory": -2, "normal approximation": formula.value}
            fits.append({"setting": title, **fit._asdict(), **beside})
            ends = rows.dropna(subset="value").sort_values("scale").iloc[[-1, 0]]
            span = " to ".join(
                f"{plus_minus(v, e)} at a scale of {s:.2g}"
                for v, e, s in ends[["value", "mcse", "scale"]].to_numpy()
            )
            findings.append(
                f"With {title}, the rows needed go from {span}: the power {fit} of the "
                f"scale, beside theory's −2."
            )

    table = beside_formulas(summary, [*axes, "scale"])
    parts: list[Part] = [
        EXPLANATION,
        Formula(FORMULA),
        CAVEAT,
        Figure("rows_needed", f"Rows needed against the scale. {BANDS}", legend(figure)),
        Table("rows_needed", "Rows needed, by search and by each formula.", table),
    ]
    return Section(findings[:3], [*parts, *exponent_table("scale", "the scale", fits)])
