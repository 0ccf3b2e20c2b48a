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
    help="Your class or function, or an installed estimator's name. Repeatable.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="NAME",
    help="Compare only with this estimator; by default, with all built-in ones. Repeatable.",
)
@click.option(
    "--study", metavar="FILE.toml", help="Your own problems, as a study of the kind 'estimator'."
)
@click.option(
    "--replicates",
    type=click.IntRange(min=1),
    metavar="N",
    help="The number of samples for each problem.",
)
@engine_options
def command(out: Path | None, against: tuple[str, ...], **options: Any) -> None:
    """Benchmark a noise estimator against the built-in ones, and write a report that ranks them.

    The estimator is a function of (X, a_noisy) that returns an MCNoise, or a class whose
    fit(X, a_noisy, *, y=None, a_true=None) stores one as noise_. One that gives a MatrixNoise is
    also run on the problems with three to ten groups. If the folder already holds the built-in
    estimators' results, only the new estimator runs.

    \b
    Example:
      fairnoise bench --estimator my.py:MyEstimator --out bench
    """
    folder = required(out)
    from ..workflows.estimator_benchmark import bench

    finish(bench(out=folder, against=against or None, **options))
