"""`fairnoise audit`."""

import json
from pathlib import Path
from typing import Any

import click

from ._table_options import table_options


def _rate(text: str) -> float | tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return (float(low), float(high)) if colon else float(low)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a number such as 0.1, or a range such as 0.1:0.3"
        ) from None


_RATE: dict[str, Any] = {"type": _rate, "metavar": "R[:R]"}


@click.command()
@click.argument("table", metavar="FILE", type=Path)
@click.option(
    "--prediction", required=True, metavar="COL", help="Decisions, or probabilities of 1."
)
@click.option("--group", required=True, metavar="COL", help="The noisy group.")
@click.option("--label", metavar="COL", help="The true outcome, if the constraint needs it.")
@click.option(
    "--constraint",
    default="demographic_parity",
    metavar="NAME",
    help="demographic_parity (the default), equal_opportunity, false_positive_rate, "
    "equalized_odds or error_rate.",
)
@click.option("--rho-plus", help="The chance that group 1 is recorded as group 0.", **_RATE)
@click.option("--rho-minus", help="The chance that group 0 is recorded as group 1.", **_RATE)
@click.option("--alpha", help="The share of group 0 among those recorded as 1.", **_RATE)
@click.option("--beta", help="The share of group 1 among those recorded as 0.", **_RATE)
@click.option("--epsilon", help="The ε of randomised response, on any number of groups.", **_RATE)
@click.option(
    "--noise", type=Path, metavar="FILE", help="A noise file; by default FILE.noise.json."
)
@click.option("--tau", type=float, help="A tolerance: adds a verdict, and the noise that flips it.")
@click.option("--confidence", default=0.95, show_default=True, help="The interval's level.")
@click.option(
    "--true-group", metavar="COL", help="Some rows' true group, to test the stated noise."
)
@click.option("--positive", metavar="WORD", multiple=True, help="The word that counts as 1.")
@table_options
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool, **options: Any) -> None:
    """Estimate the gap between the true groups from predictions and noisy groups.

    FILE is CSV or TSV (compressed or not), Parquet, xlsx or Stata. Give the noise as flip rates,
    as α and β, as ε or as a file; a table from `fairnoise release` needs none.
    A rate may be a range, such as 0.1:0.3.

    \b
    Example:
      fairnoise audit decisions.csv --prediction hired --group sex \\
        --rho-plus 0.15 --rho-minus 0.15 --tau 0.05
    """
    from fairnoise.workflows.audit.run import audit

    result = audit(**options)
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result)
