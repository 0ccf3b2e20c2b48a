"""What a section of the report is made of. Every string is plain text, and is escaped as such."""

from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Figure:
    """A figure, shown in the page and saved as figures/NAME.pdf."""

    name: str
    caption: str
    figure: matplotlib.figure.Figure


@dataclass(frozen=True, eq=False)
class Table:
    """A table, shown in the page and saved as tables/NAME.csv and tables/NAME.tex.

    A column `x` with a column `x_mcse` is printed as 0.123 (0.004).
    """

    name: str
    caption: str
    frame: pd.DataFrame


@dataclass(frozen=True)
class Formula:
    """A displayed formula in the TeX that matplotlib's mathtext reads, without dollar signs."""

    tex: str


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


Part = str | Heading | Formula | Figure | Table


@dataclass(frozen=True)
class Section:
    """`findings` lead the page, below any verdict that something failed.

    In `parts` a string is a paragraph. A study's section takes its title from the study.
    """

    findings: Sequence[str] = ()
    parts: Sequence[Part] = ()
    title: str = ""
