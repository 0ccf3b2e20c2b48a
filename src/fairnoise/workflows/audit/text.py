"""An audit in words, as lines of a name and a text."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from fairnoise.simulator.measures.contrasts import CONTRASTS

if TYPE_CHECKING:
    from .result import Audit

Lines = list[tuple[str, str]]
VERDICTS = {
    "within": "within: the whole interval is inside it",
    "exceeds": "exceeded: the whole interval is outside it",
    "undecided": "undecided: the interval lies on both sides",
}
# What the figure is: for one rate of two groups, and for more.
MEANINGS = {
    "difference": ("group 1 minus group 0", "the largest absolute gap"),
    "ratio": ("group 1 over group 0", "the least ratio of two groups"),
}


def _number(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:z.4f}"


def _with_interval(estimate: float, low: float, high: float) -> str:
    shown = "no estimate" if math.isnan(estimate) else _number(estimate)
    return f"{shown} ({_number(low)} to {_number(high)})"


def noun(found: Audit) -> str:
    return "ratio" if found.gap.contrast == "ratio" else "gap"


def meaning(found: Audit) -> str:
    """Which groups the figure compares, and how."""
    return MEANINGS[found.gap.contrast][len(found.groups) > 2 or len(found.gap.gaps) > 1]


def _setting(found: Audit) -> Lines:
    lacking = ", ".join(f"{name} in {count:,}" for name, count in found.missing.items())
    used = f"{found.n:,} of {found.rows:,}"
    lines = [
        ("constraint", f"{found.gap.constraint}, {meaning(found)}"),
        ("groups", "; ".join(f"group {i} is {name!r}" for i, name in enumerate(found.groups))),
        ("rows used", f"{used} (missing: {lacking})" if lacking else used),
        ("evidence", found.evidence),
    ]
    if found.noise is None:
        return [*lines, ("method", found.method or "none is named, so only the bounds are given")]
    remark = " (the middle of the range)" if found.noise_range else ""
    if found.method == "estimated_noise":
        remark = " (estimated)"
    return [*lines, ("noise", found.noise.describe() + remark)]


def _gap(found: Audit) -> Lines:
    gap, bounded = found.gap, found.gap.method == "bounds"
    corrected = "none: the bounds give only a range" if bounded else _number(found.estimate)
    lines = [(f"naive {noun(found)}", _number(gap.naive)), (f"corrected {noun(found)}", corrected)]
    if len(gap.gaps) > 1 and not bounded:
        lines += [(f"  within {event}", _number(value)) for event, value in gap.gaps.items()]
    if ranged := found.noise_range:
        ends = f"{_number(ranged.least_gap)} to {_number(ranged.most_gap)}"
        lines.append(("over the range", ends))
    interval = f"{_number(found.low)} to {_number(found.high)}"
    lines += [(f"{100 * gap.confidence:g}% interval", interval), ("assumes", found.assumes)]
    if found.worst_pair is None:
        return lines
    higher, lower = found.worst_pair
    pair = f"{higher!r} {'may be furthest' if bounded else 'is'} above {lower!r}"
    if not bounded and found.by_group["estimate"].nunique() == 1:
        pair = "none: the groups' rates are equal"
    where = f", within {gap.worst_event}" if len(gap.gaps) > 1 else ""
    return [*lines, ("worst pair", pair + where)]


def _tolerance(found: Audit) -> Lines:
    if found.tau is None:
        return []
    name = f"tolerance {found.tau:g}"
    if found.verdict is None:
        return [(name, f"no verdict: {found.withheld}")]
    lines = [(name, f"{VERDICTS[found.verdict]}, provided that {found.assumes}")]
    if found.gap.contrast == "ratio" and found.tau > 0 and len(found.groups) == 2:
        lines.append(("", f"either way round: a ratio may be {found.tau:g} to {1 / found.tau:.4g}"))
    if sensitivity := found.sensitivity:
        naive, flips, certain = found.gap.naive, sensitivity.flips_at, sensitivity.certain_until
        above = CONTRASTS[found.gap.contrast].fails(naive, naive, found.tau)
        never = "it exceeds τ even without noise" if above else "none was found"
        lines.append(
            ("flips at", f"{flips.describe()} (the estimate passes τ)" if flips else never)
        )
        if certain:
            lines.append(("certain until", f"{certain.describe()} (the interval does)"))
    return lines


def _tests(found: Audit) -> Lines:
    lines = []
    if found.rate_test is not None:
        lines.append(("stated rates", str(found.rate_test)))
    # Beside refuted rates, a test that the noise passes would read as reassurance.
    if found.assumption is not None and not (found.rates_refuted and found.assumption.tenable()):
        lines.append(("assumption", str(found.assumption)))
    if found.proxy_tests is not None:
        lines.append(("probabilities", str(found.proxy_tests)))
    return lines + [("note", note) for note in found.gap.notes]


def summary(found: Audit) -> Lines:
    """Everything but the tables of groups and of methods."""
    return [*_setting(found), *_gap(found), *_tolerance(found), *_tests(found)]


def _groups(found: Audit) -> Lines:
    event = found.gap.worst_event
    where = "" if event == "all" else f" among the rows with {event}"
    rates = [(f"  {g}", _with_interval(*row)) for g, *row in found.by_group.itertuples()]
    return [("by group", f"each group's own rate{where}, with its interval"), *rates]


def _methods(found: Audit) -> Lines:
    lines = [("by method", f"the {noun(found)} with its interval, and what it assumes")]
    for method, row in found.methods.iterrows():
        text = _with_interval(row["estimate"], row["low"], row["high"])
        if "supported" in row:
            text += ", supported" if row["supported"] else ", not supported"
        lines += [(f"  {method}", text), ("", f"if {row['assumes']}")]
        if row["notes"]:
            lines.append(("", f"note: {row['notes']}"))
    return lines


def audit_text(found: Audit) -> str:
    lines = [*summary(found), *_groups(found), *(_methods(found) if found.side_by_side else ())]
    return "\n".join(f"{name + ':' * (len(name) > 15):<15} {text}" for name, text in lines)
