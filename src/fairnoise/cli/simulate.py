"""`fairnoise simulate`."""

from pathlib import Path
from typing import Any

import click

from ._output import echo_if_possible

_KNOBS = ("separation", "base_rate", "label_rate1", "label_rate0", "dimension", "anchor_mass")


@click.command()
@click.option(
    "--population",
    default="gaussian",
    show_default=True,
    metavar="NAME",
    help="gaussian, anchored, checkerboard, discrete, skewed, many_groups, or a real table.",
)
@click.option("--n", required=True, type=int, help="The number of rows.")
@click.option("--out", required=True, type=Path, metavar="FILE", help="A .csv, .tsv or .parquet.")
@click.option("--alpha", type=float, help="P(A=0 | Ã=1).")
@click.option("--beta", type=float, help="P(A=1 | Ã=0).")
@click.option("--noisy-rate", type=float, help="P(Ã=1); by default it keeps the law of (X, Y).")
@click.option("--rho-plus", type=float, help="The flip rate from group 1 to group 0.")
@click.option("--rho-minus", type=float, help="The flip rate from group 0 to group 1.")
@click.option("--epsilon", type=float, help="Randomised response, on any number of groups.")
@click.option("--seed", default=0, show_default=True, help="Seed of the draw.")
@click.option("--separation", type=float, help="The groups' distance, in standard deviations.")
@click.option("--base-rate", type=float, help="P(A=1).")
@click.option("--label-rate1", type=float, help="P(Y=1 | A=1).")
@click.option("--label-rate0", type=float, help="P(Y=1 | A=0).")
@click.option("--dimension", type=int, help="The number of features.")
@click.option("--anchor-mass", type=float, help="The share of a group in a region of its own.")
@click.option("--n-groups", type=int, help="The number of groups, for many_groups.")
@click.option("--sharpness", type=float, help="A proxy, with this distance between the groups.")
@click.option("--miscalibration", type=float, help="A shift in the proxy's log odds.")
@click.option("--overlap", type=float, help="The share of decisions that read the proxy's signal.")
@click.option("--readings", type=int, help="The number of noisy readings of the group.")
@click.option("--validated", type=int, help="The number of rows with a true group in a_true.")
@click.option("--validation", metavar="NAME", help="equal (the default), stratified or uncertain.")
@click.option("--label-noise", type=float, help="The chance that the label y_noisy is wrong.")
def command(population: str, n: int, out: Path, seed: int, **options: Any) -> None:
    """Write a sample with the columns x1, x2, ..., y, a (true group) and a_noisy.

    The true noise goes beside it, in FILE.noise.json. Any option from --sharpness on adds its
    evidence and a fixed classifier's decisions, y_pred, whose true gaps go in that file too.

    \b
    Example:
      fairnoise simulate --population gaussian --alpha 0.1 --beta 0.2 --n 5000 --out data.csv
    """
    from ..workflows.simulation import EVIDENCE, simulate

    knobs = {name: options.pop(name) for name in (*_KNOBS, "n_groups")}
    given = {name: value for name, value in knobs.items() if value is not None}
    evidence = {name: value for name in EVIDENCE if (value := options.pop(name)) is not None}
    echo_if_possible(simulate(population, given, evidence, n, out, seed, **options))
