"""What an audit found, and its verdict."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fairnoise._core.display import drawn, html_table
from fairnoise.estimators import AssumptionTest, GapEstimate, GapSensitivity, ProxyTests
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.measures.contrasts import CONTRASTS

from .analysis import Analysis
from .rates import RateTest
from .text import audit_text, noun, summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True, repr=False, kw_only=True)
class Audit:
    """The corrected gap in a table. Print it, or take `to_dict()`.

    Attributes
    ----------
    estimate, low, high : float
        The gap and its interval. With a range of noise, the estimate is at its middle and the
        interval covers all of it. With probabilities alone and no method, the estimate is NaN and
        the interval is that of the bounds.
    n, rows : int
        The number of rows that were used, and of all rows.
    missing : dict
        The number of missing values in each column.
    groups : list of str
        The groups' names, from group 0 up. They are always text: "1", or "f & black".
    method, assumes : str
        The method, or None where none is chosen, and what the interval takes for granted.
    verdict, withheld : str or None
        The verdict on `tau`, and why these data allow none.
    by_group, by_event : DataFrame
        Each group's rate and interval, in the event of the widest gap and in every event. They are
        indexed by `groups`, so group 1 is `by_group.loc["1"]` or `by_group.iloc[1]`.
    worst_pair : tuple of str or None
        The two groups furthest apart, the higher one first.
    methods : DataFrame
        The gap by each method that the evidence allows, with what each assumes.
    gap : GapEstimate
        Each event's gap and scale, and the notes.
    noise : KnownNoise or None
        The stated noise.
    sensitivity : GapSensitivity or None
        The gap over a range of noise, and the noise at which the verdict changes.
    rate_test, assumption, proxy_tests : RateTest, AssumptionTest, ProxyTests or None
        What the validated rows say about the stated rates, about flips that depend on the outcome,
        and about the probabilities.
    """

    estimate: float
    low: float
    high: float
    n: int
    rows: int
    missing: dict[str, int]
    groups: list[str]
    method: str | None
    evidence: str
    noise: KnownNoise | None
    tau: float | None
    gap: GapEstimate
    sensitivity: GapSensitivity | None
    assumption: AssumptionTest | None
    rate_test: RateTest | None
    proxy_tests: ProxyTests | None
    _analysis: Analysis = field(compare=False)

    @property
    def assumes(self) -> str:
        return self.gap.assumes

    @property
    def rates_refuted(self) -> bool:
        return self.rate_test is not None and self.rate_test.refuted

    @property
    def withheld(self) -> str | None:
        if self.method is None:
            return "each method rests on its own assumption. Name one, or validate some rows"
        if self.rates_refuted:
            return "the stated rates are refuted"
        if self.gap.cautions:
            return "the interval cannot be trusted, as the note says"
        if self.proxy_tests is not None and self.method not in self.proxy_tests.supported:
            return f"the validated rows do not support {self.method}"
        if self.method != "known_noise" and self.assumption and not self.assumption.tenable():
            return "the validated rows show that the flips depend on the outcome"
        return None

    @property
    def verdict(self) -> str | None:
        """within or exceeds if the whole interval says so of τ, and else undecided.

        None without a τ, and where `withheld` gives a reason.
        """
        if self.tau is None or self.withheld:
            return None
        contrast = CONTRASTS[self.gap.contrast]
        if contrast.holds(self.low, self.high, self.tau):
            return "within"
        return "exceeds" if contrast.fails(self.low, self.high, self.tau) else "undecided"

    @property
    def noise_range(self) -> GapSensitivity | None:
        """`sensitivity`, if the noise was given as a range."""
        found = self.sensitivity
        return found if found and found.noises[0] != found.noises[-1] else None

    @cached_property
    def by_event(self) -> "pd.DataFrame":
        rates = self.gap.by_event
        if ranged := self.noise_range:
            each = [gap.by_event for gap in ranged.estimates]
            rates["low"] = np.min([frame["low"] for frame in each], axis=0)
            rates["high"] = np.max([frame["high"] for frame in each], axis=0)
        return rates

    @property
    def by_group(self) -> "pd.DataFrame":
        return self.by_event.loc[self.gap.worst_event]

    @property
    def worst_pair(self) -> tuple[str, str] | None:
        pair = self.gap.worst_pair
        return None if pair is None else (str(pair[0]), str(pair[1]))

    @property
    def side_by_side(self) -> bool:
        """Whether the text and the JSON give every method, and not only the chosen one."""
        return self.method is None or self.proxy_tests is not None

    @cached_property
    def methods(self) -> "pd.DataFrame":
        import pandas as pd

        gaps = {self.gap.method: self.gap} if self.noise else self._analysis.gaps()
        rows = [(g.estimate, g.low, g.high, g.assumes, "; ".join(g.notes)) for g in gaps.values()]
        columns = ["estimate", "low", "high", "assumes", "notes"]
        table = pd.DataFrame(rows, pd.Index(list(gaps), name="method"), columns)
        table.loc[self.gap.method, ["low", "high"]] = self.low, self.high
        if self.proxy_tests is not None:
            table["supported"] = table.index.isin(self.proxy_tests.supported)
        return table

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON, with null for what is undefined or was not asked for."""
        found, ranged = None if self.withheld else self.sensitivity, self.noise_range
        tests = self.proxy_tests
        content = {
            **{name: getattr(self, name) for name in ("estimate", "low", "high", "n", "rows")},
            "naive": self.gap.naive,
            "constraint": self.gap.constraint,
            "contrast": self.gap.contrast,
            "confidence": self.gap.confidence,
            "missing": self.missing,
            "groups": self.groups,
            "group_1": self.groups[1],
            "evidence": self.evidence,
            "method": self.method,
            "assumes": self.assumes,
            "noise": (self.noise and self.noise.parameters) or None,
            "gaps": dict(self.gap.gaps),
            "scales": dict(self.gap.scales),
            "by_group": self.by_group.to_dict("index"),
            "by_event": {e: self.by_event.loc[e].to_dict("index") for e in self.gap.gaps},
            "worst_pair": self.worst_pair and list(self.worst_pair),
            "methods": self.methods.to_dict("index") if self.side_by_side else None,
            "range": ranged and {"least_gap": ranged.least_gap, "most_gap": ranged.most_gap},
            "tau": self.tau,
            "verdict": self.verdict,
            "withheld": self.withheld,
            "flips_at": found and found.flips_at and found.flips_at.parameters,
            "certain_until": found and found.certain_until and found.certain_until.parameters,
            "assumption_test": self.assumption and asdict(self.assumption),
            "rate_test": self.rate_test and asdict(self.rate_test),
            "proxy_tests": tests and asdict(tests) | {"supported": list(tests.supported)},
            "notes": list(self.gap.notes),
        }
        return dict(_strict(content))

    def plot(self, name: str = "gap", *, width: float | None = None) -> "Figure":
        """Plot the estimates with their intervals.

        Parameters
        ----------
        name : {"gap", "rates"}, default "gap"
            The gap by each method beside the uncorrected one, with dashed lines at any tolerance;
            or each true group's rate.
        width : float, optional
            The figure's width in inches. The layout is fitted to it, in type of 7 points or more.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its ``savefig`` writes it to a file.
        """
        return drawn(self, name=name, width=width)

    def _repr_html_(self) -> str:
        level = f"{100 * self.gap.confidence:.10g}%"
        ends = [f"{level} low", f"{level} high"]
        event = self.gap.worst_event
        rate = "rate" if event == "all" else f"rate among the rows with {event}"
        tables = html_table(summary(self))
        tables += html_table(self.by_group.itertuples(), ["group", rate, *ends])
        if self.side_by_side:
            methods = self.methods
            headings = ["method", noun(self), *ends, *methods.columns[3:]]
            tables += html_table(methods.itertuples(), headings)
        return tables

    def __repr__(self) -> str:
        return audit_text(self)
