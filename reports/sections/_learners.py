"""What the sections on learners share: the settings of a study, and curves of its methods."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from fairnoise.benchmarks import Results
from fairnoise.benchmarks.methods.registry import METHODS, OPTIONS
from fairnoise.benchmarks.performance.words import PARTNERS, plus_minus, setting, with_partners
from fairnoise.reports.plots.basic import BANDS, dots, legend, lines, panels, tau_line
from fairnoise.reports.plots.grids import nested_loop
from fairnoise.reports.plots.style import GUIDE
from fairnoise.reports.render.parts import Figure, Table

from ..summaries import means, measure, slices

MAX_PANELS = 12
TITLE_WIDTH = 36
MAX_NAMED_METHODS = 6
GAPS = ("absolute_gap",)


def wrapped(title: str) -> str:
    """A panel's title, broken between its parts."""
    return textwrap.fill(title.replace(" = ", "\0=\0"), TITLE_WIDTH).replace("\0", " ")


@dataclass(frozen=True, eq=False)
class LearnerStudy:
    """A study's rows. `keys` tell its settings apart, and `method` what is compared in each."""

    table: pd.DataFrame
    keys: list[str]
    words: Mapping[str, str]

    @classmethod
    def of(cls, results: Results) -> "LearnerStudy":
        table = results.as_given()
        keys = [axis for axis in results.varying if axis not in ("method", "timed", *OPTIONS)]
        options = [name for name in OPTIONS if name in table and table[name].nunique() > 1]
        # Where every method of several runs on a learner, they are compared within each learner.
        if "learner" in options and table["learner"].notna().all() and "method" in results.varying:
            options.remove("learner")
            keys.append("learner")
        for option in options:
            chosen = table[option].notna()
            table.loc[chosen, "method"] += " (" + table.loc[chosen, option].astype(str) + ")"
        return cls(table, with_partners([*keys, "tau"]), results.outputs)

    def methods(self) -> str:
        """A sentence on what each built-in method does."""
        present = {name.split(" (")[0] for name in self.table["method"]}
        known = [f"{name} {m.description}" for name, m in METHODS.items() if name in present]
        return f"Methods: {'; '.join(known)}." if known else "The methods are the study's own."

    def means(self, outputs: Sequence[str]) -> pd.DataFrame:
        usable = [name for name in outputs if self.table[name].notna().any()]
        return means(self.table, usable, [*self.keys, "method"])

    def summary(self, name: str, outputs: Sequence[str]) -> Table:
        return Table(name, "Means over the replicates.", self.means(outputs))

    def place(self, row: pd.Series) -> str:
        return setting({key: row[key] for key in self.keys})

    def _horizontal(self) -> tuple[str | None, list[str]]:
        """The numeric key that leaves the fewest panels, and the keys that make the panels."""
        points = self.table[self.keys].drop_duplicates()
        varying = [key for key in self.keys if points[key].nunique(dropna=False) > 1]
        numeric = [k for k in varying if points[k].dtype.kind in "if" and points[k].notna().all()]

        def crowding(key: str) -> tuple[int, int]:
            others = points.drop(columns=list({key, PARTNERS.get(key, key)}))
            return len(others.drop_duplicates()), -points[key].nunique()

        x = min(numeric, key=crowding, default=None)
        rest = [key for key in varying if key != x]
        if x in PARTNERS and PARTNERS[x] in rest:
            others = [key for key in rest if key != PARTNERS[x]]
            rest = rest if points.duplicated([x, *others]).any() else others
        return x, rest

    def _draw(self, rows: pd.DataFrame, output: str, x: str | None, ax: Axes) -> None:
        words = self.words[output]
        if x is None:
            dots(rows, xlabel=words, ax=ax)
            if output in GAPS:
                ax.axvline(rows["tau"].iloc[0], label="tolerance τ", **GUIDE)
            return
        lines(rows, x, ylabel=words, logx=x == "n", ax=ax)
        if output == "within_margin":
            ax.axhline(0.95, label="95% of samples", **GUIDE)
        if output in GAPS and (x == "tau" or rows["tau"].nunique() == 1):
            tau_line(None if x == "tau" else rows["tau"].iloc[0], ax=ax)

    def curves(self, outputs: Sequence[str]) -> list[Figure]:
        """Each output by method: one figure if there is one panel to each, else one an output."""
        x, rest = self._horizontal()
        by = [*self.keys, "method"]
        summaries = {
            name: measure(self.table, name, by)
            for name in outputs
            if self.table[name].notna().any()
        }
        if not rest:
            figure, places = panels(len(summaries), columns=2 if len(summaries) == 4 else 3)
            for (name, summary), ax in zip(summaries.items(), places, strict=True):
                self._draw(summary, name, x, ax)
            return [Figure("methods", f"Means by method. {BANDS}", legend(figure))]
        return [self._panels(name, summary, x, rest) for name, summary in summaries.items()]

    def _panels(self, output: str, summary: pd.DataFrame, x: str | None, rest: list[str]) -> Figure:
        groups = slices(summary, rest)
        if len(groups) > MAX_PANELS:
            figure, (ax,) = panels(size=(9, 5.5))
            nested_loop(summary, [*rest, *filter(None, [x])], ylabel=self.words[output], ax=ax)
            if output in GAPS and summary["tau"].nunique() == 1:
                tau_line(summary["tau"].iloc[0], ax=ax)
        else:
            figure, places = panels(len(groups), columns=2 if len(groups) == 4 else 3)
            for (title, rows), ax in zip(groups, places, strict=True):
                self._draw(rows, output, x, ax)
                ax.set_title(wrapped(title), fontsize="small", parse_math=False)
        caption = f"By method, the mean of: {self.words[output]}. {BANDS}"
        return Figure(output, caption, legend(figure))

    def worst_setting(self, error: str, data: str) -> str:
        """Gap and error by method, in the setting where `cor`, or else the first, fails most."""
        wide = self.means(["absolute_gap", error]).dropna(subset="absolute_gap")
        if "n" in self.keys:
            wide = wide[wide["n"] == wide["n"].max()]
        rank = wide["method"].map({name: i for i, name in enumerate(METHODS)})
        wide = wide.loc[rank.sort_values(kind="stable").index]
        lead = "cor" if "cor" in set(wide["method"]) else wide["method"].iloc[0]
        own = wide[wide["method"] == lead]
        place = self.place(own.loc[(own["absolute_gap"] - own["tau"]).idxmax()])
        rows = [row for _, row in wide.iterrows() if self.place(row) == place]
        figures = "; ".join(
            f"{plus_minus(row['absolute_gap'], row['absolute_gap_mcse'])} for {row['method']} "
            f"(error {plus_minus(row[error], row[f'{error}_mcse'])})"
            for row in rows[:MAX_NAMED_METHODS]
        )
        where = f"Where the gap of {lead} is furthest above τ ({place})"
        if len(own) == 1 or (own["absolute_gap"] <= own["tau"]).all():
            where = f"At {place}"
        return f"{where}, the mean {data} gap is {figures}."

    def overshoots(self, method: str) -> list[str]:
        """The range of a method's chance of overshoot, if it is in the study."""
        shares = measure(self.table[self.table["method"] == method], "overshoot", self.keys)
        shares = shares.dropna(subset="value").sort_values("value")
        if shares.empty:
            return []
        ends = dict.fromkeys(
            plus_minus(row["value"], row["mcse"]) for _, row in shares.iloc[[0, -1]].iterrows()
        )
        return [f"The share of replicates in which {method} is above τ is {' to '.join(ends)}."]
