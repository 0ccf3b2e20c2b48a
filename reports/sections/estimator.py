"""Noise estimators: the leaderboard, where each one errs, and what its error costs."""

import pandas as pd

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.words import plus_minus, show
from fairnoise.reports.plots.basic import BANDS, dots, panels
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Heading, Section, Table

from ..summaries import means
from . import _estimator_figures as figures
from ._leaderboard import leaderboard, paired_differences, pooled_means

OF_THE_ESTIMATOR = ("estimator", "labelled", "kernel_rows", "timed")
LINES = 5
ROUNDING = 1e-9


def section(results: Results) -> Section:
    rows, problems = _with_problems(results)
    pairs = paired_differences(rows)
    board, leader = leaderboard(rows, pairs)
    order = list(board["estimator"])
    own = [name for name in order if name in results.manifest["plugins"]]
    shown = list(dict.fromkeys([*order[:LINES], *own, *({"constant"} & set(order))]))
    safety, outcome = (_ordered(table(rows), order) for table in (_safety, _outcome))
    parts = [
        "Every estimator meets the same samples, so differences are paired. Two are tied when the "
        "95% interval of their difference holds 0; the intervals are not adjusted for their "
        f"number. Means weigh the {len(problems)} problems equally, and leave out failed fits.",
        _board_figure(board, leader),
        Table(
            "leaderboard",
            f"Mean absolute error of the scale, and its paired difference from {leader} with a "
            "95% interval.",
            board,
        ),
        Heading("Where the estimators err"),
        *figures.bias_maps(rows, problems, order),
        *figures.sizes(rows, problems, shown),
        *figures.sweeps(rows, problems, shown),
        Table("accuracy", "Bias, RMSE and MAE of each rate.", _accuracy(rows, order)),
        Heading("Safety and intervals"),
        "Where the groups overlap everywhere, no data tell overlap from noise. The identifiable "
        "limit is the scale that each group's purest hundredth of the population shows; for a "
        "real table a model trained on the true groups finds that hundredth. An estimate between "
        "the limit and the truth is not the estimator's fault.",
        Table(
            "safety",
            "The share of fits that overestimate the scale, at all and by over 0.05; the error "
            "against the identifiable limit, and beyond the range from it to the truth; the "
            "coverage and width of the interval; and the share of fits that clip or warn.",
            safety,
        ),
        *figures.intervals(rows, order),
        Heading("After Algorithm 1"),
        Table(
            "after_reduction",
            "A learner held to τ times the estimated scale, under demographic parity: its clean "
            "gap and error, and how far each exceeds that of the same learner with the true scale.",
            outcome,
        ),
        Heading("Problem by problem"),
        Table("problems", "Each problem's scale and identifiable limit.", _limits(rows, problems)),
        Table("by_problem", "The error of the scale on each problem.", _by_problem(rows)),
    ]
    return Section(_findings(board, leader, own, safety, len(problems)), parts)


