"""Run a study or a suite, then write its report."""

import os
from typing import Any

from fairnoise._core.checks import check_switch
from fairnoise._core.errors import InputError
from fairnoise.benchmarks import Study, Suite, read_study
from fairnoise.benchmarks.execution.engine import run_studies
from fairnoise.reports import Report, write_report


def run(
    study: Study | Suite | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    full: bool = False,
    **options: Any,
) -> Report:
    """Run what `out` lacks of a study or a suite, and write `out`/report.html.

    `study` is a `Study`, a `Suite`, a TOML file or a built-in name; `full` takes a file's
    publication size. The other options are those of `fairnoise.benchmarks.run_study`.
    """
    if isinstance(study, str | os.PathLike):
        study = read_study(study, full=full)
    elif check_switch("full", full) or not isinstance(study, Study | Suite):
        raise InputError(
            "study must be a file or a built-in name, or else a Study or Suite without full=True"
        )
    run_studies(study, out, **options)
    return write_report(out)
