"""A study of broken mathematics must lead its report with an alert."""

import numpy as np
import pytest

from fairnoise import run
from fairnoise.benchmarks import Study
from fairnoise.benchmarks.kinds import gap_error
from fairnoise.estimators.gaps.held_out import HeldOutBound


def page_of(study, folder):
    report = run(study, folder / "out", workers=0, progress=False)
    return report, report.path.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::fairnoise.FairnoiseWarning")
def test_a_bound_that_passes_everything_fails_the_guarantee(tmp_path, monkeypatch):
    monkeypatch.setattr(HeldOutBound, "__call__", lambda *arguments: np.array([1e-6]))
    grid = {"method": "guaranteed", "n": 400, "tau": 0.02, "alpha": 0.1, "beta": 0.1}
    report, page = page_of(Study("generalization", grid, replicates=8), tmp_path)
    assert not report.ok
    assert page.index("The guarantee failed") < page.index("<img")


def test_misses_above_a_bound_are_flagged(tmp_path, monkeypatch):
    monkeypatch.setattr(gap_error, "draw_errors", lambda *arguments, size, rng: np.ones(size))
    report, page = page_of(Study("gap_error", {"n": 20_000}, replicates=2), tmp_path)
    assert not report.ok
    assert page.index("contradicts the hoeffding value") < page.index("<img")
    assert "contradict no bound" not in page
