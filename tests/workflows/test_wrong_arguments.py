"""A wrong argument is an InputError, and writes nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairnoise import InputError, audit, release, sample_size_report
from fairnoise.benchmarks import read_population
from fairnoise.simulator import MCNoise
from fairnoise.theory_checks import GapSetting, rows_needed

TABLE = pd.DataFrame({"x": [0.5, 1.5, 2.5, 0.1] * 5, "y": [0, 1] * 10, "g": list("ffmmf") * 4})
PLAN = rows_needed(GapSetting(MCNoise(0.1, 0.1), noisy_rate=0.5), 0.2)
FORM = "delimiter decimal sheet missing misspelt"
CALLS = {
    audit: (
        {"table": "in.csv", "prediction": "y", "group": "g", "alpha": 0.1, "beta": 0.1},
        "label constraint noise rho_plus epsilon groups positive confidence tau true_group "
        "group_proba readings chance strata weight method threshold contrast bins out "
        "delimiter decimal sheet missing",
    ),
    release: (
        {"file": "in.csv", "out": "out.csv", "group": "g", "epsilon": 1},
        f"groups seed measure {FORM}",
    ),
    read_population: (
        {"table": "in.csv", "label": "y", "group": "g"},
        f"groups positive features ignore categories numeric {FORM}",
    ),
    sample_size_report: (
        {"plans": PLAN, "out": "out"},
        "full note workers scheduler retry replace progress command misspelt",
    ),
}
NEVER_RIGHT = [object(), float("nan"), [[1, 2]], [None], {"a": 1}, np.eye(2), b"x", int]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


@pytest.mark.parametrize(
    ("function", "name"),
    [(f, name) for f, (needed, more) in CALLS.items() for name in [*needed, *more.split()]],
)
def test_a_value_of_the_wrong_kind(function, name):
    needed = CALLS[function][0]
    for value in [*NEVER_RIGHT, None, [], TABLE["y"]] if name in needed else NEVER_RIGHT:
        with pytest.raises(InputError):
            function(**needed | {name: value})
    assert list(Path().iterdir()) == [Path("in.csv")]


@pytest.mark.parametrize("path", ["", "a\0b.csv", "in.csv/below.csv", "x" * 5000], ids=len)
@pytest.mark.parametrize(
    ("function", "name"),
    [
        (audit, "table"),
        (release, "file"),
        (release, "out"),
        (read_population, "table"),
        (sample_size_report, "out"),
    ],
)
def test_an_impossible_path(function, name, path):
    with pytest.raises(InputError):
        function(**CALLS[function][0] | {name: path})


def test_a_report_needs_a_folder_of_its_own():
    with pytest.raises(InputError, match="is a file"):
        sample_size_report(PLAN, "in.csv")
    Path("samplesize.json").write_text("[]")
    with pytest.raises(InputError, match="not a sample-size report"):
        sample_size_report(PLAN, ".")
