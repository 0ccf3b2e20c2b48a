"""A check that rests on random draws, and so has a false-alarm rate."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fairnoise.theory_checks.results import CheckResult, count

FALSE_ALARM = 1e-7


class Finding(NamedTuple):
    """Whether the statement held, on how many of what, and the evidence."""

    held: bool
    size: int
    unit: str
    evidence: str


@dataclass(frozen=True)
class StatisticalCheck:
    """`test` refutes a true statement with probability at most FALSE_ALARM."""

    name: str
    statement: str
    test: Callable[[np.random.Generator], Finding]
    variant_of: str | None = None

    def run(self, seed: int) -> CheckResult:
        expected: Literal["held", "refuted"] = "held" if self.variant_of is None else "refuted"
        outcome: Literal["held", "refuted", "error"]
        try:
            held, size, unit, evidence = self.test(
                np.random.default_rng([seed, zlib.crc32(f"{self.variant_of}/{self.name}".encode())])
            )
        except Exception as error:
            outcome, size, verdict = "error", 0, f"raised {type(error).__name__}: {error}"
        else:
            outcome = "held" if held else "refuted"
            verdict = f"{outcome} on {count(size, unit)}"
            if expected == "refuted":
                verdict += ", but should have been refuted" if held else ", as it should be"
            verdict += f" ({evidence}; false-alarm rate {FALSE_ALARM:g})"
        return CheckResult(
            self.name,
            self.statement,
            expected,
            outcome,
            size,
            verdict,
            kind="statistical",
            variant_of=self.variant_of,
            false_alarm=FALSE_ALARM,
        )
