"""A result folder that is damaged, cluttered, still empty or being read."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairnoise
from fairnoise import FairnoiseWarning, InputError
from fairnoise._core.files import atomic
from fairnoise.benchmarks import Study, load, read_study, run_study
from fairnoise.benchmarks.storage.store import Store
from fairnoise.reports import write_report

QUIET = {"workers": 0, "progress": False}
STUDY = Study(lambda row: {"x": row.rng.random()}, {"n": [1, 2]}, replicates=5)


def stop_at(step, study, out):
    """Leave a folder as a run does that is interrupted at this step of the store."""

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            run_study(study, out, **QUIET)


@pytest.mark.parametrize("file", ["results.parquet", "parts/00000001.parquet"])
def test_damage_never_gives_other_values(tmp_path, file):
    study = replace(STUDY, replicates=300)
    stop_at("finish", study, tmp_path)
    if file == "results.parquet":
        run_study(study, tmp_path, **QUIET)
    table, path = load(tmp_path), tmp_path / file
    pd.testing.assert_series_equal(
        pd.read_parquet(path)["x"].sort_values(ignore_index=True),
        table["x"].sort_values(ignore_index=True),
    )
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for trial, at in enumerate(rng.integers(len(whole), size=200)):
        new = bytes(len(whole[at : at + 512])) if trial % 2 else bytes([whole[at] ^ 1])
        path.write_bytes(whole[:at] + new + whole[at + len(new) :])
        try:
            pd.testing.assert_frame_equal(load(tmp_path), table)
        except InputError as error:
            refused += f"{path} is damaged" in str(error)
    assert refused >= 190


def test_stray_files_among_the_parts_are_left_alone(tmp_path):
    stop_at("finish", STUDY, tmp_path)
    names = ["00000001 (copy).parquet", "2024.parquet", "1-x.parquet", ".DS_Store", "notes.txt"]
    for name in names:
        (tmp_path / "parts" / name).write_text("mine")
    (tmp_path / "parts/00000002.parquet").mkdir()
    assert len(load(tmp_path)) == 10
    assert len(run_study(replace(STUDY, replicates=6), tmp_path, **QUIET).table) == 12
    assert sorted(os.listdir(tmp_path / "parts")) == sorted([*names, "00000002.parquet"])


def test_another_programs_table_under_a_parts_name_is_named(tmp_path):
    stop_at("finish", STUDY, tmp_path)
    pd.DataFrame({"x": [1.0]}).to_parquet(tmp_path / "parts/20240101.parquet")
    with pytest.raises(InputError, match=r"20240101\.parquet .* no column scenario"):
        load(tmp_path)


@pytest.mark.parametrize("kind", ["own", "generalization", "estimator_bias", "gap_error"])
def test_a_run_with_no_rows_yet_has_a_report(tmp_path, kind):
    stop_at("table", STUDY if kind == "own" else read_study(kind), tmp_path)
    assert "0 rows are stored" in write_report(tmp_path).notices[0]
    assert load(tmp_path).empty


@pytest.fixture
def held(monkeypatch):
    """Patterns of files that a reader has open, which Windows then will not replace or delete."""
    patterns = []

    def guarded(action):
        def act(*paths, **options):
            target = Path(paths[-1])
            if target.exists() and any(target.match(pattern) for pattern in patterns):
                raise PermissionError(13, "Access is denied", str(target))
            return action(*paths, **options)

        return act

    monkeypatch.setattr(os, "replace", guarded(os.replace))
    monkeypatch.setattr(os, "unlink", guarded(os.unlink))
    monkeypatch.setattr("fairnoise._core.files.WAIT_SECONDS", 0.05)
    monkeypatch.setattr("fairnoise.benchmarks.execution.engine.STORE_SECONDS", -1)
    return patterns


@pytest.mark.parametrize("files", ["results.parquet", "parts/0*", "[!.]*"])
def test_a_reader_that_keeps_files_open_does_not_stop_a_run(tmp_path, held, files):
    larger = replace(STUDY, replicates=7)
    expected = run_study(larger, **QUIET).table
    fairnoise.run(STUDY, tmp_path, **QUIET)
    held.append(files)
    with pytest.warns(FairnoiseWarning, match="another program"):
        report = fairnoise.run(larger, tmp_path, **QUIET)
    assert "7 a scenario" in report.path.read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(load(tmp_path), expected)
    held.clear()
    run_study(larger, tmp_path, **QUIET)
    assert pd.read_parquet(tmp_path / "results.parquet")["x"].equals(expected["x"])
    assert not (tmp_path / "parts").exists()


def test_a_brief_reader_is_waited_for(tmp_path, held, monkeypatch):
    (tmp_path / "file").write_text("old")
    held.append("file")
    monkeypatch.setattr("fairnoise._core.files.WAIT_SECONDS", 60)
    monkeypatch.setattr("time.sleep", lambda _: held.clear())
    with atomic(tmp_path / "file") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "file").read_text() == "new"
