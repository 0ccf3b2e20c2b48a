"""The main job: the theory's checks, four studies and their report."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from fairnoise._core.checks import check_switch
from fairnoise.benchmarks import Study, Suite, read_study
from fairnoise.benchmarks.execution.engine import run_studies
from fairnoise.benchmarks.storage.manifest import versions, write_json
from fairnoise.reports import Report, write_report
from fairnoise.simulator import dataset_available
from fairnoise.theory_checks import run_checks
from fairnoise.theory_checks.proofs.laws import usual_laws

STUDIES = ("generalization", "estimator_bias", "paper_comparison")
EXAMPLES, FULL_EXAMPLES = 100, 1000
# Each worker takes about 200 MB, and the default size has little work for more of them.
DEFAULT_WORKERS = 2
_ABOUT = (
    "Checks and simulations of Lamy, Zhong, Menon and Verma (2019), Noise-tolerant fair "
    "classification. "
)
_ON_COMPAS = "The comparison on real data uses COMPAS."
_WITHOUT_COMPAS = (
    "The comparison on real data uses anes96, the 1996 American National Election Study, because "
    "COMPAS is not at hand. Set FAIRNOISE_DATA to a folder with compas-scores-two-years.csv to "
    "use the paper's table."
)


def _sample_complexity(full: bool) -> Study:
    """A short form of the study `rows_needed`. `generalization` has the rates of a learner."""
    return Study(
        "rows_needed",
        {"rate1": 0.6, "rate0": 0.4, "noisy_rate": 0.4, "margin": 0.05},
        cases=[{"alpha": rate, "beta": rate} for rate in (0.0, 0.2, 0.3, 0.4)],
        replicates=200 if full else 10,
        seed=4,
        name="sample_complexity",
        title="Sample complexity",
        description="How many rows put a fixed classifier's corrected gap within 0.05 of its clean "
        "gap in 95% of samples. The generalization study above has the rates of a learned one.",
    )


def _suite(full: bool) -> Suite:
    studies = [read_study(name, full=full) for name in STUDIES]
    *synthetic, real = (study for study in studies if isinstance(study, Study))
    compas = dataset_available("compas")
    real = replace(real, grid={**real.grid, "population": "compas" if compas else "anes96"})
    about = _ABOUT + (_ON_COMPAS if compas else _WITHOUT_COMPAS)
    return Suite(
        [*synthetic, real, _sample_complexity(full)],
        title="Validation of fairnoise",
        description=about,
    )


def validate(out: str | os.PathLike[str], *, full: bool = False, **options: Any) -> Report:
    """Run the theory's checks and the main studies, and write `out`/report.html.

    `full` takes the size for publication. The other options are those of
    `fairnoise.benchmarks.run_study`.
    """
    if (
        not check_switch("full", full)
        and options.get("workers") is None
        and options.get("scheduler") is None
    ):
        options["workers"] = DEFAULT_WORKERS
    run_studies(_suite(full), out, **options)
    with tqdm(
        desc="checks",
        disable=not options.get("progress", True),
        bar_format="{desc}: {n_fmt} done",
        mininterval=0.2 if sys.stderr.isatty() else 2,
    ) as bar:
        examples = FULL_EXAMPLES if full else EXAMPLES
        checks = run_checks(examples=examples, seed=0, on_result=lambda _: bar.update())
    made_with = {"command": options.get("command"), "versions": versions()}
    laws = {name: law.to_dict() for name, law in usual_laws().items()}
    write_json(Path(out) / "checks.json", checks.to_dict() | {"laws": laws} | made_with)
    return write_report(out)
