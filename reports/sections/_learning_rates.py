"""How fast Algorithm 1's gap and error settle as n grows, and as the noise falls."""

import pandas as pd

from fairnoise.benchmarks.performance.words import setting
from fairnoise.benchmarks.spec.populations import RATE_AXES
from fairnoise.reports.plots.basic import BANDS, legend, lines, panels
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Heading, Part, Section, Table

from ..exponents import fit_exponent
from ..summaries import measure
from ._learners import LearnerStudy

LEAST_ROWS = 1000  # with fewer, the gap is still near the ends of its range
MAX_NAMED = 4
THEORY = {"n": -0.5, "scale": -1.0}
EXPLANATION = (
    "Where τ binds, the clean gap of cor_scale misses τ by the noisy gap's sampling error over the "
    "scale s, which is of order 1/(s√n). The excess error follows the gap, and has the same order "
    "until it reaches the learner's own approximation error. Both are measured by their root mean "
    f"square, and the exponents are fitted from {LEAST_ROWS:,} rows up."
)


def learning_rates(view: LearnerStudy) -> Section:
    """The fitted exponents, if the study varies n and nothing else but the noise."""
    table = view.table[view.table["method"] == "cor_scale"]
    others = [key for key in view.keys if key not in ("n", *RATE_AXES)]
    if "scale" not in table or table.loc[table["n"] >= LEAST_ROWS, "n"].nunique() < 2:
        return Section()
    points = table[["scenario", "n", "scale"]].drop_duplicates()
    if len(table[others].drop_duplicates()) > 1 or points.duplicated(["n", "scale"]).any():
        return Section()
    errors = {"the gap's distance from τ": table["absolute_gap"] - table["tau"]}
    if table["excess_error"].notna().any():
        errors["the excess error"] = table["excess_error"]
    figure, places = panels(len(errors))
    fits, findings = [], []
    for (words, values), ax in zip(errors.items(), places, strict=True):
        summary = measure(table.assign(error=values), "error", ["n", "scale"], "rmse", truth=0.0)
        lines(summary, "n", "scale", ylabel=f"RMS of {words}", logx=True, logy=True, ax=ax)
        ends, last = summary["n"].agg(["min", "max"]), summary.nlargest(1, ["n", "scale"]).iloc[0]
        ax.plot(ends, 0.6 * last["value"] * (ends / last["n"]) ** -0.5, label="slope −1/2", **GUIDE)
        powers = []
        for axis, theory in THEORY.items():
            apart = [other for other in THEORY if other != axis]
            if fit := fit_exponent(summary[summary["n"] >= LEAST_ROWS], axis, apart):
                fits.append({"quantity": words, "in": axis, **fit._asdict(), "theory": theory})
                powers.append(
                    f"{fit} of {'n' if axis == 'n' else 'the scale'}, beside theory's −{-theory:g}"
                )
        if powers:
            findings.append(f"For cor_scale, {words} goes as the power {', and '.join(powers)}.")
    parts: list[Part] = [
        Heading("Rates in n and in the scale"),
        EXPLANATION,
        Figure("rates", f"Root mean squares for cor_scale. {BANDS}", legend(figure)),
    ]
    if fits:
        caption = "Exponents by weighted least squares, with their 95% intervals."
        parts.append(Table("exponents", caption, pd.DataFrame(fits)))
    return Section(findings, parts)


def within_margin(view: LearnerStudy) -> list[str]:
    """In each setting, the simulated size from which cor_scale meets the margin."""
    table = view.table[view.table["method"] == "cor_scale"]
    if "n" not in view.keys or "margin" not in table or table["margin"].isna().all():
        return []
    keys = list(dict.fromkeys(key for key in [*view.keys, "margin"] if key != "n"))
    shares = measure(table, "within_margin", [*keys, "n"]).dropna(subset="value")
    reached = []
    for values, rows in shares.groupby(keys, dropna=False):
        enough = rows[rows["value"][::-1].cummin()[::-1] >= 0.95]
        size = "at no simulated size"
        if len(enough):
            first = enough.iloc[0]
            hits = f"{first['value'] * first['usable']:,.0f} of {first['usable']:,.0f} samples"
            size = f"from n = {first['n']:,.0f} ({hits})"
        reached.append(f"{size} at {setting(dict(zip(keys, values, strict=True)))}")
    opening = "Among the simulated sizes, cor_scale is within τ + margin in 95% of samples"
    return [f"{opening} {'; '.join(reached)}."] if 0 < len(reached) <= MAX_NAMED else []
