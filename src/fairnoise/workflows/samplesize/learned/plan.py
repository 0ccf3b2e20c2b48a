"""The answer about a learned classifier, as words and as JSON."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from fairnoise._core.display import drawn, html_table
from fairnoise.benchmarks.performance.words import show
from fairnoise.reports import Report

from .beside import error_rate
from .goals import CheapGuarantee, Goal
from .search import FEWEST_ROWS
from .setting import Setting, label_of


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPlan:
    """The rows that a learned classifier needs. Printed, it is the answer and what it assumes.

    Attributes
    ----------
    n, low, high : int or None
        The rows, and their 95% Monte Carlo interval. `n` is None if the search found no number
        that is enough, and an end is None where the simulation leaves it open.
    normal, vc : int or None
        The rows for the gap by the normal approximation, and by the bound for a class of
        dimension `vc_dimension`. They are for two groups and known noise.
    replicates, failed, failure : int, int, str
        The samples that were simulated, those in which the fit failed, and the commonest cause.
    curve : pandas.DataFrame
        The results at each simulated size.
    by_noise : pandas.DataFrame
        With a report, the answer under less and more noise.
    report : Report or None
        The report, if `out` was given.
    """

    n: int | None
    low: int | None
    high: int | None
    goal: str
    assumptions: dict[str, str]
    tau: float
    margin: float | None
    confidence: float
    excess_error: float | None
    guarantee_cost: float | None
    normal: int | None
    vc: int | None
    vc_dimension: int | None
    replicates: int
    failed: int
    failure: str
    seed: int
    curve: pd.DataFrame
    by_noise: pd.DataFrame = field(default_factory=pd.DataFrame)
    report: Report | None = None

    @property
    def answer(self) -> str:
        """The answer in one sentence."""
        if self.n is None:
            tried = f"{self.curve['n'].min():,} to {self.curve['n'].max():,}"
            return f"From {tried} rows, the search found no size at which {self.goal}."
        if self.n == FEWEST_ROWS and self.low is None:
            return f"Already with {self.n} rows, the fewest tried, {self.goal}."
        low, high = ("open" if end is None else f"{end:,}" for end in (self.low, self.high))
        return f"With {self.n:,} rows (95% interval {low} to {high}), {self.goal}."

    @property
    def notes(self) -> list[str]:
        """What the answer rests on, and the formulas beside it."""
        notes = [f"The search simulated {self.replicates:,} samples; {self.failed:,} fits failed."]
        if self.failed:
            treated = "are left out" if self.margin is None else "count as misses"
            notes[0] += f" They {treated}. The commonest cause: {self.failure}"
        if self.normal and self.vc:
            notes.append(
                f"For the gap under known noise, the normal approximation gives {self.normal:,} "
                f"rows, and the VC bound {self.vc:,} (dimension {self.vc_dimension})."
            )
        elif self.margin is not None:
            notes.append("The normal approximation and the VC bound do not cover this setting.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The plan as JSON's types. A value that is undefined is None."""
        plain: dict[str, Any] = {}
        for name in (found.name for found in fields(self) if found.name != "report"):
            value = getattr(self, name)
            is_table = isinstance(value, pd.DataFrame)
            plain[name] = json.loads(value.to_json(orient="records")) if is_table else value
        return plain | {"answer": self.answer, "notes": self.notes}

    def plot(self, *, width: float | None = None) -> Figure:
        """Plot how near each simulated size comes to the goal, with the answer marked.

        Parameters
        ----------
        width : float, optional
            The figure's width in inches. The layout is fitted to it, in type of 7 points or more.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its ``savefig`` writes it to a file.
        """
        return drawn(self, width=width)

    def _repr_html_(self) -> str:
        facts = [*self.assumptions.items(), *(("note", note) for note in self.notes)]
        report = [] if self.report is None else [("report", str(self.report.path))]
        return html_table([*facts, *report], caption=self.answer)

    def __repr__(self) -> str:
        assumed = [f"  {name}: {text}" for name, text in self.assumptions.items()]
        report = [] if self.report is None else [f"Report: {self.report.path}"]
        return "\n".join([self.answer, *assumed, *self.notes, *report])


def goal_in_words(goal: Goal, setting: Setting) -> str:
    if isinstance(goal, CheapGuarantee):
        return (
            f"guaranteeing a clean gap within τ = {setting.tau:g} with confidence "
            f"{setting.guarantee} adds on average at most {goal.level:g} to Algorithm 1's error"
        )
    words = f"the clean gap is within τ + margin = {setting.tau:g} + {goal.gap - setting.tau:g}"
    if goal.excess_error is not None:
        words += f" and the excess error within {goal.excess_error:g}"
    return f"{words} in {100 * goal.level:g}% of samples"


def noise_in_words(setting: Setting) -> str:
    return setting.noise.describe() if error_rate(setting.noise) else "none"


def assumptions(setting: Setting) -> dict[str, str]:
    population, estimator = setting.population, setting.estimator
    knobs = [f"{name} = {show(value)}" for name, value in setting.knobs.items()]
    shares, rates = (
        ", ".join(f"{value:.3g}" for value in values)
        for values in (population.base_rates, population.label_rates)
    )
    known = "known to the learner" if estimator is None else f"estimated by {label_of(estimator)}"
    noise = noise_in_words(setting)
    if rate := getattr(setting.noise, "noisy_rate", None):
        noise += f", P(Ã=1) = {rate:g}"
    return {
        "population": f"{', '.join([label_of(setting.source), *knobs])}, with {setting.columns} "
        f"features; its true groups have the shares {shares} and the label rates {rates}",
        "noise": f"{noise}; it depends on the true group alone, and is {known}",
        "learner": f"{label_of(setting.learner)}, under {setting.constraint}",
        "rows": "drawn independently; each classifier is scored on the whole clean population",
    }
