"""A user's estimators beside the field."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairnoise._core.arguments import check_text
from fairnoise._core.checks import check_count, check_path, check_switch
from fairnoise._core.errors import InputError, warn
from fairnoise.benchmarks import Plugin, Study, read_study, run_study
from fairnoise.benchmarks.kinds.estimator import estimates_only_the_scale
from fairnoise.benchmarks.spec.plan import make_plan
from fairnoise.benchmarks.spec.populations import population_of
from fairnoise.estimators import names
from fairnoise.estimators.noise.adapters import WrongShapeError
from fairnoise.estimators.noise.registry import MATRIX_FIELD
from fairnoise.reports import Report
from fairnoise.simulator import dataset_available

from .studies import run

REAL_TABLES = ("compas", "adult")
REGROUPED_TABLES = ("compas_sex", "law_sex", "adult_birth", "german_sex", "bank_housing")
TRIAL = {"separation": 3.0, "n": 500, "alpha": 0.15, "beta": 0.15}
TRIAL_ROWS_A_GROUP = 200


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
        them; or a dict from the labels to show to them. Left out, the field runs alone. One whose
        result is a MatrixNoise also meets the problems with three groups or more.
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
    built_in = [*names(installed=False), *MATRIX_FIELD]
    field = _listed(design.grid.get("estimator", built_in) if against is None else against)
    if any(value is None for value in field):
        raise InputError("against must list estimators; got None among them")
    if against is None:
        field += [name for name in _named_in_cases(design) if name not in field]
    return run(_matched(design, field, own, options), out, **options)


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple | range | np.ndarray) else [values]


def _is_name(value: Any) -> bool:
    if isinstance(value, str) and value.endswith(".py"):
        raise InputError(f"say which class or function of the file to use: {value}:NAME")
    return isinstance(value, str) and ".py:" not in value


def _named_in_cases(design: Study) -> list[Any]:
    named = [name for case in design.cases or () for name in _listed(case.get("estimator", []))]
    return [name for place, name in enumerate(named) if name not in named[:place]]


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
    if not all(_is_name(name) and name in MATRIX_FIELD for name in _named_in_cases(design)):
        raise InputError("every estimator meets every problem: name them in [grid], not in a case")
    wanted = REAL_TABLES + (REGROUPED_TABLES if full else ())
    if study is None and (tables := [name for name in wanted if dataset_available(name)]):
        real = {**design.cases[-1], "population": tables, "track": "downloaded"}
        design = replace(design, cases=[*design.cases, real])
    return design


@dataclass(frozen=True)
class _Reach:
    """Whether an estimator meets problems with two groups, and problems with more."""

    two: bool
    many: bool

    def meets(self, n_groups: int) -> bool:
        return self.two if n_groups == 2 else self.many


def _matched(design: Study, field: list[Any], own: list[Any], options: dict[str, Any]) -> Study:
    """The design in which each problem has the estimators that can serve its number of groups."""
    problems = list(_by_number_of_groups(design))
    fewest = min((k for _, k in problems if k > 2), default=None)
    entrants = [*field, *own]
    reaches = [_reach(value, design, fewest, options) for value in entrants]
    for value, reach in list(zip(entrants, reaches, strict=True))[len(field) :]:
        if not any(reach.meets(k) for _, k in problems):
            raise InputError(
                f"{getattr(value, 'label', value)} meets none of the problems: it serves only "
                + ("two groups" if reach.two else "three groups or more")
            )
    cases = [
        case | {"estimator": met}
        for case, k in problems
        if (met := [v for v, reach in zip(entrants, reaches, strict=True) if reach.meets(k)])
    ]
    if not cases:
        raise InputError("no estimator in `against` serves the problems' number of groups")
    return replace(design, cases=cases)


def _by_number_of_groups(design: Study) -> Iterator[tuple[dict[str, Any], int]]:
    """The cases, split so that each has one number of groups, and that number."""
    for case in design.cases or [{}]:
        given = {**design.grid, **case}
        axes = [axis for axis in ("population", "n_groups") if axis in given]
        for values in itertools.product(*(_listed(given[axis]) or [[]] for axis in axes)):
            part = {**case, **dict(zip(axes, values, strict=True))}
            probe = replace(design, cases=[part | {"estimator": "matrix_constant"}])
            yield part, population_of(make_plan(probe).job.scenarios[0].loaded()).n_groups


def _reach(value: Any, design: Study, many: int | None, options: dict[str, Any]) -> _Reach:
    """Which problems an estimator meets. A user's is tried, on two groups and on `many`.

    One whose result has the wrong shape is refused; a run records any other failure.
    """
    if _is_name(value) and value in (*names(installed=False), *MATRIX_FIELD):
        return _Reach(value not in MATRIX_FIELD, value in MATRIX_FIELD)
    value = value if _is_name(value) else Plugin.of(value, base=design.base)
    first = _try_out(TRIAL | {"estimator": value}, design, options)
    # One that answers with α and β never sees a third group.
    may_serve_more = first["status"] == "raised" or not math.isnan(first["flip_error"])
    loaded = value if _is_name(value) else value.load()
    if many is not None and may_serve_more and not estimates_only_the_scale(loaded):
        problem = {"population": "many_groups", "n_groups": many, "n": TRIAL_ROWS_A_GROUP * many}
        second = _try_out(problem | {"epsilon": 3.0, "estimator": value}, design, options)
        if second["status"] == "ok":
            return _Reach(first["status"] == "ok", True)
        if first["status"] == "ok" and not _wrong_shape(second):
            warn(
                f"{first['estimator']} meets only the problems with two groups, since it failed "
                f"in a trial with {many}: {second['reason']}"
            )
    if message := _wrong_shape(first):
        raise InputError(f"{first['estimator']} cannot serve as an estimator: {message}")
    return _Reach(True, False)


def _try_out(grid: dict[str, Any], design: Study, options: dict[str, Any]) -> Any:
    """One row, run on a worker so that an estimator that hangs or crashes cannot take us along."""
    trial = Study("estimator", grid, replicates=1, time_limit=design.time_limit)
    workers = 0 if options.get("workers") == 0 else 1
    place = (
        {"scheduler": options["scheduler"]} if options.get("scheduler") else {"workers": workers}
    )
    return run_study(trial, progress=False, **place).table.iloc[0]


def _wrong_shape(row: Any) -> str:
    kind, _, message = str(row["reason"]).partition(": ")
    return message if kind == WrongShapeError.__name__ else ""
