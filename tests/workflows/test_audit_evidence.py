"""Audits from probabilities, validated rows, readings, weights and intersections."""

import json

import numpy as np
import pandas as pd
import pytest

from fairnoise import InputError, audit
from fairnoise.estimators import estimate_gap
from fairnoise.simulator import CCNoise

pytestmark = pytest.mark.filterwarnings("ignore::fairnoise.FairnoiseWarning")
U = np.random.default_rng(0).random((8, 2000))
A = U[0] < U[1]
T = pd.DataFrame({"b": U[1], "p": (U[2] < 0.3 + 0.3 * A) * 1, "w": U[3], "s": (U[7] < 0.5) * 1})
T = T.assign(
    t=np.where(T.index < 400, A, np.nan), **{f"r{i}": (A ^ (U[i] < 0.1)) * 1 for i in (4, 5, 6)}
)
READINGS = ["r4", "r5", "r6"]


@pytest.mark.parametrize(
    ("columns", "arrays"),
    [
        (
            {"group": "r4", "true_group": "t", "strata": "r4"},
            {"a_noisy": T.r4, "a_true": T.t, "strata": T.r4},
        ),
        (
            {"group": "r4", "true_group": "t", "noise": "labelled_subset"},
            {"a_noisy": T.r4, "a_true": T.t, "method": "mutual_contamination"},
        ),
        (
            {"group_proba": "b", "true_group": "t", "weight": "w"},
            {"group_proba": T.b, "a_true": T.t, "survey_weight": T.w},
        ),
        (
            {"group_proba": T[["b"]] * 100, "method": "linear"},
            {"group_proba": T.b, "method": "linear"},
        ),
        (
            {"readings": READINGS, "contrast": "ratio"},
            {"readings": T[READINGS], "contrast": "ratio"},
        ),
    ],
)
def test_columns_give_what_arrays_give(columns, arrays):
    found = audit(T, prediction="p", tau=0.5, **columns)
    assert found.estimate == pytest.approx(estimate_gap(T.p, **arrays).estimate)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["worst_pair"] == ["1", "0"]
    assert found.assumes in str(found)


def test_probabilities_alone_get_five_methods_and_no_verdict():
    found = audit(T, prediction="p", group_proba="b", tau=0.9)
    assert (found.verdict, len(found.methods), np.isnan(found.estimate)) == (None, 5, True)
    assert "birdie" in str(found)


def test_an_exact_column_splits_the_audit_and_the_report(tmp_path):
    noise = CCNoise(0.05, 0.15)
    found = audit(
        T, prediction="p", group=["s", "r4"], noise={"s": None, "r4": noise}, out=tmp_path
    )
    part = audit(T[T.s == 1], prediction="p", group="r4", noise=noise).by_group
    assert found.by_group.loc["1 & 0", "estimate"] == pytest.approx(part.loc["0", "estimate"])
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 2


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"group": "b"}, "Give it as `group_proba`"),
        ({"b": T.b - 0.1}, {"group_proba": "b"}, "column 'b'.*outside"),
        ({}, {"group_proba": ["b", "w"]}, "must sum to 1"),
        ({"w": -T.w}, {"group_proba": "b", "weight": "w"}, "column 'w'.*negative"),
        ({"t": T.t * 0}, {"group_proba": "b", "true_group": "t"}, "'1' has no validated row"),
    ],
)
def test_bad_evidence_is_named(changes, options, message):
    with pytest.raises(InputError, match=message):
        audit(T.assign(**changes), prediction="p", **options)
