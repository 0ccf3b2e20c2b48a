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
    """Mutual contamination that is known only within labels (the paper's equation 7).

    It can correct a criterion that conditions on those labels, but cannot generate data.

    Parameters
    ----------
    positive : MCNoise, optional
        α′ and β′ among the rows with Y=1, as equal opportunity needs.
    negative : MCNoise, optional
        Those among the rows with Y=0. Equalized odds needs both.
    groups : sequence, optional
        The labels of group 0 and group 1, in that order. They are needed if the data's labels are
        not 0 and 1 and the two groups are treated differently.

    References
    ----------
    Lamy, Zhong, Menon and Verma (2019), "Noise-tolerant fair classification", NeurIPS.

    Examples
    --------
    >>> from fairnoise.simulator import MCNoise, WithinLabelNoise
    >>> WithinLabelNoise(positive=MCNoise(0.25, 0.25)).within(1).scale
    0.5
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
        """Get the noise among the rows with one label.

        Parameters
        ----------
        label : {0, 1}
            The label. It is an error if its noise was not given.

        Returns
        -------
        MCNoise
            `positive` or `negative`.
        """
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
        """Give the groups labels, unless they already have some.

        Parameters
        ----------
        groups : sequence or None
            The labels of group 0 and group 1.

        Returns
        -------
        WithinLabelNoise
            The noise with labels.
        """
        return self if self.groups is not None else replace(self, groups=groups)

    def describe(self) -> str:
        return "given by label"

    def unmixing(self, rows: Floats, sizes: Floats, label: int | None = None) -> Unmixing:
        return self.within(label).unmixing(rows, rows)

    def _overall(self, *_: Any, **__: Any) -> NoReturn:
        """Not available, since it needs the noise over all rows: it raises an InputError."""
        raise InputError(
            "this needs the noise over all rows, as an MCNoise, CCNoise or MatrixNoise; a "
            "WithinLabelNoise gives it only within labels"
        )

    with_errors = joint = flips_on = flips_seen = channel = _overall
    errors = property(_overall)
