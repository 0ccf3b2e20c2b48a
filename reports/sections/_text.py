"""Names and lists as a sentence has them."""

from collections.abc import Iterable

import pandas as pd

from fairnoise.benchmarks.performance.words import plus_minus
from fairnoise.reports.names import readable_variant


def quoted(method: str) -> str:
    """A method's name, in quotation marks if it might be read as words of the sentence."""
    name = readable_variant(method)
    return name if name == method else f"“{name}”"


def listed(items: Iterable[str], joint: str = "and") -> str:
    """a, b and c."""
    *first, last = items
    return f"{', '.join(first)} {joint} {last}" if first else last


def counted(number: int, noun: str) -> str:
    """1 problem, 4 problems."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_of(findings: list[str], most: int = 3) -> list[str]:
    """The first of some findings of one kind, with a word on any others."""
    rest = len(findings) - most
    return findings[:most] + [f"The tables have {rest:,} more like these."] * (rest > 0)


def hits(row: pd.Series) -> str:
    """A summary's share as a count, which is still informative where the share is 0 or 1."""
    return f"{row['value'] * row['usable']:,.0f} of {row['usable']:,.0f} samples"


def estimate(row: pd.Series) -> str:
    """A summary's value ± its mcse."""
    return plus_minus(row["value"], row["mcse"])
