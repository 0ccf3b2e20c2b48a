"""`fairnoise samplesize`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._core.errors import InputError
from ._options import engine_options, finish
from ._table_options import table_options

if TYPE_CHECKING:
    from fairnoise.simulator import KnownNoise
    from fairnoise.theory_checks import SamplePlan

DEFAULT_NOISY_RATE = 0.5
_NOISE = ("alpha", "beta", "rho_plus", "rho_minus", "epsilon")
_RATES = ("noisy_rate", "base_rate", "label_rate1", "label_rate0", "rate1", "rate0")
_COLUMNS = ("group", "label", "prediction", "true_groups", "groups", "positive")
_FORMAT = ("delimiter", "decimal", "sheet", "missing")


def _take(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names}


def _plans(
    noise: KnownNoise,
    constraint: str,
    n: int | None,
    margin: float | None,
    rates: dict[str, Any],
    **how: Any,
) -> list[SamplePlan]:
    import numpy as np

    from fairnoise.simulator import CCNoise
    from fairnoise.theory_checks import GapSetting, margin_afforded, noise_afforded, rows_needed

    how |= _take(rates, ("rate1", "rate0"))
    if rates["noisy_rate"] is None and rates["base_rate"] is None:
        true_shares = noise.joint(np.array([1 - DEFAULT_NOISY_RATE, DEFAULT_NOISY_RATE])).sum(
            axis=1
        )
        if true_shares.min() < 1e-12:
            raise InputError(
                f"these flip rates cannot give the default P(Ã=1) = {DEFAULT_NOISY_RATE}: give "
                "--noisy-rate or --base-rate"
            )
        rates["noisy_rate"] = DEFAULT_NOISY_RATE
    setting = GapSetting(noise, constraint, **rates)
    if n is not None and margin is not None:
        flips = GapSetting(CCNoise(0.0, 0.0), constraint, **rates)
        return [noise_afforded(kind, n, margin, **how) for kind in (setting, flips)]
    if n is not None:
        return [margin_afforded(setting, n, **how)]
    return [rows_needed(setting, margin or 0.0, **how)]


@click.command("samplesize")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--margin", type=float, help="The largest error allowed in the corrected gap.")
@click.option("--n", type=int, help="The number of rows.")
@click.option("--alpha", type=float, help="P(A=0 | Ã=1).")
@click.option("--beta", type=float, help="P(A=1 | Ã=0).")
@click.option("--rho-plus", type=float, help="The flip rate from group 1 to group 0.")
@click.option("--rho-minus", type=float, help="The flip rate from group 0 to group 1.")
@click.option("--epsilon", type=float, help="The privacy level of randomised response.")
@click.option(
    "--confidence",
    type=float,
    default=0.95,
    show_default=True,
    help="The share of samples within the margin.",
)
@click.option(
    "--constraint", default="demographic_parity", show_default=True, help="The gap to measure."
)
@click.option("--noisy-rate", type=float, help="The observed P(Ã=1).  [default: 0.5]")
@click.option("--base-rate", type=float, help="The true P(A=1), in place of --noisy-rate.")
@click.option("--label-rate1", type=float, help="P(Y=1 | A=1), for a constraint within a label.")
@click.option("--label-rate0", type=float, help="P(Y=1 | A=0), likewise.")
@click.option("--rate1", type=float, help="The mean loss in true group 1.  [default: worst case]")
@click.option("--rate0", type=float, help="The mean loss in true group 0.")
@click.option(
    "--method",
    default="auto",
    show_default=True,
    help="Or exact, normal, hoeffding, bernstein, vc.",
)
@click.option(
    "--vc-dimension",
    type=int,
    help="For a classifier fitted on the same rows; implies --method vc.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@click.option("--group", metavar="COL", help="FILE's group column, taken as already noisy.")
@click.option("--true-groups", is_flag=True, help="FILE's groups are true; the noise is to come.")
@click.option("--label", metavar="COL", help="FILE's column of true labels.")
@click.option("--prediction", metavar="COL", help="FILE's column of predictions.")
@click.option("--positive", metavar="TEXT", help="The word for 1 in labels and predictions.")
@click.option("--sheet", metavar="NAME", help="The sheet of an xlsx file.")
@table_options
@engine_options
def command(
    file: Path | None,
    n: int | None,
    margin: float | None,
    constraint: str,
    as_json: bool,
    out: Path | None,
    **options: Any,
) -> None:
    """Give two of the rows, the margin and the noise, and get the third.

    The margin bounds the error of a classifier's gap, once it is corrected for the noise. FILE is
    a table that supplies the groups' shares and rates. --out adds a report with simulations.

    \b
    Examples:
      fairnoise samplesize --alpha 0.1 --beta 0.2 --margin 0.05
      fairnoise samplesize --epsilon 1 --n 5000
      fairnoise samplesize --n 5000 --margin 0.05
      fairnoise samplesize pilot.csv --group sex --epsilon 1 --margin 0.05 --out plan
    """
    from fairnoise.simulator.noise.registry import noise_from

    given, rates = _take(options, _NOISE), _take(options, _RATES)
    columns, form = _take(options, _COLUMNS), _take(options, _FORMAT)
    how = _take(options, ("confidence", "method", "vc_dimension"))
    if how["vc_dimension"] is not None and how["method"] == "auto":
        how["method"] = "vc"
    noise, stated, note = noise_from(**given), set(given.values()) != {None}, ""
    if (n is None and margin is None) or (n is not None and margin is not None and stated):
        raise click.UsageError("Give two of --n, --margin and the noise; the third is the answer.")
    if file is None:
        if any(columns.values()) or any(form.values()):
            raise click.UsageError("The options for a table's columns need FILE.")
    elif columns["group"] is None:
        raise click.UsageError("FILE needs --group.")
    elif not stated and not columns["true_groups"]:
        raise click.UsageError("Give the noise that FILE's groups have, or --true-groups.")
    else:
        from fairnoise.workflows.samplesize.pilot_table import read_pilot

        from .._core.tables import TableFormat

        found, note = read_pilot(file, noise, constraint, form=TableFormat(**form), **columns)
        if twice := [name for name in found if rates[name] is not None]:
            raise click.UsageError(f"FILE gives --{twice[0].replace('_', '-')}; leave it out.")
        rates |= found

    plans = _plans(noise, constraint, n, margin, rates, **how)
    if as_json:
        answer = plans[0].to_dict() | ({"flips": plans[1].to_dict()} if plans[1:] else {})
        click.echo(
            json.dumps(answer | ({"table": note} if note else {}), indent=2, allow_nan=False)
        )
    else:
        click.echo("\n".join(filter(None, [*map(str, plans), note])))
    if out is not None:
        from fairnoise.workflows.samplesize.report import sample_size_report

        report = sample_size_report(plans, out, note=note, **options)
        if as_json:
            click.echo(report, err=True)
            raise SystemExit(0 if report.ok else 1)
        finish(report)