def _with_problems(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with their error and their problem's number, and the problems as given."""
    given = results.given
    axes = [a for a in results.manifest["axes"] if a in given and a not in OF_THE_ESTIMATOR]
    given = given[axes]
    number = given.groupby(list(given), dropna=False).ngroup() + 1
    rows = results.table.reindex(columns=list(dict.fromkeys([*results.table, *OF_THE_ESTIMATOR])))
    rows = rows.assign(
        problem=rows["scenario"].map(number), error=rows["scale_hat"] - rows["scale"]
    )
    # One estimator may have run with several settings, and each is then an entry of its own.
    for axis in OF_THE_ESTIMATOR[1:]:
        settings = rows.groupby(["estimator", "problem"])[axis].transform("nunique")
        several = settings.groupby(rows["estimator"]).transform("max") > 1
        rows.loc[several, "estimator"] += f", {axis}=" + rows.loc[several, axis].map(show).astype(
            str
        )
    problems = given.set_index(number).sort_index()
    return rows, problems[~problems.index.duplicated() & problems.index.isin(rows["problem"])]


def _ordered(table: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    return table.sort_values("estimator", key=lambda names: names.map(order.index), kind="stable")


def _board_figure(board: pd.DataFrame, leader: str) -> Figure:
    figure, axes = panels(2, size=(4.0, 1.0 + 0.22 * len(board)))
    labels = {"mae": "mean absolute error of the scale", "difference": "difference from the leader"}
    for (column, label), ax in zip(labels.items(), axes, strict=True):
        dots(
            board.assign(value=board[column], mcse=board[f"{column}_mcse"]),
            "estimator",
            xlabel=label,
            ax=ax,
        )
        ax.axvline(0, **GUIDE)
    axes[1].set(ylabel="", yticklabels=[])
    return Figure("leaderboard", f"The leaderboard, led by {leader}. {BANDS}", figure)


def _accuracy(rows: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    tables = []
    for rate in ("scale", "alpha", "beta"):
        error = rows[f"{rate}_hat"] - rows[rate]
        table = pooled_means(rows, {"bias": error, "rmse": error**2, "mae": error.abs()})
        table.insert(1, "of", rate)
        tables.append(table)
    return _ordered(pd.concat(tables, ignore_index=True), order)


def _safety(rows: pd.DataFrame) -> pd.DataFrame:
    error, short = rows["error"], rows["limit_scale"] - rows["scale_hat"]
    low, high = rows["scale_low"], rows["scale_high"]
    covers = (low - ROUNDING <= rows["scale"]) & (rows["scale"] <= high + ROUNDING)
    columns = {
        "overestimates": (error > ROUNDING).where(error.notna()),
        "by_over_0.05": (error > 0.05).where(error.notna()),
        "mae_to_limit": short.abs(),
        "beyond_limit": error.clip(lower=0) + short.clip(lower=0),
        "coverage": covers.where(low.notna()),
        "width": high - low,
        "clipped": rows["clipped"],
        "warned": rows["weak"],
    }
    return pooled_means(rows, columns)


def _outcome(rows: pd.DataFrame) -> pd.DataFrame:
    gap, error = rows["population_gap"], rows["population_error"]
    columns = {
        "clean_gap": gap,
        "overshoot": (gap - rows["tau"]).clip(lower=0),
        "extra_gap": gap - rows["known_gap"],
        "clean_error": error,
        "extra_error": error - rows["known_error"],
    }
    timed = {"cpu_seconds": rows["seconds"]} if rows["seconds"].notna().any() else {}
    return pooled_means(rows, columns | timed)


def _limits(rows: pd.DataFrame, problems: pd.DataFrame) -> pd.DataFrame:
    table = rows.groupby("problem")[["scale", "limit_scale"]].first().round(3)
    table.insert(0, "setting", problems.apply(figures.describe, axis="columns", problems=problems))
    return table.reset_index()


def _by_problem(rows: pd.DataFrame) -> pd.DataFrame:
    errors = rows.assign(bias=rows["error"], mae=rows["error"].abs())
    return means(errors, ["bias", "mae"], ["problem", "estimator"])


def _findings(
    board: pd.DataFrame, leader: str, own: list[str], safety: pd.DataFrame, problems: int
) -> list[str]:
    entries = board.merge(safety, on="estimator", suffixes=("", "_again")).set_index("estimator")
    first = entries.loc[leader]
    if not first["usable"]:
        return []
    ties = {"none": "no other is tied with it", "unknown": "ties need more replicates"}
    findings = [
        f"Over {problems} problem{'s' * (problems > 1)}, {leader} leads with a mean absolute error "
        f"in the scale of {plus_minus(first['mae'], first['mae_mcse'])}; "
        f"{ties.get(first['tied_with'], 'it is tied with ' + first['tied_with'])}."
    ]
    for name in [name for name in own or entries.index if name != leader][: len(own) or 1]:
        entry = entries.loc[name]
        if not entry["usable"]:
            findings.append(f"{name} has no usable fit.")
            continue
        verdict = "behind" if entry["low"] > 0 else "ahead of" if entry["high"] < 0 else "tied with"
        verdict = "not yet told apart from" if pd.isna(entry["low"]) else verdict
        aside = ", with a subset of true groups" * (entry["sees_true_groups"] != "no")
        aside += f", leaving out {entry['failed']} failed fits" * bool(entry["failed"])
        findings.append(
            f"{name} has {plus_minus(entry['mae'], entry['mae_mcse'])}{aside}: {verdict} {leader} "
            f"(paired difference {plus_minus(entry['difference'], entry['difference_mcse'])}). It "
            f"overestimates the scale, which is unsafe, in {entry['overestimates']:.0%} of fits."
        )
    return findings
