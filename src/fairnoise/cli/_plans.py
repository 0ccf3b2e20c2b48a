"""The questions of `fairnoise samplesize` that are about one fixed classifier."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from .._core.errors import InputError
from ._asked import ENGINE, TABLE_FORMAT, Asked
from ._options import finish

if TYPE_CHECKING:
    from fairnoise.simulator import KnownNoise
    from fairnoise.theory_checks import SamplePlan

DEFAULT_NOISY_RATE = 0.5
_RATES = ("noisy_rate", "base_rate", "label_rate1", "label_rate0", "rate1", "rate0")
_COLUMNS = ("group", "label", "prediction", "true_groups", "groups", "positive")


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


def answer_margin(asked: Asked) -> None:
    file, n, margin, constraint, as_json, out = asked.take(
        "file", "n", "margin", "constraint", "as_json", "out"
    ).values()
    rates, columns, form = asked.take(*_RATES), asked.take(*_COLUMNS), asked.take(*TABLE_FORMAT)
    how, options = asked.take("confidence", "method", "vc_dimension"), asked.take(*ENGINE)
    noise, stated, note = asked.noise(), asked.states_noise, ""
    asked.refuse_unused("the margin of a fixed classifier")
    if how["vc_dimension"] is not None and how["method"] == "auto":
        how["method"] = "vc"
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
