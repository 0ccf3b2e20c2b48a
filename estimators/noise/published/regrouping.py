"""Yao, Liu, Han, Gong, Niu, Sugiyama and Tao (2022): regrouping, or ReMPE."""

from dataclasses import dataclass

import numpy as np

from fairnoise._core.checks import Floats, check_rate
from fairnoise._core.errors import unknown
from fairnoise.estimators.noise.two_way import ProportionFromScores

from .best_bin import BestBin
from .dedpul import Dedpul
from .scott import ScottROC

BASES: dict[str, type[ProportionFromScores]] = {"scott": ScottROC, "dedpul": Dedpul, "bbe": BestBin}


@dataclass(kw_only=True, eq=False, repr=False)
class Regrouping(ProportionFromScores):
    """A one-way method, after the mixture's most component-like rows are copied to the component.

    That lowers the proportion, and so raises the scale, whether or not the groups overlap. The
    authors train a second classifier on the new pair. Here the first one's scores serve again,
    since the copying leaves the best order of the rows as it was.

    Parameters
    ----------
    base : str
        The one-way method: "scott", "dedpul" or "bbe".
    copied : float
        The share of the mixture's rows to copy; 0.1 in the authors' experiments.
    """

    base: str = "scott"
    copied: float = 0.1

    def _proportion(self, mixture: Floats, component: Floats) -> float:
        if not isinstance(self.base, str) or self.base not in BASES:
            raise unknown("base", self.base, BASES)
        left = len(mixture) - round(check_rate("copied", self.copied) * len(mixture))
        regrouped = np.concatenate([component, np.sort(mixture)[left:]])
        return BASES[self.base]()._proportion(mixture, regrouped)
