"""Learned classifiers against the population's truth."""

from scipy.stats import binom

from fairnoise.benchmarks import Results
from fairnoise.reports.plots.basic import label_axes, legend, panels, series
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Section, Table

from ..summaries import measure, plus_minus
from ._learners import BASELINES, Comparison

FALSE_ALARM = 0.001
MAX_POINTS = 400
EXPLANATION = (
    "Each replicate draws a noisy sample, fits every method to it, and computes the classifier's "
    "gap and error on the clean population, with no test set. The excess error is over the best "
    "classifier of all within τ, where the population is small and finite; it is negative for one "
    "that buys accuracy by overshooting."
)
OUTPUTS = ("train_gap", "absolute_gap", "overshoot", "excess_gap", "population_error")


def _training_against_population(view: Comparison) -> list[Figure]:
    table = view.table[~view.table["method"].isin(BASELINES)].dropna(subset="train_gap")
    if table.empty:
        return []
    sizes = sorted(table["n"].unique())
    sizes = sizes if len(sizes) <= 3 else [sizes[0], sizes[len(sizes) // 2], sizes[-1]]
    figure, places = panels(len(sizes), sharey=True)
    for n, ax in zip(sizes, places, strict=True):
        for rows, style in series(table[table["n"] == n], "method"):
            rows = rows.iloc[:: -(-len(rows) // MAX_POINTS)]
            gaps = rows["train_gap"].abs(), rows["absolute_gap"]
            style["linestyle"] = ""
            ax.plot(*gaps, markersize=2.5, alpha=0.5, **style)
        ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        for tau in table["tau"].unique()[:4]:
            ax.axhline(tau, label="tolerance τ", **GUIDE)
        ax.set_title(f"n = {n:,}", fontsize="small")
        label_axes(ax, "training gap, true groups", "population gap")
    caption = "Absolute gaps, a point a replicate. On the grey line the training gap is the truth."
    return [Figure("training_and_population", caption, legend(figure))]


def _guarantee(view: Comparison) -> Section:
    """Each setting's overshoots against what the confidence allows, by an exact binomial test."""
    table = view.table
    if "confidence" not in table:
        return Section()
    by = [*view.keys, "method", "confidence"]
    shares = measure(table[table["confidence"].notna()], "overshoot", by).dropna(subset="value")
    if shares.empty:
        return Section()
    allowed = 1 - shares["confidence"]
    p_values = binom.sf((shares["value"] * shares["usable"]).round() - 1, shares["usable"], allowed)
    worst = shares.loc[(shares["value"] - allowed).idxmax()]
    sentence = (
        f"With a guarantee, the largest share of gaps above τ in {len(shares)} settings is "
        f"{plus_minus(worst['value'], worst['mcse'])} of {worst['usable']:,} replicates "
        f"({worst['method']}, {view.place(worst)}), where {1 - worst['confidence']:.3g} is allowed."
    )
    parts = []
    if "cor_scale" in set(table["method"]):
        cost = measure(
            table[table["confidence"].notna() | (table["method"] == "cor_scale")],
            "population_error",
            [*view.keys, "method"],
            "difference",
            reference="cor_scale",
        )
        caption = "What the guarantee costs: its error minus that of cor_scale on the same sample."
        parts = [Table("cost_of_guarantee", caption, cost[cost["method"] != "cor_scale"])]
    if p_values.min() * len(shares) < FALSE_ALARM:
        return Section(parts=parts, alerts=[f"The guarantee failed. {sentence}"])
    return Section([sentence], parts)


def section(results: Results) -> Section:
    view = Comparison.of(results)
    guarantee = _guarantee(view)
    error = "excess_error" if view.table["excess_error"].notna().all() else "population_error"
    outputs = [*OUTPUTS, "constant", "seconds", *["excess_error"] * (error == "excess_error")]
    if "ratio" in view.table:
        outputs.append("population_ratio")
    parts = [
        EXPLANATION,
        view.methods(),
        *view.curves(["absolute_gap", error, "overshoot", "excess_gap"]),
        *_training_against_population(view),
        view.summary("generalization", outputs),
        *guarantee.parts,
    ]
    findings = [
        view.worst_setting("population_error", "population"),
        *view.overshoots("cor_scale"),
        *guarantee.findings,
    ]
    return Section(findings, parts, guarantee.alerts)
