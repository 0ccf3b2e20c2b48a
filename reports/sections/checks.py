"""The theory checks, from checks.json."""

from typing import Any

import pandas as pd

from fairnoise.benchmarks.performance.verdicts import check_name
from fairnoise.reports.render.parts import Formula, Heading, Part, Section, Table

EXACT = (
    "Each exact claim is tried on generated distributions, noise and classifiers, in rational "
    "arithmetic. One side enumerates the corrupted law from its definition, and one calls the "
    "library. A claim that held was not refuted on these cases, which is no proof. The central one "
    "is Theorem 2:"
)
THEOREM = r"\mathrm{gap}_{\mathrm{noisy}}(f) = (1-\alpha-\beta)\;\mathrm{gap}_{\mathrm{clean}}(f)"


def _table(results: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (check_name(r), r["statement"], ("" if r["ok"] else "SURPRISE: ") + r["verdict"])
        for r in results
    ]
    return pd.DataFrame(rows, columns=["check", "statement", "result"])


def _counterexample(result: dict[str, Any]) -> list[str | Table]:
    found = result["counterexample"]
    text = f"{check_name(result)}: “{result['statement']}”"
    if found["values"]:
        values = "; ".join(f"{name}: {value}" for name, value in found["values"].items())
        text += f" Here {values}."
    if found["sides"]:
        (left, left_value), (right, right_value) = found["sides"]
        text += f" Claimed: {left} {found['relation']} {right}."
        text += f" Found: {left_value} against {right_value}."
    frames = [pd.DataFrame(rows, columns=header) for header, *rows in found["tables"]]
    tables = [Table(f"counterexample-{check_name(result)}", text, frame) for frame in frames]
    return [*tables] or [text]


def section(stored: dict[str, Any]) -> Section:
    results = stored["results"]
    claims, variants = ([r for r in results if r["expected"] == e] for e in ("held", "refuted"))
    parts: list[Part] = [
        EXACT,
        Formula(THEOREM),
        "The statistical checks compare the samplers with the same laws, and audit the privacy "
        "mechanisms. A correct library fails one of them with probability at most "
        f"{stored['false_alarm']:.1e}.",
        Table("claims", "The claims.", _table(claims)),
        Table(
            "wrong_variants", "Wrong variants, which the same checks must refute.", _table(variants)
        ),
        Heading("Counterexamples"),
        "Hypothesis shrank each. f(x) is the probability of predicting 1, a the true group.",
    ]
    for result in sorted(results, key=lambda result: result["ok"]):
        if result["counterexample"]:
            parts += _counterexample(result)
    return Section([f"Theory checks: {stored['summary']}"], parts, "Theory checks")
