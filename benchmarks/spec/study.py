"""The description of a study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from fairnoise._core.arguments import as_list, check_base, check_text, check_type
from fairnoise._core.checks import check_count, check_number, check_positive
from fairnoise._core.errors import InputError, unknown

from .kind import Kind
from .plugin import Plugin

TARGET_MEASURES = ("mean", "empirical_se", "bias", "mse", "rmse", "mae")


@dataclass(frozen=True)
class Target:
    """Add replicates to each scenario until a measure's Monte Carlo error is at most `mcse`.

    `output` names the result that is measured, and `truth`, a number or a column's name, what it
    is compared with. No scenario gets more than `max_replicates`.
    """

    output: str
    mcse: float
    max_replicates: int = 10_000
    measure: str = "mean"
    truth: float | str | None = None

    def __post_init__(self) -> None:
        check_text("the target's output", self.output)
        check_text("the target's measure", self.measure)
        if not isinstance(self.truth, str | None):
            check_number("the target's truth", self.truth)
        check_positive("the target's mcse", self.mcse)
        most = check_count("the target's max_replicates", self.max_replicates, minimum=2)
        object.__setattr__(self, "max_replicates", most)
        if self.measure not in TARGET_MEASURES:
            raise unknown("measure", self.measure, TARGET_MEASURES)
        if self.truth is None and self.measure not in ("mean", "empirical_se"):
            raise InputError(f"a target for {self.measure} needs truth, a number or a column")


@dataclass(frozen=True)
class Study:
    """A kind of simulation, run `replicates` times at each point of a grid.

    Parameters
    ----------
    kind : a built-in kind's name, a replicate function or a `Kind`; the last two also as
        FILE.py:NAME.
    grid : each axis's value or list of values. Every combination is a scenario.
    cases : further grids, each laid over `grid`. The study is their union.
    data : for a bare replicate function, the axes that define the data; by default, all but
        `method`.
    time_limit : the seconds after which one row counts as hung.
    target : a Monte Carlo error to reach; `replicates` is then the number to start with.
    name : names the study's folder within a suite, and its files in a report.
    base : the folder in which relative paths start.
    """

    kind: Any
    grid: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    replicates: int = 100
    seed: int = 0
    cases: Sequence[Mapping[str, Any]] = ()
    data: Sequence[str] | None = None
    time_limit: float | None = None
    target: Target | None = None
    name: str = "study"
    title: str = ""
    description: str = ""
    base: Path = Path()

    def __post_init__(self) -> None:
        if not callable(self.kind):
            check_type("kind", self.kind, str | Kind | Plugin, "a name, a function or a Kind")
        object.__setattr__(self, "base", check_base(self.base))
        object.__setattr__(self, "replicates", check_count("replicates", self.replicates))
        object.__setattr__(self, "seed", check_count("seed", self.seed, minimum=0))
        if self.time_limit is not None:
            check_positive("time_limit", self.time_limit)
        if not isinstance(self.grid, Mapping):
            raise InputError(f"grid must map each axis to its values; got {self.grid!r}")
        for key, item, form in (("cases", Mapping, "grids"), ("data", str, "axes' names")):
            if (value := getattr(self, key)) is None:
                continue
            if not isinstance(value, list | tuple) or not all(isinstance(v, item) for v in value):
                raise InputError(f"{key} must be a list of {form}; got {value!r}")
        for grid in (self.grid, *(self.cases or ())):
            for axis in grid:
                check_text("an axis's name", axis)
        for key in ("name", "title", "description"):
            check_text(key, getattr(self, key))
        if self.target is not None:
            if not isinstance(self.target, Target):
                raise InputError(f"target must be a Target; got {self.target!r}")
            if not 2 <= self.replicates <= self.target.max_replicates:
                raise InputError(
                    "with a target, replicates must be from 2 to its max_replicates, "
                    f"{self.target.max_replicates}; got {self.replicates}"
                )


@dataclass(frozen=True)
class Suite:
    """Studies that run into one folder, each under its name, and share a report."""

    studies: Sequence[Study]
    _: KW_ONLY
    title: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "studies", as_list("studies", self.studies, Study, "studies"))
        check_text("title", self.title)
        check_text("description", self.description)
        names = [study.name.casefold() for study in self.studies]
        if not names or len(set(names)) < len(names):
            raise InputError(f"a suite needs studies, each with its own name; got {names}")
        for name in names:
            if name in ("", "figures", "tables") or name[0] == "." or set(name) & set("/\\:\0"):
                raise InputError(f"{name!r} cannot name a study's folder within a suite")
