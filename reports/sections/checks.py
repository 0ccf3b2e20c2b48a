"""The theory checks, from checks.json."""

from typing import Any

import pandas as pd

from fairnoise.benchmarks.performance.verdicts import check_name
from fairnoise.reports.render.parts import Formula, Heading, Part, Section, Table

EXACT = (
    "A theorem that is proved was run on symbols, and holds for every distribution. A claim that "
    "held was tried on generated distributions in rational arithmetic, which is no proof. In both, "
    "one side follows the definitions and the other calls the library. The central statement is "
    "Theorem 2:"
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


def _laws(laws: dict[str, dict[str, Any]]) -> list[Part]:
    words = {True: "yes", False: "no", None: "not settled"}
    rows = []
    for name, law in laws.items():
        relation = "none: unmix each of its means first"
        if law["kind"] != "a function of several means":
            named = (f"{letter} = {cells}" for letter, cells in law["means"].items())
            relation = ", with ".join([law["relation"].split(";")[0], *named])
        rows.append(
            (name, law["measure"], relation, words[law["sign_kept"]], words[law["can_grow"]])
        )
    columns = ["measure", "in one group", "law of the noisy gap", "sign kept", "gap can grow"]
    caption = (
        "Noise shrinks the gap in any mean or ratio of means, and keeps its sign; other measures "
        "can reverse or grow. Δ is the difference between the groups, R their ratio, "
        "s = 1 − α − β, and a tilde marks the observed groups."
    )
    table = Table("measures", caption, pd.DataFrame(rows, columns=columns))
    return [Heading("What noise does to each measure"), table] if laws else []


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
        *_laws(stored.get("laws", {})),
        Heading("Counterexamples"),
        "Each is in exact fractions. f(x) is the probability of predicting 1, a the true group.",
    ]
    for result in sorted(results, key=lambda result: result["ok"]):
        if result["counterexample"]:
            parts += _counterexample(result)
    return Section([f"Theory checks: {stored['summary']}"], parts, "Theory checks")
