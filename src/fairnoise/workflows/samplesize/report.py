"""The sample-complexity report for one setting."""

import inspect
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fairnoise._core.checks import check_count, check_path, check_switch
from fairnoise._core.errors import InputError, unknown
from fairnoise.benchmarks import Study, Suite
from fairnoise.benchmarks.execution.engine import run_studies
from fairnoise.benchmarks.storage.manifest import versions, write_json
from fairnoise.reports import Report, write_report
from fairnoise.reports.sections._fixed_classifier import PLANNED
from fairnoise.simulator.noise.registry import noise_from
from fairnoise.theory_checks import SamplePlan
from fairnoise.theory_checks.sample_size.plan import Plan

from .curves import curves

FORMAT = 1
TITLE = "Sample size for a corrected gap"
REPLICATES, FULL_REPLICATES = 20, 200
SIZE_FACTORS = (0.125, 0.25, 0.5, 1, 2, 4, 8)
LARGEST_N = 10**15


def _noise_ladder(plan: SamplePlan) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The plan's noise as a study's axes, and its multiples from none to half the scale."""
    setting = plan.setting
    own = (setting.flips or setting.mixture).parameters
    total, ladder = sum(own.values()), [own]
    for kept in (
        1,
        (1 - total) ** (2 / 3),
        (1 - total) ** (1 / 3),
        0.7 * (1 - total),
        (1 - total) / 2,
    ):
        rates = {
            name: round((1 - kept) * (rate / total if total else 0.5), 4)
            for name, rate in own.items()
        }
        try:
            setting.with_noise(noise_from(**rates))
        except InputError:  # No population shows the given share of group 1 under this noise.
            continue
        ladder.append(rates)
    return own, ladder


def _suite(plan: SamplePlan, replicates: int) -> Suite:
    setting = plan.setting
    grid: dict[str, Any] = {
        "constraint": setting.constraint,
        "margin": plan.margin,
        "confidence": plan.confidence,
        "vc_dimension": plan.vc_dimension,
        "noisy_rate": setting.mixture.noisy_rate if setting.base_rate is None else None,
        **{name: getattr(setting, name) for name in ("base_rate", "label_rate1", "label_rate0")},
    }
    if plan.rates and not plan.worst_case:
        for prefix, (rate1, rate0) in zip(("", "negative_"), plan.rates, strict=False):
            grid |= {f"{prefix}rate1": rate1, f"{prefix}rate0": rate0}
    grid = {axis: value for axis, value in grid.items() if value is not None}
    own, ladder = _noise_ladder(plan)
    sizes = sorted({max(2, round(factor * plan.n)) for factor in SIZE_FACTORS})
    planned = PLANNED.format(n=plan.n, scale=min(event.noise.scale for event in setting.events))
    studies = [
        Study(
            "gap_error",
            grid | own | {"n": sizes},
            replicates=replicates,
            name="gap_error",
            title="With fewer or more rows",
            description=planned,
        ),
        Study(
            "rows_needed",
            grid,
            cases=ladder,
            replicates=replicates,
            name="rows_needed",
            title="With less or more noise",
            description=planned,
        ),
    ]
    return Suite(studies, title=TITLE)


def _check_options(options: dict[str, Any]) -> None:
    parameters = inspect.signature(run_studies).parameters.values()
    names = [found.name for found in parameters if found.kind is found.KEYWORD_ONLY]
    for name, value in options.items():
        if name not in names:
            raise unknown("option", name, names)
        if name in ("retry", "replace", "progress"):
            options[name] = check_switch(name, value)
        elif name == "workers" and value is not None:
            options[name] = check_count(name, value, minimum=0)
        elif name in ("scheduler", "command") and not isinstance(value, str | None):
            raise InputError(f"{name} must be text; got {value!r:.60}")


def _stored_facts(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())["plans"][0]["facts"]
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not a sample-size report. Choose another folder") from None


def sample_size_report(
    plans: Plan | Sequence[Plan],
    out: str | os.PathLike[str],
    *,
    full: bool = False,
    note: str = "",
    **options: Any,
) -> Report:
    """Write `out`/report.html: the answer, and how it moves with the rows and the noise.

    Parameters
    ----------
    plans : plan or sequence of plans
        From `rows_needed`, `plan_power`, `plan_groups`, `plan_validation` and their like. The
        plots are for the first.
    out : path
        The report's folder.
    full : bool
        For a SamplePlan, run its studies at the larger size.
    note : str
        A sentence to show with the assumptions.
    **options
        For a SamplePlan, those of `fairnoise.benchmarks.run_study`. By default its studies run in
        this process.

    Returns
    -------
    Report
    """
    plans = list(plans) if isinstance(plans, Iterable) and np.iterable(plans) else [plans]
    if not plans or not all(isinstance(plan, Plan) for plan in plans):
        raise InputError(
            f"plans must be a plan, such as a SamplePlan, or several; got {plans!r:.60}"
        )
    out, full = check_path("out", out), check_switch("full", full)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; `out` must name a folder")
    if not isinstance(note, str):
        raise InputError(f"note must be text; got {note!r:.60}")
    _check_options(options)
    first = plans[0]
    if not isinstance(first, SamplePlan):
        if unused := sorted(options.keys() - {"command", "progress"}) + (["full"] if full else []):
            raise InputError(f"a {type(first).__name__} runs no study, so takes no `{unused[0]}`")
    elif not first.feasible:
        raise InputError(f"there is no answer to report on: {first.reason}")
    if first.n > LARGEST_N:
        raise InputError(f"a report simulates up to {LARGEST_N:.0e} rows; got {first.n:.1e}")
    path = out / "samplesize.json"
    answers = [p.to_dict() | {"sentence": p.sentence(), "facts": p.facts()} for p in plans]
    if path.is_file() and _stored_facts(path) != answers[0]["facts"]:
        raise InputError(f"{out} holds the report of another setting. Choose another folder")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    stored: dict[str, Any] = {"format": FORMAT, "plans": answers, "note": note}
    if isinstance(first, SamplePlan):
        if options.get("workers") is None and options.get("scheduler") is None:
            options["workers"] = 0
        run_studies(_suite(first, FULL_REPLICATES if full else REPLICATES), out, **options)
    else:
        stored |= {"title": TITLE, "curves": list(map(asdict, curves(first)))}
    write_json(path, stored | {"command": options.get("command"), "versions": versions()})
    return write_report(out)
