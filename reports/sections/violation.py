"""Methods under noise that breaks the model."""

from dataclasses import replace

import pandas as pd

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.words import plus_minus
from fairnoise.reports.plots.basic import Z, panels
from fairnoise.reports.plots.grids import heat_map
from fairnoise.reports.render.parts import Figure, Section

from ..summaries import measure, slices
from ._learners import MAX_PANELS, LearnerStudy

EXPLANATION = (
    "Methods are told the overall flip rates, as a validation study would find them, and take them "
    "for the whole story. The noise is: none, flips as the model has them; label and feature, "
    "flips at those overall rates whose chance leans on the label or on a row's score, so that a "
    "positive strength hides the gap and a negative one exaggerates it; worst_case, the flips of "
    "that share that hide the most; proxy and proxy_draw, the likeliest group given the features, "
    "and a draw from those probabilities. Gaps and errors are those of the clean population."
)
OUTPUTS = ("absolute_gap", "overshoot", "excess_gap", "population_error", "constant", "seconds")


def _over_tau(view: LearnerStudy, method: str) -> pd.DataFrame:
    rows = view.table[view.table["method"] == method]
    keys = dict.fromkeys([*view.keys, "violation"])
    return measure(rows, "absolute_gap", list(keys), "bias", truth="tau").dropna(subset="value")


def _maps(view: LearnerStudy, over: pd.DataFrame, method: str) -> list[Figure]:
    rate = next((key for key in ("epsilon", "rho_plus") if key in view.keys), None)
    if rate is None or "strength" not in view.keys:
        return []
    tied = (rate, "strength", "rho_minus")
    rest = list(dict.fromkeys(["violation", *(key for key in view.keys if key not in tied)]))
    over = over.dropna(subset=["strength", rate])
    groups = slices(over, rest)
    if not 0 < len(groups) <= MAX_PANELS or over.duplicated([*rest, rate, "strength"]).any():
        return []
    figure, places = panels(len(groups), columns=2, size=(4.4, 3))
    limit = over["value"].abs().max()
    for (title, rows), ax in zip(groups, places, strict=True):
        heat_map(rows, "strength", rate, label="mean gap − τ", centre=0, limit=limit, ax=ax)
        ax.set_title(title, fontsize="small", parse_math=False)
    caption = (
        f"How far the mean gap of {method} is above τ (red) or below it (blue). No cell's Monte "
        f"Carlo standard error exceeds {over['mcse'].max():.1g}."
    )
    return [Figure("where_it_stops", caption, figure)]


def _worst_excess(view: LearnerStudy, over: pd.DataFrame, method: str) -> list[str]:
    worst = over.loc[over.groupby("violation")["value"].idxmax()].sort_values("value")
    figures = ", ".join(
        f"{plus_minus(row['value'], row['mcse'])} under {row['violation']}"
        for _, row in worst.iterrows()
    )
    above = (over["value"] > Z * over["mcse"]).sum()
    return [
        f"The mean gap of {method} is above τ by more than its Monte Carlo interval in {above} of "
        f"{len(over)} settings. At its worst, gap − τ is {figures}."
    ]


def _standing(view: LearnerStudy, names: list[str]) -> list[str]:
    """How many settings each method keeps, and what it pays in error."""
    parts = []
    for name in names:
        over = _over_tau(view, name)
        errors = measure(view.table[view.table["method"] == name], "population_error", view.keys)
        kept = (over["value"] <= Z * over["mcse"]).sum()
        least, most = errors["value"].min(), errors["value"].max()
        parts.append(f"{name} in {kept} of {len(over)} (error {least:.2f} to {most:.2f})")
    return [f"The mean gap is within τ, up to its Monte Carlo interval, for {'; '.join(parts)}."]


def section(results: Results) -> Section:
    view = LearnerStudy.of(results)
    names = list(view.table["method"].unique())
    method = "cor_scale" if "cor_scale" in names else names[0]
    over = _over_tau(view, method)
    figures = _maps(view, over, method)
    if figures:
        rest = view.table[view.table["strength"].isna()]
        for proxy, rows in rest.groupby(rest["violation"].str.startswith("proxy")):
            (drawn,) = replace(view, table=rows).curves(["absolute_gap"])
            name = ", ".join(rows["violation"].unique())
            caption = f"Under {name}. {drawn.caption}"
            figures.append(replace(drawn, name="proxies" if proxy else "by_rate", caption=caption))
    else:
        figures = view.curves(["absolute_gap", "overshoot", "population_error", "seconds"])
    ratio = ["population_ratio"] if "ratio" in view.table else []
    summary = view.summary("violation", [*OUTPUTS, *ratio])
    findings = _worst_excess(view, over, method) + (
        _standing(view, names) if len(names) > 2 else []
    )
    return Section(findings, [EXPLANATION, view.methods(), *figures, summary])
