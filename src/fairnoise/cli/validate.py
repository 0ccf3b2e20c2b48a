"""`fairnoise validate`."""

from pathlib import Path
from typing import Any

import click

from ._options import engine_options, finish, required


@click.command()
@engine_options
@click.option("--download", is_flag=True, help="Fetch COMPAS first, if it is not at hand.")
def command(out: Path | None, **options: Any) -> None:
    """Check the theory, run four studies, and write DIR/report.html.

    It answers four questions. Does the theory hold? Does rescaling the tolerance work? Which noise
    estimator should I use? How many rows do I need? The study on real data uses COMPAS if it is at
    hand, and otherwise a bundled table. Without --full it takes about a minute, on two workers.

    \b
    Example:
      fairnoise validate --out results
    """
    folder = required(out)
    from fairnoise.simulator import dataset_available

    from ..workflows.validation import validate

    report = validate(folder, **options)
    if not dataset_available("compas"):
        click.echo("A bundled table stood in for COMPAS. Add --download to fetch it.\n")
    finish(report)
