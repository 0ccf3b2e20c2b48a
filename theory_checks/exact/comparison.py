"""The two sides of a claim."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import check_positive
from fairnoise._core.errors import InputError


def _check_names(names: object) -> None:
    if not isinstance(names, tuple | list) or [isinstance(n, str) for n in names] != [True, True]:
        raise InputError(f"names must be a pair of texts, one for each side; got {names!r}")


def _decide(test: Callable[[], object], left: Any, right: Any) -> bool:
    try:
        holds = test()
    except (TypeError, ValueError):
        holds = None
    if not isinstance(holds, bool | np.bool_):
        raise InputError(f"compare one value with one value; got {left!r}, {right!r}")
    return bool(holds)


@dataclass(frozen=True)
class Comparison:
    """`left relation right`, whether it holds, and a name for each side."""

    left: Any
    relation: str
    right: Any
    holds: bool
    names: tuple[str, str]

    def __bool__(self) -> bool:
        return bool(self.holds)


_SIDES = ("left side", "right side")


def equal(
    left: Any, right: Any, names: tuple[str, str] = _SIDES, *, within: float = 0
) -> Comparison:
    """State, inside a claim or a theorem, that two values are equal.

    Parameters
    ----------
    left, right : number, bool or mapping
        The two sides. Mappings are distributions, as `Distribution.law` returns.
    names : pair of str, optional
        What to call the two sides in a counterexample.
    within : float, default 0
        The largest difference between numbers that counts as equal, for floating-point values.

    Returns
    -------
    Comparison
        True if the statement holds. It keeps both sides, to show in a counterexample.
    """
    check_positive("within", within, zero=True)
    _check_names(names)
    if isinstance(left, Mapping) and isinstance(right, Mapping) and left != right:
        point = min(p for p in {*left, *right} if left.get(p) != right.get(p))
        at = f" at (x, y) = {point}"
        return Comparison(
            left.get(point, 0), "=", right.get(point, 0), False, (names[0] + at, names[1] + at)
        )
    holds = _decide(
        lambda: left == right or (within > 0 and abs(left - right) <= within), left, right
    )
    return Comparison(left, "=", right, holds, names)


def at_most(left: Any, right: Any, names: tuple[str, str] = _SIDES) -> Comparison:
    """State, inside a claim or a theorem, that one number does not exceed another.

    Parameters
    ----------
    left, right : number
        The two sides of `left <= right`.
    names : pair of str, optional
        What to call the two sides in a counterexample.

    Returns
    -------
    Comparison
        True if the statement holds. It keeps both sides, to show in a counterexample.
    """
    _check_names(names)
    return Comparison(left, "≤", right, _decide(lambda: left <= right, left, right), names)
