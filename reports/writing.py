"""From a folder of stored results to report.html, figures/ and tables/."""

import os
from collections.abc import Callable

from fairnoise._core.checks import check_path
from fairnoise._core.errors import InputError
from fairnoise._core.files import atomic
from fairnoise.benchmarks.storage.results import open_folder

from .files import Files
from .plots.images import report_style
from .render import page
from .render.chapters import Chapter, stored_chapters, study_chapter
from .report import Report


def _sentences(chapters: list[Chapter], pick: Callable[[Chapter], list[str]]) -> list[str]:
    several = len(chapters) > 1
    return [f"{c.section.title}: {text}" if several else text for c in chapters for text in pick(c)]


def write_report(folder: str | os.PathLike[str]) -> Report:
    """Draw report.html, figures/ and tables/ from what a folder stores, without simulating.

    The folder is one study's, finished or not, or has a study in each subfolder.
    """
    folder = check_path("folder", folder)
    title, description, studies = open_folder(folder)
    files = Files()
    with report_style():
        chapters = stored_chapters(folder)
        chapters += [study_chapter(name, results) for name, results in studies.items()]
        if not chapters:
            raise InputError(f"{folder} holds no results. Run a study into it first")
        shown = page.show(chapters, files)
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
    text = page.render(shown, report, title, description)
    with atomic(report.path, wait=False, or_overwrite=True) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
    return report
