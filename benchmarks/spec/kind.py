"""A kind of study: the axes that its grid may have, and the function that runs one replicate."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from fairnoise._core.arguments import as_list, check_function, check_text, check_type
from fairnoise._core.checks import check_count, check_switch
from fairnoise._core.errors import InputError, unknown
from fairnoise.benchmarks import kinds

from .plugin import Plugin
from .row import Row, Scalar, Values


@dataclass(frozen=True)
class Undefined:
    """An output that has no value in this replicate. It is stored as NaN, with the reason."""

    reason: str

    def __post_init__(self) -> None:
        check_text("reason", self.reason)


Outputs: TypeAlias = Mapping[str, Scalar | Undefined]


@dataclass(frozen=True)
class Axis:
    """One name that a grid may set.

    Parameters
    ----------
    default : the value where the grid gives none. None leaves the axis unset.
    check : `check(name, value)` returns the value to use, or raises a ValueError.
    choices : the allowed values, or a function that lists them.
    plugin : makes the axis take FILE.py:NAME and Python objects. `plugin(object)` raises a
        ValueError, saying what was expected, if the object has the wrong shape.
    table : makes the axis take a TOML inline table. `table(entries, folder)` returns its plug-in.
    data : whether the axis defines the data. Rows that differ only on other axes see the same
        data and share work.
    anonymous : whether seeds ignore the names that a user gives on this axis: a plug-in's label,
        or any value if the axis has no `choices`. A plug-in then keeps its rows when relabelled.
    """

    default: Any = None
    _: KW_ONLY
    check: Callable[[str, Any], Any] | None = None
    choices: Iterable[Scalar] | Callable[[], Iterable[Scalar]] | None = None
    plugin: Callable[[Any], object] | None = None
    table: Callable[[dict[str, Any], Path], Plugin] | None = None
    data: bool = False
    anonymous: bool = False

    def __post_init__(self) -> None:
        for name in ("check", "plugin", "table"):
            check_function(name, getattr(self, name), optional=True)
        if self.choices is not None and not callable(self.choices):
            listed = as_list(
                "choices", self.choices, object, "values, or a function that gives one"
            )
            if isinstance(self.choices, Iterator):
                object.__setattr__(self, "choices", listed)
        check_switch("data", self.data)
        if check_switch("anonymous", self.anonymous) and self.data:
            raise InputError("an axis that defines the data seeds them, so it cannot be anonymous")


@dataclass(frozen=True)
class Kind:
    """What a study simulates.

    Parameters
    ----------
    replicate : takes a `Row`, and returns a dict of numbers, booleans, text or `Undefined`.
    axes : the names that a grid may set.
    outputs : the outputs' names, each with a few words that can label a plot's axis.
    may_be_undefined : the outputs that may be `Undefined`, infinite or left out in a replicate
        that has not failed.
    settle : takes a scenario's values, and returns those to change. It fills in defaults that
        depend on other axes, and sets to None an axis with no effect, so that equal scenarios
        merge. Like `record`, it raises a ValueError for a combination that cannot run.
    record : takes a scenario's values, and returns constants to store in each of its rows. It is
        called before any work, and on each worker before the time limit applies.
    version : raised when the same study would give other results, which refuses older folders.
    """

    replicate: Callable[[Row], Mapping[str, Any]]
    _: KW_ONLY
    axes: Mapping[str, Axis]
    outputs: Mapping[str, str] = field(default_factory=dict)
    may_be_undefined: Collection[str] = ()
    settle: Callable[[Values], Mapping[str, Scalar]] | None = None
    record: Callable[[Values], Mapping[str, Scalar]] | None = None
    version: int = 1

    def __post_init__(self) -> None:
        check_function("replicate", self.replicate)
        check_function("settle", self.settle, optional=True)
        check_function("record", self.record, optional=True)
        for name, item, words in (("axes", Axis, "an Axis"), ("outputs", str, "text")):
            entries = check_type(
                name, getattr(self, name), Mapping, f"a dict from names to {words}"
            )
            for key, value in entries.items():
                check_type(f"{name}[{check_text(f'a key of {name}', key)!r}]", value, item, words)
        as_list("may_be_undefined", self.may_be_undefined, str, "outputs' names")
        object.__setattr__(self, "version", check_count("version", self.version, minimum=0))


def kind_names() -> list[str]:
    """The built-in kinds of study."""
    names = (module.name for module in pkgutil.iter_modules(kinds.__path__))
    return sorted(name for name in names if not name.startswith("_"))


def get_kind(source: str | Plugin, free_axes: Mapping[str, bool]) -> Kind:
    """A built-in kind or a user's. A bare function takes `free_axes`: name → defines the data."""
    if isinstance(source, str):
        if source not in kind_names():
            raise unknown("kind", source, [*kind_names(), "FILE.py:NAME"])
        kind: Kind = importlib.import_module(f"{kinds.__name__}.{source}").KIND
        return kind
    own = source.load()
    if isinstance(own, Kind):
        return own
    try:
        inspect.signature(own).bind(None)
    except (TypeError, ValueError):
        raise InputError(
            f"kind {source.label} must be a Kind, or a function of one argument, the row, that "
            "returns a dict of results"
        ) from None
    # `type` accepts any object: nothing is known of what the function expects.
    return Kind(own, axes={name: Axis(plugin=type, data=data) for name, data in free_axes.items()})
