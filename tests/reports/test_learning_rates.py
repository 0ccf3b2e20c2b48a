"""The generalization report's exponents, against the orders that theory gives."""

import pandas as pd
import pytest

import fairnoise
from fairnoise.benchmarks import Study


def test_gap_and_excess_error_fall_as_the_root_of_n_and_rise_as_the_scale_falls(tmp_path):
    grid = {"population": "discrete", "n": [10**4, 10**6], "tau": 0.1, "margin": 0.01}
    cases = [{"alpha": rate, "beta": rate} for rate in (0.0, 0.35)]
    study = Study("generalization", grid, cases=cases, replicates=40)
    report = fairnoise.run(study, tmp_path, workers=0, progress=False)
    fits = pd.read_csv(tmp_path / "tables/exponents.csv")
    assert not report.notices
    assert fits["theory"].tolist() == [-0.5, -1, -0.5, -1]
    for fit in fits.itertuples():
        assert fit.value == pytest.approx(fit.theory, abs=3 * fit.mcse)
    assert any(finding.count("from n = 1,000,000") == 2 for finding in report.findings)
