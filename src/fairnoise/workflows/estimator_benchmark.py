"""A user's estimators beside the field."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fairnoise._core.arguments import check_text
from fairnoise._core.checks import check_count, check_path, check_switch
from fairnoise._core.errors import InputError
from fairnoise.benchmarks import Plugin, Study, read_study, run_study
from fairnoise.estimators import names
from fairnoise.estimators.noise.adapters import WrongShapeError
from fairnoise.reports import Report
from fairnoise.simulator import dataset_available

from .studies import run

REAL_TABLES = ("compas", "adult")
REGROUPED_TABLES = ("compas_sex", "law_sex", "adult_birth", "german_sex", "bank_housing")
TRIAL = {"separation": 3.0, "n": 500, "alpha": 0.15, "beta": 0.15}


def bench(
    estimator: Any = (),
    out: str | os.PathLike[str] = "bench",
    *,
    against: Sequence[Any] | None = None,
    study: Study | str | os.PathLike[str] | None = None,
    replicates: int | None = None,
    full: bool = False,
    **options: Any,
) -> Report:
    """Benchmark noise estimators, and write `out`/report.html.

    Parameters
    ----------
    estimator : a class, an instance, a function, FILE.py:NAME or an entry point's name; a list of
        them; or a dict from the labels to show to them. Left out, the field runs alone.
    against : the estimators to compare with, in place of the whole field.
    study : problems of your own, as a study of the kind "estimator".
    replicates, full : the samples of each problem; `full` takes the publication size.
    options : those of `fairnoise.run`. Only the rows that `out` lacks are computed. With
        `workers=0` nothing can stop a row, so the built-in problems run without their time limit.
    """
    out = check_path("out", out)
    if options.get("workers") is not None:
        check_count("workers", options["workers"], minimum=0)
    check_text("scheduler", options.get("scheduler"), optional=True)
    design = _design(study, check_switch("full", full))
    if replicates is not None:
        design = replace(design, replicates=replicates)
    if study is None and options.get("workers") == 0:
        design = replace(design, time_limit=None)
    own: list[Any]
    if isinstance(estimator, dict):
        own = [Plugin.of(value, label) for label, value in estimator.items()]
    else:
        own = [v if _is_name(v) else Plugin.of(v) for v in _listed(estimator)]
    field = _listed(
        design.grid.get("estimator", names(installed=False)) if against is None else against
    )
    if any(value is None for value in field):
        raise InputError("against must list estimators; got None among them")
    if newcomers := [value for value in own if value not in names(installed=False)]:
        _try_out(newcomers, design, options)
    design = replace(design, grid={**design.grid, "estimator": [*field, *own]})
    return run(design, out, **options)


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def _is_name(value: Any) -> bool:
    if isinstance(value, str) and value.endswith(".py"):
        raise InputError(f"say which class or function of the file to use: {value}:NAME")
    return isinstance(value, str) and ".py:" not in value


def _design(study: Study | str | os.PathLike[str] | None, full: bool) -> Study:
    if isinstance(study, Study) and full:
        raise InputError("full=True takes the larger size of a file, and a Study has only one")
    design = (
        study
        if isinstance(study, Study)
        else read_study("estimator_benchmark" if study is None else study, full=full)
    )
    if not isinstance(design, Study) or design.kind != "estimator":
        raise InputError('the benchmark needs a study with kind = "estimator"')
    if any("estimator" in case for case in design.cases):
        raise InputError("every estimator meets every problem: name them in [grid], not in a case")
    wanted = REAL_TABLES + (REGROUPED_TABLES if full else ())
    if study is None and (tables := [name for name in wanted if dataset_available(name)]):
        real = {**design.cases[-1], "population": tables, "track": "downloaded"}
        design = replace(design, cases=[*design.cases, real])
    return design


def _try_out(estimators: list[Any], design: Study, options: dict[str, Any]) -> None:
    """Refuse an estimator whose result has the wrong shape; a run records any other failure.

    The trial runs on a worker, so an estimator that hangs or crashes cannot take us with it.
    """
    trial = Study(
        "estimator", TRIAL | {"estimator": estimators}, replicates=1, time_limit=design.time_limit
    )
    workers = 0 if options.get("workers") == 0 else 1
    place = (
        {"scheduler": options["scheduler"]} if options.get("scheduler") else {"workers": workers}
    )
    failures = run_study(trial, progress=False, **place).failures
    for label, reason in zip(failures["estimator"], failures["reason"], strict=True):
        kind, _, message = reason.partition(": ")
        if kind == WrongShapeError.__name__:
            raise InputError(f"{label} cannot serve as an estimator: {message}")
