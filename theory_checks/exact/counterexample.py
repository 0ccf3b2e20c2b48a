"""A failing case as small tables and values, ready to print or to store as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from fairnoise.simulator.noise.known import is_known

from .comparison import Comparison
from .distribution import Classifier, Distribution
from .strategies import Case, LossTable

SYMBOLS = {"alpha": "α", "beta": "β", "noisy_rate": "P(Ã=1)", "rho_plus": "ρ₊", "rho_minus": "ρ₋"}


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


def _show(value: object) -> str:
    if isinstance(value, Fraction):
        return str(value) if value.denominator < 10**12 else f"about {float(value):.12g}"
    if is_known(value) and value.rate_names:
        rates = {name: getattr(value, name, None) for name in (*value.rate_names, "noisy_rate")}
        given = {SYMBOLS.get(name, name): rate for name, rate in rates.items() if rate is not None}
        return ", ".join(f"{symbol} = {_show(rate)}" for symbol, rate in given.items())
    if isinstance(value, Classifier):
        return _show(value.scores)
    if isinstance(value, Mapping):
        return ", ".join(f"{key} → {_show(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return "(" + ", ".join(map(_show, value)) + ")"
    return str(value)


def _table(law: Distribution, f: Classifier | None, loss: LossTable | None) -> list[list[str]]:
    cells = list(law.mass)
    columns: dict[str, list[object]] = {name: [c[i] for c in cells] for i, name in enumerate("xya")}
    columns["P(x, y, a)"] = list(law.mass.values())
    if f is not None:
        columns["f(x)"] = [f(x) for x, _, _ in cells]
    if loss is not None:
        columns["loss"] = [loss(x, y) for x, y, _ in cells]
    return [list(columns), *(list(map(_show, row)) for row in zip(*columns.values(), strict=True))]


def describe(arguments: Mapping[str, object], failed: Comparison | None) -> Counterexample:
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
