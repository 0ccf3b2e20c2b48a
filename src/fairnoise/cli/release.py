"""`fairnoise release`."""

from pathlib import Path
from typing import Any

import click

from ._output import echo_if_possible, with_flags
from ._table_options import table_options


@click.command()
@click.argument("file", type=Path)
@click.option("--group", required=True, metavar="COL", help="The column to protect.")
@click.option(
    "--epsilon", required=True, type=float, help="The privacy level; less is more private."
)
@click.option("--out", required=True, type=Path, metavar="FILE", help="The file to write.")
@click.option(
    "--measure", is_flag=True, help="Measure how well the rest of the copy predicts the group."
)
@click.option("--seed", type=int, help="For tests only: a seed voids the guarantee.")
@table_options
def command(**options: Any) -> None:
    """Copy FILE, delimited text or Parquet, with randomised response on its group column.

    Every other cell is copied unchanged; a title above the header and the file's metadata are left
    out. The noise is written beside the copy, with .noise.json added to its name, where
    `fairnoise audit` finds it.

    \b
    Example:
      fairnoise release people.csv --group sex --groups f,m --epsilon 1 --out public.csv
    """
    from fairnoise.workflows.release.run import release

    echo_if_possible(with_flags(release(**options), command))
