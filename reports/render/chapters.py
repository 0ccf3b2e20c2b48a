"""From what a folder stores to the report's chapters."""

import importlib
import json
import pkgutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise.benchmarks import Results
from fairnoise.reports import sections
from fairnoise.reports.plots.style import setting, show, symbol

from . import generic
from .parts import Heading, Section, Table

MAX_LISTED_VALUES = 12
MAX_LISTED_CAUSES = 20
_FAILED = {
    "raised": "raised an error",
    "nan": "gave no value",
    "timeout": "passed the time limit",
    "crashed": "killed their worker",
}


@dataclass(frozen=True)
class Chapter:
    """A section, with what the report adds to it. `notices` are cautions short of a failure."""

    name: str
    section: Section
    results: Results | None = None
    design: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    tracebacks: dict[str, str] = field(default_factory=dict)
    made_with: dict[str, Any] = field(default_factory=dict)


def _own_section(name: str) -> Callable[[Any], Section] | None:
    if name not in {module.name for module in pkgutil.iter_modules(sections.__path__)}:
        return None
    return getattr(importlib.import_module(f"{sections.__name__}.{name}"), "section", None)


def _listed(values: list[Any]) -> str:
    texts = [show(value) for value in values]
    if len(texts) > MAX_LISTED_VALUES:
        return f"{'; '.join(texts[:3])}; … {texts[-1]} ({len(texts):,} values)"
    return "; ".join(texts)


def _design(results: Results) -> dict[str, str]:
    manifest, counts = results.manifest, results.table["scenario"].value_counts()
    given = results.given
    spread = sorted({counts.min(), counts.max()}) if len(counts) else [0]
    design = {
        "kind": results.kind,
        "scenarios": show(len(given)),
        "replicates": " to ".join(map(show, spread)) + " a scenario",
    }
    for axis in filter(given.columns.__contains__, manifest["axes"]):
        values = sorted(given[axis].dropna().unique().tolist(), key=lambda v: (type(v) is str, v))
        design[symbol(axis)] = _listed(values)
    if target := manifest["study"]["target"]:
        goal = f"{target['mcse']:g} for the {target['measure']} of {target['output']}"
        design["target Monte Carlo error"] = goal
    return design


def _causes(rows: pd.DataFrame, column: str, results: Results) -> pd.DataFrame:
    """The commonest messages in a column, each with its count and one row that shows it."""
    counts = rows[column].value_counts()[:MAX_LISTED_CAUSES]
    examples = rows.drop_duplicates(column).set_index(column, drop=False).loc[counts.index]
    return pd.DataFrame(
        {
            column: counts.index,
            "rows": counts.to_numpy(),
            "first in": [setting(row[results.varying].to_dict()) for _, row in examples.iterrows()],
            "replay": [f"{s}:{r}" for s, r in examples[["scenario", "replicate"]].to_numpy()],
        }
    )


def _trouble(results: Results) -> Section:
    """The rows that failed, lack a value or warned."""
    table, failures = results.table, results.failures
    undefined = table[(table["status"] == "ok") & (table["reason"] != "")]
    warned = table[table["warning"] != ""]
    kinds = (
        (failures, "reason", "failures", "failed"),
        (undefined, "reason", "undefined", "left a value undefined"),
        (warned, "warning", "warnings", "gave a warning"),
    )
    tables = [
        Table(
            name, f"{len(rows):,} rows {words}: the commonest causes.", _causes(rows, key, results)
        )
        for rows, key, name, words in kinds
        if len(rows)
    ]
    alerts = []
    if len(failures):
        counts = failures["status"].value_counts()
        how = ", ".join(f"{count:,} {_FAILED.get(name, name)}" for name, count in counts.items())
        alerts.append(
            f"{len(failures):,} of {len(table):,} rows failed ({how}), and the measures leave out "
            f"what they lack. The commonest cause: {failures['reason'].mode()[0][:300]}"
        )
    heading = [Heading("Failures, undefined values and warnings")] if tables else []
    return Section(parts=[*heading, *tables], alerts=alerts)


def _body(results: Results, notices: list[str]) -> Section:
    own = _own_section(results.kind)
    if own is not None and (results.table["status"] == "ok").any():
        try:
            return own(results)
        except Exception as error:  # a grid, or a part of one, that the section did not foresee
            notices.append(
                f"The usual figures could not be drawn from these rows ({type(error).__name__}: "
                f"{error}), so plain means are shown."
            )
            warnings.warn(f"{results.title}: {notices[-1]}", FairnoiseWarning, stacklevel=2)
    return generic.section(results)


def study_chapter(name: str, results: Results) -> Chapter:
    manifest, notices = results.manifest, []
    if results.missing:
        notices.append(
            f"The run is unfinished: {len(results.table):,} rows are stored and "
            f"{results.missing:,} are still to run. The same command goes on from there."
        )
    if short := manifest.get("short_of_target"):
        notices.append(f"{short:,} scenarios fall short of the target Monte Carlo error.")
    body, trouble = _body(results, notices), _trouble(results)
    section = Section(
        body.findings,
        [*body.parts, *trouble.parts],
        [*trouble.alerts, *body.alerts],
        results.title,
    )
    traced = results.failures[results.failures["traceback"] != ""].drop_duplicates("reason")
    tracebacks = dict(traced[["reason", "traceback"]][:MAX_LISTED_CAUSES].to_numpy())
    made_with = {
        "commands": list(dict.fromkeys(run["command"] for run in manifest["runs"])),
        "seed": manifest["study"]["seed"],
        "versions": [run["versions"] for run in manifest["runs"]],
    }
    return Chapter(name, section, results, _design(results), notices, tracebacks, made_with)


def stored_chapters(folder: Path) -> list[Chapter]:
    """A chapter for each NAME.json that has a section of its name, such as the checks."""
    chapters = []
    for path in sorted(folder.glob("*.json")):
        if (own := _own_section(path.stem)) is None:
            continue
        try:
            stored = json.loads(path.read_bytes())
            section = own(stored)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} cannot be shown: {type(error).__name__}: {error}") from error
        made_with = {
            "commands": [stored.get("command")],
            "seed": stored.get("seed"),
            "versions": [stored["versions"]] if "versions" in stored else [],
        }
        titled = replace(section, title=section.title or path.stem)
        chapters.append(Chapter(path.stem, titled, made_with=made_with))
    return chapters
