"""A failing case as small tables and values, ready to print or to store as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fairnoise.simulator import CCNoise, MCNoise

from .comparison import Comparison
from .distribution import Classifier, Distribution
from .strategies import Case, LossTable


@dataclass(frozen=True)
class Counterexample:
    """The inputs of a failing case and both sides' values, all as text.

    Each table is a list of rows, the header first. `sides` holds two (name, value) pairs that
    should have stood in `relation`, and is empty for a claim that returned a plain False.
    """

    tables: list[list[list[str]]]
    values: dict[str, str]
    relation: str
    sides: list[list[str]]

    def __str__(self) -> str:
        lines = []
        for table in self.tables:
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines += ["  ".join(map(str.rjust, row, widths)) for row in table]
        lines += [f"{name}: {value}" for name, value in self.values.items()]
        if self.sides:
            (left, left_value), (right, right_value) = self.sides
            lines += [f"claimed: {left} {self.relation} {right}"]
            lines += [f"found:   {left_value} against {right_value}"]
        return "\n".join(lines)


def _show(value: Any) -> str:
    if isinstance(value, Fraction):
        return str(value) if value.denominator < 10**12 else f"about {float(value):.12g}"
    if isinstance(value, MCNoise):
        rate = "" if value.noisy_rate is None else f", P(Ã=1) = {_show(value.noisy_rate)}"
        return f"α = {_show(value.alpha)}, β = {_show(value.beta)}{rate}"
    if isinstance(value, CCNoise):
        return f"ρ₊ = {_show(value.rho_plus)}, ρ₋ = {_show(value.rho_minus)}"
    if isinstance(value, Classifier):
        return _show(value.scores)
    if isinstance(value, Mapping):
        return ", ".join(f"{key} → {_show(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return "(" + ", ".join(map(_show, value)) + ")"
    return str(value)


def _table(law: Distribution, f: Classifier | None, loss: LossTable | None) -> list[list[str]]:
    rows: list[list[Any]] = [["x", "y", "a", "P(x, y, a)"]]
    rows[0] += ["f(x)"] * bool(f) + ["loss"] * bool(loss)
    for (x, y, a), mass in law.mass.items():
        rows.append([x, y, a, mass, *([f(x)] if f else []), *([loss(x, y)] if loss else [])])
    return [[_show(cell) for cell in row] for row in rows]


def describe(arguments: Mapping[str, Any], failed: Comparison | None) -> Counterexample:
    """The counterexample for a claim's drawn arguments."""
    tables, values = [], {}
    for name, value in arguments.items():
        if isinstance(value, Case):
            tables.append(_table(value.clean, value.f, value.loss))
            values["noise" if "noise" not in values else f"noise of {name}"] = _show(value.noise)
        elif isinstance(value, Distribution):
            tables.append(_table(value, None, None))
        else:
            values[name] = _show(value)
    if failed is None:
        return Counterexample(tables, values, "", [])
    sides = [[failed.names[0], _show(failed.left)], [failed.names[1], _show(failed.right)]]
    return Counterexample(tables, values, failed.relation, sides)
