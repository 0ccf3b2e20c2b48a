"""Each argument of each public name, in turn, gets values that cannot be right."""

import inspect
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairnoise
from fairnoise import InputError, benchmarks, reports
from fairnoise.benchmarks import Axis, Kind, Study
from fairnoise.benchmarks.execution.worker import Runner
from fairnoise.benchmarks.spec.kind import get_kind, kind_names
from fairnoise.benchmarks.spec.plan import make_plan
from fairnoise.benchmarks.spec.populations import with_population

WRONG = {
    "none": None,
    "nan": math.nan,
    "negative": -3,
    "fraction": 2.5,
    "text": "no such thing",
    "list": [0.1, 0.2],
    "nested": [["n"]],
    "dict": {1: 2},
    "array": np.ones((2, 2)),
    "frame": pd.DataFrame({"other": [1, 2]}),
    "object": object(),
    "bytes": b"n",
    "null": "a\0b",
    "long": "x" * 5000,
    "under a file": "file/inside",
}
TEXT = {"text", "null", "long", "under a file"}
NUMBER = {"negative", "fraction"}
ANY = set(WRONG)
# The values above that are right after all. None is also right wherever it is the default.
RIGHT = {
    **dict.fromkeys("title description reason command label xlabel ylabel".split(), TEXT),
    **dict.fromkeys(["out", "base"], frozenset({"text"})),
    **dict.fromkeys(["by", "pair", "heat_map.label", "cases"], frozenset({"none"})),
    **dict.fromkeys(["truth", "null", "centre", "tau", "summarize.se", "measure.se"], NUMBER),
    **dict.fromkeys(["time_limit", "mcse", "limit", "width"], frozenset({"fraction"})),
    **dict.fromkeys(["default", "Plugin.of.value"], ANY),
    **dict.fromkeys(["Study.kind", "Study.name", "output", "Target.truth"], TEXT),
    **dict.fromkeys(["summarize.low", "summarize.high"], NUMBER),
    **dict.fromkeys(["Plugin.digest", "seed_key", "imports", "summarize.method"], TEXT),
    **dict.fromkeys(["_findings", "alerts", "notices"], frozenset({"list", "nested"})),
    **dict.fromkeys(["Report.studies"], frozenset({"dict"})),
    "method_style.name": TEXT | NUMBER | {"nan"},
    **dict.fromkeys(["summarize.pair", "measure.pair", "measure.method"], TEXT),
    "_content": {"bytes"},
    "choices": {"list", "nested", "dict"},
    "size": {"list"},
    "Results.table": {"frame"},
    "key": TEXT | NUMBER | {"none", "nan"},
    "Row.data_rng.key": {"list", "nested", "dict"},
}
# A study makes a Row, and read_population is swept with the table reader.
ELSEWHERE = {"Row", "read_population"}
ENGINE = {"workers": 0, "scheduler": None, "retry": False, "replace": False}
ENGINE |= {"progress": False, "command": None}


def replicate(row):
    return {"x": row.rng.random()}


