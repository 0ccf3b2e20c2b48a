"""`fairnoise bench`."""

from pathlib import Path
from typing import Any

import click

from ._options import engine_options, finish, required


@click.command()
@click.option(
    "--estimator",
    multiple=True,
    metavar="FILE.py:NAME",
    help="Your class or function, or an installed estimator's name. Repeat it for more.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="NAME",
    help="Compare with this estimator, and not with the whole field. Repeat it for more.",
)
@click.option("--study", metavar="FILE.toml", help="Use your own problems.")
@click.option("--replicates", type=click.IntRange(min=1), metavar="N", help="Samples a problem.")
@engine_options
def command(out: Path | None, against: tuple[str, ...], **options: Any) -> None:
    """Benchmark a noise estimator against the field, and write a report with a leaderboard.

    The estimator is a function of (X, a_noisy) that returns an MCNoise, or a class whose
    fit(X, a_noisy, *, y=None, a_true=None) stores one as noise_. One that gives a MatrixNoise also
    meets the problems with three to ten groups. In a folder that already holds the field's
    results, only the new estimator runs.

    \b
    Example:
      fairnoise bench --estimator my.py:MyEstimator --out bench
    """
    folder = required(out)
    from ..workflows.estimator_benchmark import bench

    finish(bench(out=folder, against=against or None, **options))
