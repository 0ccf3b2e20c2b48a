"""`fairnoise validate`."""

from pathlib import Path
from typing import Any

import click

from ._options import engine_options, finish, required


@click.command()
@engine_options
def command(out: Path | None, **options: Any) -> None:
    """Run the theory's checks and four studies, and write DIR/report.html.

    The studies are generalization, the bias of noise estimators, sample complexity and the paper's
    comparison on real data: COMPAS if it is at hand, and else anes96. Without --full it takes
    under a minute, on two workers.

    \b
    Example:
      fairnoise validate --out results
    """
    folder = required(out)
    from ..workflows.validation import validate

    finish(validate(folder, **options))
