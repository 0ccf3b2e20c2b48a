"""Writing report.html, with each figure and table beside it as a file."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from fairnoise._core.arguments import check_type
from fairnoise._core.checks import check_path
from fairnoise._core.errors import InputError
from fairnoise._core.files import atomic
from fairnoise.benchmarks.storage.results import Results, open_folder
from fairnoise.reports.plots.images import render_figure, render_formula, report_style

from .chapters import Chapter, drawing, stored_chapters, study_chapter
from .parts import Figure, Formula, Heading, Part
from .table_text import as_csv, as_latex, cells, has_errors

PAGE_ROWS = 300
_INDEX = ".report-files"
_OWN_FILE = re.compile(r"figures/[\w-]+\.pdf|tables/[\w-]+\.(csv|tex)")
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


@dataclass(frozen=True, repr=False)
class Report:
    """A written report. Printed, it is the verdict; in a notebook, the page itself.

    `alerts` say what failed, `notices` what is unfinished, and `studies` holds each study's
    results by name.
    """

    path: Path
    _findings: list[tuple[str, list[str]]]
    alerts: list[str]
    notices: list[str]
    studies: dict[str, Results]

    def __post_init__(self) -> None:
        for name, kind in {
            "path": Path,
            "_findings": list,
            "alerts": list,
            "notices": list,
            "studies": dict,
        }.items():
            check_type(name, getattr(self, name), kind, f"a {kind.__name__}, as write_report gives")

    @property
    def findings(self) -> list[str]:
        """The sentences that lead the page."""
        return [finding for _, findings in self._findings for finding in findings]

    @property
    def ok(self) -> bool:
        """Whether no check and no replicate failed."""
        return not self.alerts

    def __repr__(self) -> str:
        lines = [f"FAILED: {alert}" for alert in self.alerts]
        lines += [f"Note: {notice}" for notice in self.notices]
        for title, findings in self._findings:
            lines += [title] * (len(self._findings) > 1) + [f"- {text}" for text in findings]
        return "\n".join([*lines, f"Report: {self.path}"])

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text(encoding="utf-8"))
        style = "width:100%;height:640px;border:1px solid #ccc"
        return f'<iframe sandbox title="fairnoise report" style="{style}" srcdoc="{page}"></iframe>'


class _Files:
    """Turns parts into what the template shows, and collects the files that go with them."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._stems: set[str] = set()
        self._counts = {"figures": 0, "tables": 0}

    def _stem(self, folder: str, name: str) -> str:
        plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:80] or folder[:-1]
        self._counts[folder] += 1
        stem = f"{folder}/{plain}"
        while stem in self._stems or _DEVICES.fullmatch(stem.partition("/")[2]):
            stem += f"-{self._counts[folder]}"
        self._stems.add(stem)
        return stem

    def show(self, part: Part, prefix: str) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "paragraph", "text": part}
        if isinstance(part, Heading):
            return {"type": "heading", "text": part.text}
        if isinstance(part, Formula):
            return {"type": "formula", "tex": part.tex, "image": render_formula(part.tex)}
        folder = "figures" if isinstance(part, Figure) else "tables"
        stem = self._stem(folder, prefix + part.name)
        shown = {"type": folder, "stem": stem, "number": self._counts[folder], "text": part.caption}
        if isinstance(part, Figure):
            image, self.contents[f"{stem}.pdf"] = render_figure(part.figure)
            return shown | {"image": image, "inches": part.figure.get_figwidth()}
        caption = part.caption
        if has_errors(part.frame):
            caption += " Monte Carlo standard errors are in parentheses."
        self.contents[f"{stem}.csv"] = as_csv(part.frame)
        self.contents[f"{stem}.tex"] = as_latex(part.frame, caption)
        headings, numeric, rows = cells(part.frame[:PAGE_ROWS])
        table = {"headings": headings, "numeric": numeric, "rows": rows, "length": len(part.frame)}
        return shown | table | {"text": caption}

    def show_all(self, chapter: Chapter, prefix: str) -> list[dict[str, Any]]:
        shown = []
        for part in chapter.section.parts:
            with drawing("A figure or table", chapter.notices):
                shown.append(self.show(part, prefix))
        return shown

    def write(self, folder: Path) -> list[str]:
        """Write the files, and remove those of an earlier report that no longer apply.

        Returns the names of the files that another program keeps from being changed.
        """
        index = folder / _INDEX
        earlier = index.read_text(errors="replace").split() if index.is_file() else []
        held = []
        for name in set(filter(_OWN_FILE.fullmatch, earlier)) - self.contents.keys():
            try:
                (folder / name).unlink(missing_ok=True)
            except PermissionError:
                held.append(name)
        listing = "\n".join([*self.contents, *held]).encode()
        for name, content in {_INDEX: listing, **self.contents}.items():
            try:
                with atomic(folder / name, wait=False, or_overwrite=True) as temporary:
                    temporary.write_bytes(content)
            except PermissionError:
                if not (folder / name).exists():
                    raise
                held.append(name)
        return held


def _reproduction(chapters: list[Chapter]) -> dict[str, Any]:
    made = [chapter.made_with for chapter in chapters]
    versions = (", ".join(map(" ".join, v.items())) for part in made for v in part["versions"])
    return {
        "commands": list(dict.fromkeys(c for part in made for c in part["commands"] if c)),
        "versions": list(dict.fromkeys(versions)),
    }


def _sentences(chapters: list[Chapter], pick: Callable[[Chapter], list[str]]) -> list[str]:
    several = len(chapters) > 1
    return [f"{c.section.title}: {text}" if several else text for c in chapters for text in pick(c)]


def write_report(folder: str | os.PathLike[str]) -> Report:
    """Draw report.html, figures/ and tables/ from what a folder stores, without simulating.

    The folder is one study's, finished or not, or has a study in each subfolder.
    """
    folder = check_path("folder", folder)
    title, description, studies = open_folder(folder)
    files = _Files()
    with report_style():
        chapters = stored_chapters(folder)
        chapters += [study_chapter(name, results) for name, results in studies.items()]
        if not chapters:
            raise InputError(f"{folder} holds no results. Run a study into it first")
        shown = [files.show_all(c, f"{c.name}-" if len(chapters) > 1 else "") for c in chapters]
    report = Report(
        folder / "report.html",
        [(chapter.section.title, chapter.findings) for chapter in chapters],
        _sentences(chapters, lambda chapter: chapter.alerts),
        _sentences(chapters, lambda chapter: chapter.notices),
        studies,
    )
    if held := files.write(folder):
        report.notices.append(
            f"These files are out of date, as another program has them open: {', '.join(held)}. "
            "Close it, and draw the report again."
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        title=title or (chapters[0].section.title if len(chapters) == 1 else "Results"),
        description=description,
        report=report,
        chapters=list(zip(chapters, shown, strict=True)),
        **_reproduction(chapters),
    )
    with atomic(report.path, wait=False, or_overwrite=True) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
    return report