@pytest.fixture(scope="module")
def good_calls(tmp_path_factory):
    """For each name, the function and arguments with which it works."""
    folder = tmp_path_factory.mktemp("stored")
    study = Study(replicate, {"n": 5}, replicates=2)
    results = benchmarks.run_study(study, folder, **ENGINE)
    kind = with_population(Kind(replicate, axes={}))
    runner = Runner(make_plan(Study(kind, {"n": 10})).job)
    runner.prepare([(0, 0)])
    row = runner.row((0, 0), {})
    table = pd.DataFrame({"n": [1, 2], "method": "a", "value": 1.0, "mcse": 0.1, "replicate": 0})
    figure, (ax,) = reports.panels()
    problems = Study("estimator", {"n": 100}, replicates=1)
    plugin = {"label": "a", "digest": "b", "seed_key": "c", "_content": b""}
    ends = {"low": "mcse", "high": "value"}
    arguments = {
        "Axis": {},
        "Kind": {"replicate": replicate, "axes": {"n": Axis()}},
        "Plugin": plugin,
        "Plugin.of": {"value": replicate},
        "Results": {"table": results.table, "manifest": results.manifest},
        "Results.open": {"folder": folder},
        "Row.data_rng": {},
        "Row.shared": {"key": "k", "compute": id},
        "Study": {"kind": replicate},
        "Suite": {"studies": [study]},
        "Target": {"output": "x", "mcse": 0.1},
        "Undefined": {"reason": "why"},
        "load": {"folder": folder},
        "read_study": {"source": "generalization"},
        "replay": {"study": study, "scenario": {"n": 5}, "replicate": 0},
        "run_study": {"study": study, **ENGINE},
        "summarize": {"table": table, "estimate": "value"},
        "Report": {"path": folder, "_findings": [], "alerts": [], "notices": [], "studies": {}},
        "dots": {"summary": table, "y": "n", "ax": ax},
        "heat_map": {"summary": table, "x": "n", "y": "method", "label": None, "ax": ax},
        "legend": {"figure": figure},
        "lines": {"summary": table, "x": "n", "ax": ax},
        "means": {"table": table, "outputs": ["value"]},
        "measure": {"table": table, "estimate": "value", "truth": None},
        "method_style": {"name": "cor"},
        "nested_loop": {"summary": table, "factors": ["n"], "ax": ax},
        "panels": {},
        "tau_line": {"ax": ax},
        "write_report": {"folder": folder},
        "zip_plot": {"rows": table, "estimate": "value", **ends, "truth": 0, "ax": ax},
        "run": {"study": study, "out": "out", **ENGINE},
        "bench": {"estimator": "menon", "against": ["constant"], "study": problems, **ENGINE},
        "validate": {"out": "out", **ENGINE},
    }
    owners = {"Plugin": benchmarks.Plugin, "Results": benchmarks.Results, "Row": row}
    calls = {}
    for name, given in arguments.items():
        owner, _, last = name.rpartition(".")
        homes = [owners[owner]] if owner else [benchmarks, reports, fairnoise]
        calls[name] = next(getattr(home, last) for home in homes if hasattr(home, last)), given
    return calls


NAMES = sorted({*benchmarks.__all__, *reports.__all__} - ELSEWHERE)
NAMES += ["Plugin.of", "Results.open", "Row.data_rng", "Row.shared", "run", "bench", "validate"]


@pytest.mark.parametrize("name", NAMES)
def test_a_wrong_argument_is_an_input_error(name, good_calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    function, good = good_calls[name]
    if name != "validate":  # which takes half a minute, and has its own test
        function(**good)
    parameters = inspect.signature(function).parameters
    named = [key for key, p in parameters.items() if p.kind is not p.VAR_KEYWORD]
    trials = [("misspelt", "fraction")] if len(named) < len(parameters) else []
    for key in dict.fromkeys([*named, *good]):
        right = RIGHT.get(key, set()) | RIGHT.get(f"{name}.{key}", set())
        default = parameters[key].default if key in parameters else ENGINE.get(key)
        if default is None or key == "workers":
            right = right | {"none"}
        if key == "scheduler":  # any text is an address to try
            right = right | TEXT
        trials += [(key, label) for label in WRONG if label not in right]
    faults = []
    for key, label in trials:
        try:
            function(**good | {key: WRONG[label]})
            faults.append(f"{key}={label}: accepted")
        except InputError:
            pass
        except Exception as error:
            faults.append(f"{key}={label}: {error!r:.100}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("kind", kind_names())
def test_a_wrong_value_in_a_grid_is_an_input_error(kind):
    faults = []
    for axis in get_kind(kind, {}).axes:
        for label in ["nan", "text", "nested", "dict", "array", "frame", "object", "bytes"]:
            if (axis, label) == ("track", "text"):
                continue  # A track's name is any text.
            try:
                make_plan(Study(kind, {axis: WRONG[label]}))
                faults.append(f"{axis}={label}: accepted")
            except InputError:
                pass
            except Exception as error:
                faults.append(f"{axis}={label}: {error!r:.100}")
    assert not faults, "\n".join(faults)
