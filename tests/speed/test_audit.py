"""Auditing a million rows, against pandas reading the file, and from each kind of evidence."""

import numpy as np
import pandas as pd
import pytest

from fairnoise import audit

N = 1_000_000
pytestmark = pytest.mark.benchmark(group="a million rows of CSV")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("audit") / "rows.csv"
    others = {f"x{i}": rng.random(N).round(4) for i in range(8)}
    used = {"hired": rng.choice(["yes", "no"], N), "sex": rng.choice(["f", "m"], N)}
    pd.DataFrame(others | used).to_csv(path, index=False)
    return path


def test_pandas(benchmark, file):
    benchmark.extra_info["peer"] = True
    assert len(benchmark.pedantic(pd.read_csv, (file,), rounds=3)) == N


def test_audit(benchmark, file):
    options = {"prediction": "hired", "group": "sex", "epsilon": 2.0}
    assert benchmark.pedantic(audit, (file,), options, rounds=3).n == N


GROUPS = ["white", "black", "hispanic", "asian", "other"]
EVIDENCE = {
    "noise": {"group": "g", "epsilon": 2.0},
    "weights": {"group": "g", "epsilon": 2.0, "weight": "w"},
    "intersections": {"group": ["g", "h"], "epsilon": 3.0},
    "readings": {"readings": ["g", "h", "i"]},
    "two_phase": {"group": "g", "true_group": "t"},
    "mutual_contamination": {"group": "g", "true_group": "t", "method": "mutual_contamination"},
    **{
        method: {"group_proba": "b", "method": method}
        for method in ("threshold", "weighted", "linear", "birdie", "bounds")
    },
    "side_by_side": {"group_proba": "b"},
    "validated_probabilities": {"group_proba": "b", "true_group": "t"},
    "five_validated_probabilities": {"group_proba": GROUPS, "true_group": "race"},
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("audit") / "evidence.csv"
    b, five = rng.random(N), rng.dirichlet([0.4] * 5, N)
    a, validated = rng.random(N) < b, rng.random(N) < 0.002
    race = np.take(GROUPS, (five.cumsum(axis=1)[:, :4] < rng.random((N, 1))).sum(axis=1))
    frame = pd.DataFrame(five.round(4), columns=GROUPS).assign(
        p=(rng.random(N) < 0.3 + 0.2 * a) * 1,
        b=b,
        w=rng.uniform(0.5, 2, N).round(3),
        t=np.where(validated, a, np.nan),
        race=np.where(validated, race, None),
        **{name: (a ^ (rng.random(N) < 0.12)) * 1 for name in "ghi"},
    )
    frame.to_csv(path, index=False)
    return {"CSV": path, "frame": frame}


@pytest.mark.parametrize("evidence", EVIDENCE)
@pytest.mark.parametrize("source", ["CSV", "frame"])
def test_printed_audit(benchmark, tables, source, evidence):
    benchmark.group = f"evidence in a million rows of {source}, against a stated noise"
    benchmark.extra_info["peer"] = evidence == "noise"

    def printed():
        return str(audit(tables[source], prediction="p", **EVIDENCE[evidence]))

    assert "1,000,000 of 1,000,000" in benchmark.pedantic(printed, rounds=1)
