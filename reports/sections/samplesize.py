"""The answer to one sample-size question, from samplesize.json."""

from typing import Any

import pandas as pd

from fairnoise.reports.render.parts import Section, Table

SCOPE = (
    "The margin is for the corrected gap of one classifier that was not fitted on these rows, "
    "unless the method is the uniform bound. The rows are independent, and the noise follows the "
    "stated model."
)


def section(stored: dict[str, Any]) -> Section:
    findings, tables = [], []
    for plan in stored["plans"]:
        (title, answer), *assumed = plan["facts"].items()
        given = ", ".join(f"{name} {value}" for name, value in assumed[:2])
        findings.append(
            f"{title}: {answer}, for {given} and {plan['facts']['confidence']} confidence."
        )
        frame = pd.DataFrame(plan["facts"].items(), columns=["quantity", "setting"])
        tables.append(Table("answer", "The answer, and what it assumes.", frame))
    return Section(findings, [*filter(None, [stored["note"], SCOPE]), *tables], title="The answer")
