"""What an audit found, as text and as JSON."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from fairnoise.estimators import AssumptionTest, GapEstimate, GapSensitivity

from .rates import RateTest


def _number(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:z.4f}"


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True, repr=False)
class Audit:
    """`estimate`, `low` and `high` are the corrected gap and its interval, from `n` of `rows` rows.

    With a range of noise, the estimate is at its middle and the interval covers all of it.
    `missing` counts the missing values by column, `gap` has each event's gap and scale,
    `sensitivity` the range and the noise at which the verdict flips, and `assumption` the test on
    the rows with a true group. `rate_test` compares the stated rates with those rows.
    """

    estimate: float
    low: float
    high: float
    n: int
    rows: int
    missing: dict[str, int]
    groups: list[str]
    noise: Any
    tau: float | None
    gap: GapEstimate
    sensitivity: GapSensitivity | None
    assumption: AssumptionTest | None
    rate_test: RateTest | None = None

    @property
    def _refuted(self) -> bool:
        return self.rate_test is not None and self.rate_test.refuted

    @property
    def verdict(self) -> str | None:
        """within or exceeds if the whole interval says so of τ, and else undecided.

        None without a τ, and where the true groups refute the stated rates.
        """
        if self.tau is None or self._refuted:
            return None
        if max(-self.low, self.high) <= self.tau:
            return "within"
        return "exceeds" if max(self.low, -self.high) > self.tau else "undecided"

    def _range(self) -> GapSensitivity | None:
        found = self.sensitivity
        return found if found and found.noises[0] != found.noises[-1] else None

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON, with null for what is undefined or was not asked for."""
        found, ranged = None if self._refuted else self.sensitivity, self._range()
        content = {
            **{name: getattr(self, name) for name in ("estimate", "low", "high", "n", "rows")},
            "naive": self.gap.naive,
            "constraint": self.gap.constraint,
            "confidence": self.gap.confidence,
            "missing": self.missing,
            "groups": self.groups,
            "group_1": self.groups[1],
            "noise": self.noise.parameters or None,
            "gaps": dict(self.gap.gaps),
            "scales": dict(self.gap.scales),
            "range": ranged and {"least_gap": ranged.least_gap, "most_gap": ranged.most_gap},
            "tau": self.tau,
            "verdict": self.verdict,
            "flips_at": found and found.flips_at and found.flips_at.parameters,
            "certain_until": found and found.certain_until and found.certain_until.parameters,
            "assumption_test": self.assumption and asdict(self.assumption),
            "rate_test": self.rate_test and asdict(self.rate_test),
            "notes": list(self.gap.notes),
        }
        return dict(_strict(content))

    def _tolerance(self) -> list[tuple[str, str]]:
        if self.tau is None:
            return []
        if self.verdict is None:
            return [(f"tolerance {self.tau:g}", "no verdict: the stated rates are refuted")]
        words = {
            "within": "within: the whole interval is inside it",
            "exceeds": "exceeded: the whole interval is outside it",
            "undecided": "undecided: the interval lies on both sides",
        }
        lines = [(f"tolerance {self.tau:g}", words[self.verdict])]
        if found := self.sensitivity:
            above = abs(self.gap.naive) > (self.tau or 0)
            never = "it exceeds τ even without noise" if above else "none was found"
            flips = found.flips_at
            lines.append(
                ("flips at", f"{flips.describe()} (the estimate passes τ)" if flips else never)
            )
            if found.certain_until:
                lines.append(
                    ("certain until", f"{found.certain_until.describe()} (the interval does)")
                )
        return lines

    def __repr__(self) -> str:
        gap, ranged = self.gap, self._range()
        sign = "the largest absolute gap"
        if len(self.groups) == 2 and len(gap.gaps) == 1:
            sign = "group 1 minus group 0"
        lacking = ", ".join(f"{name} in {count:,}" for name, count in self.missing.items())
        level = f"{100 * gap.confidence:g}% interval"
        lines = [
            ("constraint", f"{gap.constraint}, {sign}"),
            ("groups", "; ".join(f"group {i} is {name!r}" for i, name in enumerate(self.groups))),
            (
                "rows used",
                f"{self.n:,} of {self.rows:,}" + f" (missing: {lacking})" * bool(lacking),
            ),
            ("noise", self.noise.describe() + " (the middle of the range)" * bool(ranged)),
            ("naive gap", _number(gap.naive)),
            ("corrected gap", _number(self.estimate)),
        ]
        if len(gap.gaps) > 1:
            lines += [(f"  within {event}", _number(value)) for event, value in gap.gaps.items()]
        if ranged:
            lines.append(
                ("over the range", f"{_number(ranged.least_gap)} to {_number(ranged.most_gap)}")
            )
        lines.append((level, f"{_number(self.low)} to {_number(self.high)}"))
        lines += self._tolerance()
        if self.rate_test is not None:
            lines.append(("stated rates", str(self.rate_test)))
        # Beside refuted rates, a test that the noise passes would read as reassurance.
        if self.assumption is not None and not (self._refuted and self.assumption.tenable()):
            lines.append(("assumption", str(self.assumption)))
        lines += [("note", note) for note in gap.notes]
        return "\n".join(f"{name:<15} {text}" for name, text in lines)
