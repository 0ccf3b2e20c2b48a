"""Mutual contamination that is known only within labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NoReturn, Self

from fairnoise._core.checks import Floats, check_label
from fairnoise._core.errors import InputError
from fairnoise.simulator.groups import check_group_labels

from .contamination import MCNoise
from .known import KnownNoise
from .unmixing import Unmixing


@dataclass(frozen=True)
class WithinLabelNoise(KnownNoise):
    """Mutual contamination known only within labels (the paper's equation 7).

    `positive` holds α′ and β′ among the rows with Y=1, and `negative` those with Y=0. Give
    the ones that the constraint conditions on.
    """

    positive: MCNoise | None = None
    negative: MCNoise | None = None
    _: KW_ONLY
    groups: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        given = self._given()
        if not given or not all(isinstance(noise, MCNoise) for noise in given):
            raise InputError("give an MCNoise as positive (for Y=1), negative (for Y=0), or both")
        named = {check_group_labels(self.groups, 2), *(noise.groups for noise in given)} - {None}
        if len(named) > 1:
            raise InputError(f"the parts disagree on the groups' labels: {named}")
        object.__setattr__(self, "groups", named.pop() if named else None)

    def _given(self) -> list[MCNoise]:
        return [noise for noise in (self.positive, self.negative) if noise is not None]

    @property
    def symmetric(self) -> bool:
        """Whether the model is the same whichever group is called 1."""
        return all(noise.symmetric for noise in self._given())

    def within(self, label: int | None) -> MCNoise:
        """The noise among the rows with this label; None stands for all rows."""
        noise = (
            None if label is None else (self.negative, self.positive)[check_label("label", label)]
        )
        if noise is None:
            rows = "over all rows" if label is None else f"within Y={label}"
            raise InputError(f"the constraint needs the noise {rows}, which was not given")
        return noise

    def strata(self) -> Mapping[int | None, KnownNoise]:
        return {label: part for label, part in enumerate((self.negative, self.positive)) if part}

    def named(self, groups: Sequence[Hashable] | None) -> Self:
        """Its parts may name the groups, and then keep those names."""
        return self if self.groups is not None else replace(self, groups=groups)

    def describe(self) -> str:
        return "given by label"

    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        return self.within(label).unmixing(rows, rows)

    def _overall(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            "this needs the noise over all rows, as an MCNoise, CCNoise or MatrixNoise; a "
            "WithinLabelNoise gives it only within labels"
        )

    with_errors = joint = flips_on = flips_seen = channel = _overall
    errors = property(_overall)
