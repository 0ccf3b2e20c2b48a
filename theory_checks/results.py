"""What a check found."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from fairnoise.theory_checks.exact.counterexample import Counterexample

FORMAT = 1


@dataclass(frozen=True)
class CheckResult:
    """One claim's outcome, beside the outcome expected of it.

    `false_alarm` bounds the chance that a statistical check refutes something true. A theorem has
    a `scope` and side `conditions`. `skipped` counts the cases left out for a division by 0, and
    `smallest` those of the smallest on which a claim held before `cases` were drawn.
    """

    name: str
    statement: str
    expected: Literal["held", "refuted"]
    outcome: Literal["proved", "held", "refuted", "error"]
    cases: int
    verdict: str
    kind: Literal["exact", "statistical", "proof"] = "exact"
    variant_of: str | None = None
    counterexample: Counterexample | None = None
    false_alarm: float = 0.0
    scope: str = ""
    conditions: tuple[str, ...] = ()
    skipped: int = 0
    smallest: int = 0

    @property
    def ok(self) -> bool:
        """Whether the outcome is no surprise."""
        return self.expected == ("held" if self.outcome == "proved" else self.outcome)

    @property
    def line(self) -> str:
        """The result in one line."""
        mark = "ok" if self.ok else "ERROR" if self.outcome == "error" else "FAILED"
        name = self.name if self.variant_of is None else f"{self.variant_of} / {self.name}"
        first = (
            f", after the {self.smallest:,} smallest"
            if self.smallest and self.outcome == "held"
            else ""
        )
        return f"{mark:<6} {name}: {self.verdict}{first}"


def count(number: int, noun: str) -> str:
    """`3 cases`, `1 case`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class CheckReport:
    """The results of one run of checks."""

    results: tuple[CheckResult, ...]
    examples: int
    seed: int

    @property
    def surprises(self) -> list[CheckResult]:
        """Claims that were refuted or raised, and wrong variants that were not refuted."""
        return [result for result in self.results if not result.ok]

    @property
    def ok(self) -> bool:
        return not self.surprises

    @property
    def false_alarm(self) -> float:
        """A bound on the chance that a correct library fails a statistical check."""
        return sum(result.false_alarm for result in self.results if result.expected == "held")

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        parts = []
        if proved := sum(r.outcome == "proved" and r.ok for r in self.results):
            parts.append(f"{count(proved, 'theorem')} proved")
        others = [r for r in self.results if not (r.outcome == "proved" and r.ok)]
        for expected, noun in (("held", "claim"), ("refuted", "wrong variant")):
            if group := [result for result in others if result.expected == expected]:
                parts.append(f"{sum(r.ok for r in group)} of {count(len(group), noun)} {expected}")
        ending = count(len(self.surprises), "surprise") if self.surprises else "no surprise"
        return f"{', '.join(parts)}: {ending}."

    def to_dict(self) -> dict[str, Any]:
        """The report in plain JSON types."""
        return {
            "format": FORMAT,
            "ok": self.ok,
            "summary": self.summary,
            "seed": self.seed,
            "examples": self.examples,
            "false_alarm": self.false_alarm,
            "results": [asdict(result) | {"ok": result.ok} for result in self.results],
        }
