"""Which column plays which part in an audit, and the method that they call for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.errors import InputError, unknown
from fairnoise._core.tables import listing
from fairnoise.estimators.gaps.evidence.columns import SURGEO_GROUPS
from fairnoise.estimators.gaps.evidence.registry import (
    METHODS,
    PROXY_METHODS,
    READING_METHODS,
    TRUTH_METHODS,
)


def column_names(argument: str, names: Any) -> list[str]:
    """The one name or several that an argument gives; none for None."""
    if names is None:
        return []
    listed = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
    if isinstance(names, set | dict) or not listed or not all(isinstance(n, str) for n in listed):
        raise InputError(
            f"`{argument}`: columns are given by their names, one or a list; got {listing(listed)}"
        )
    return listed


def without_surgeo_inputs(names: list[str]) -> list[str]:
    """surgeo puts the name and the place beside its six probabilities."""
    inputs = {"name", "first_name", "surname", "zcta5", "state", "county", "tract"}
    return [n for n in names if n not in inputs] if set(SURGEO_GROUPS) <= set(names) else names


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns' names, by argument. `proba_table` holds `group_proba` if the table does not."""

    prediction: str
    label: str | None
    group: list[str]
    group_proba: list[str]
    proba_table: Any
    readings: list[str]
    true_group: list[str]
    chance: str | None
    strata: list[str]
    weight: str | None

    @property
    def outcomes(self) -> list[str]:
        return [self.prediction] if self.label is None else [self.prediction, self.label]

    def names(self) -> list[str]:
        """The columns to read. Strata, and a part of the true group, may have a second role."""
        proba = self.group_proba if self.proba_table is None else []
        numbers = [name for name in (self.chance, self.weight) if name is not None]
        names = [*self.outcomes, *self.group, *proba, *self.readings, *numbers]
        exact = self.group if len(self.true_group) > 1 else []
        names += [name for name in self.true_group if name not in exact]
        return names + [name for name in self.strata if name not in names]

    def check(self, method: str | None, *, has_noise: bool) -> None:
        """Refuse evidence that is missing, or that the method or the noise would not use."""
        sources = [f"`{s}`" for s in ("group", "group_proba", "readings") if getattr(self, s)]
        if len(sources) > 1:
            raise InputError(f"give only one of {' and '.join(sources)}")
        if not sources and not self.true_group:
            raise InputError(
                "give what is known of the group: `group`, `group_proba`, `readings` or "
                "`true_group`"
            )
        if method is not None and (not isinstance(method, str) or method not in METHODS):
            raise unknown("method", method, METHODS)
        if has_noise and not self.group:
            raise InputError("noise rates describe the column `group`, which is not given")
        if has_noise and method is not None:
            raise InputError(
                "the noise already determines the method: leave out `method`, or the noise"
            )
        needs = {
            "true_group": method in TRUTH_METHODS,
            "group": method == "mutual_contamination",
            "group_proba": method in PROXY_METHODS,
            "readings": method in READING_METHODS,
        }
        for argument, needed in needs.items():
            if needed and not getattr(self, argument):
                raise InputError(f"the method {method} needs `{argument}`")
        if self.readings and self.true_group:
            raise InputError(
                "`readings` has no use for `true_group`. To use the validated rows, give one "
                "reading as `group`"
            )
        if (self.chance is not None or self.strata) and (has_noise or not self.true_group):
            raise InputError(
                "`chance` and `strata` say how the rows of `true_group` were drawn: they need that "
                "column, and a stated noise has no use for them"
            )

    def default_method(self) -> str | None:
        """The method where no noise is stated. Probabilities alone have none."""
        if self.true_group:
            return "two_phase"
        return "readings" if self.readings else None
