"""Noise estimators: the leaderboard, where each one errs, and what its error costs."""

import pandas as pd
from matplotlib.axes import Axes

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.performance.words import plus_minus, show
from fairnoise.reports.plots.basic import Z, dots, panels
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Heading, Section, Table

from ..summaries import means
from . import _estimator_figures as figures
from ._leaderboard import (
    leaderboard,
    paired_differences,
    pooled_means,
    track_boards,
    with_worst_track,
)

OF_THE_ESTIMATOR = ("estimator", "labelled", "kernel_rows", "timed")
LINES = 5
TIES = {"none": "no other is tied with it", "unknown": "ties need more replicates"}
ROUNDING = 1e-9
SHARES = ("overestimates", "by_over_0.05", "coverage", "clipped", "warned")
BARS = "Bars are the table's 95% Monte Carlo intervals, by Student's t."


def section(results: Results) -> Section:
    rows, problems = _with_problems(results)
    pairs = paired_differences(rows)
    board, leader = leaderboard(rows, pairs)
    tracks = track_boards(rows)
    board = with_worst_track(board, tracks)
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
            f"Mean absolute error of the scale, and its paired difference from {leader}, each with "
            "a 95% interval.",
            board,
        ),
        *_track_parts(tracks, order),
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
            "coverage and width of the interval; and the share of fits that clip or warn. A "
            "share of 0 or 1 has its exact 95% interval.",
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
    findings = _findings(board, leader, own, safety, len(problems))
    return Section(findings + _track_findings(tracks, leader), parts)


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
    rows["track"] = rows["track"].astype(object).fillna("other") if "track" in given else "other"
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


def _intervals(board: pd.DataFrame, value: str, high: str, label: str, ax: Axes) -> None:
    """The table's own intervals, which `dots` draws as Z errors on each side."""
    drawn = board.assign(value=board[value], mcse=(board[high] - board[value]) / Z)
    dots(drawn, "estimator", xlabel=label, ax=ax)
    ax.axvline(0, **GUIDE)


def _board_figure(board: pd.DataFrame, leader: str) -> Figure:
    figure, axes = panels(2, size=(4.0, 1.0 + 0.22 * len(board)))
    _intervals(board, "mae", "mae_high", "mean absolute error of the scale", axes[0])
    _intervals(board, "difference", "high", "difference from the leader", axes[1])
    axes[1].set(ylabel="", yticklabels=[])
    return Figure("leaderboard", f"The leaderboard, led by {leader}. {BARS}", figure)


def _track_parts(tracks: pd.DataFrame, order: list[str]) -> list[Heading | Figure | Table]:
    if tracks.empty:
        return []
    boards = tracks.groupby("track")
    figure, axes = panels(boards.ngroups, columns=2, size=(4.0, 1.0 + 0.22 * len(order)))
    for (track, board), ax in zip(boards, axes, strict=True):
        _intervals(board, "mae", "mae_high", "mean absolute error of the scale", ax)
        ax.set_title(track, size="medium", parse_math=False)
    return [
        Heading("Track by track"),
        Figure("tracks", f"Each track, ranked apart. {BARS}", figure),
        Table(
            "tracks",
            "Each track's leaderboard, with paired differences from its own leader. An estimator "
            "that sees true groups has no rank.",
            tracks.drop(columns=["leader", "sees_true_groups"]),
        ),
    ]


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
    return pooled_means(rows, columns, SHARES)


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


def _at_worst(entry: pd.Series) -> str:
    if "worst_track" not in entry:
        return ""
    error = plus_minus(entry["worst_mae"], entry["worst_mae_mcse"])
    return f" ({error} on its worst track, {entry['worst_track']})"


def _track_findings(tracks: pd.DataFrame, overall: str) -> list[str]:
    """Who leads each track, and where the overall leader stands on it."""
    findings = []
    for track, board in tracks.groupby("track") if len(tracks) else ():
        entries, leader = board.set_index("estimator"), board["leader"].iloc[0]
        first = entries.loc[leader]
        if not first["usable"]:
            continue
        text = f"On the track {track}, {leader} leads with "
        text += plus_minus(first["mae"], first["mae_mcse"])
        if first["tied_with"] != "none":
            text += f"; {TIES.get(first['tied_with'], 'it is tied with ' + first['tied_with'])}"
        if leader != overall and overall in entries.index:
            other = entries.loc[overall]
            text += f"; {overall} has {plus_minus(other['mae'], other['mae_mcse'])}"
        findings.append(f"{text}.")
    return findings


def _findings(
    board: pd.DataFrame, leader: str, own: list[str], safety: pd.DataFrame, problems: int
) -> list[str]:
    entries = board.merge(safety, on="estimator", suffixes=("", "_again")).set_index("estimator")
    first = entries.loc[leader]
    if not first["usable"]:
        return []
    findings = [
        f"Over {problems} problem{'s' * (problems > 1)}, {leader} leads with a mean absolute error "
        f"in the scale of {plus_minus(first['mae'], first['mae_mcse'])}{_at_worst(first)}; "
        f"{TIES.get(first['tied_with'], 'it is tied with ' + first['tied_with'])}."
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
            f"{name} has {plus_minus(entry['mae'], entry['mae_mcse'])}{_at_worst(entry)}"
            f"{aside}: {verdict} {leader} "
            f"(paired difference {plus_minus(entry['difference'], entry['difference_mcse'])}). It "
            f"overestimates the scale, which is unsafe, in {entry['overestimates']:.0%} of fits."
        )
    return findings
