"""A helpful error for a keyword that a public function does not take."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .errors import unknown

P = ParamSpec("P")
R = TypeVar("R")


def checks_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Make an unknown keyword an InputError that suggests the nearest one, not a TypeError."""
    names = list(inspect.signature(function).parameters)

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for name in kwargs:
            if name not in names:
                raise unknown("option", name, names)
        return function(*args, **kwargs)

    return checked
