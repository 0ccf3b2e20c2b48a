"""What a check found."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from fairnoise._core.display import html_table

if TYPE_CHECKING:
    from fairnoise.theory_checks.exact.counterexample import Counterexample

FORMAT = 1


@dataclass(frozen=True)
class CheckResult:
    """The outcome of checking one claim, beside the outcome expected of it.

    Attributes
    ----------
    name, statement : str
        The claim's name, and what it says.
    expected : {"held", "refuted"}
        "refuted" for a wrong variant, which is a deliberately false version of a claim.
    outcome : {"proved", "held", "refuted", "error"}
        "held" means that no counterexample was found, which is not a proof.
    cases : int
        The number of cases on which it held.
    verdict : str
        The outcome in words.
    kind : {"exact", "statistical", "proof"}
        A search in rational arithmetic, a test on random samples, or an attempted proof.
    variant_of : str or None
        For a wrong variant, the name of the claim that it varies.
    counterexample : Counterexample or None
        The case on which it failed. Print it to read it.
    false_alarm : float
        For a statistical check, a bound on the probability of refuting a true claim.
    scope : str
        For a theorem, the distributions and noise that it covers.
    conditions : tuple of str
        For a theorem, the side conditions of the proof, such as a divisor that is not 0.
    skipped : int
        The number of cases left out for a division by 0.
    smallest : int
        The number of smallest cases on which it held, before the random `cases` were drawn.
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
        """Whether the outcome is the expected one. A proof counts as "held"."""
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

    def _facts(self) -> list[tuple[str, str]]:
        name = self.name if self.variant_of is None else f"{self.variant_of} / {self.name}"
        facts = {
            "check": name,
            "statement": self.statement,
            "result": self.verdict,
            "as expected": "yes" if self.ok else "NO",
            "scope": self.scope,
            "conditions": "; ".join(self.conditions),
            "counterexample": str(self.counterexample or ""),
        }
        return list(facts.items())

    def _repr_html_(self) -> str:
        return html_table(fact for fact in self._facts() if fact[1])


def count(number: int, noun: str) -> str:
    """`3 cases`, `1 case`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class CheckReport:
    """The result of `run_checks`.

    Attributes
    ----------
    results : tuple of CheckResult
        One for each claim and each wrong variant, in the order in which they ran.
    examples : int
        The number of random cases asked for each claim.
    seed : int
        The seed of the run.
    """

    results: tuple[CheckResult, ...]
    examples: int
    seed: int

    @property
    def surprises(self) -> list[CheckResult]:
        """Claims that were refuted or raised, and wrong variants that were not refuted."""
        return [result for result in self.results if not result.ok]

    @property
    def ok(self) -> bool:
        """Whether every outcome was the expected one."""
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

    def _repr_html_(self) -> str:
        surprises_first = sorted(self.results, key=lambda result: result.ok)
        rows = ([text for _, text in result._facts()[:4]] for result in surprises_first)
        return html_table(rows, ["check", "statement", "result", "as expected"], self.summary)
