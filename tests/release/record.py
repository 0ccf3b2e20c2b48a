"""What the release at commit 90f57b6 offers and stores, for tests/test_promises.py.

Run in this folder with that release installed, it wrote interface.json and stored/ from the
release's docs/reference.md, whose path is its argument. Never write them with later code.
"""

import importlib
import inspect
import json
import re
import sys
from pathlib import Path

import click

from fairnoise import benchmarks, estimators, learners, simulator
from fairnoise.cli import main

ENGINE = {"workers": 0, "progress": False}
NOISES = {
    "mc": simulator.MCNoise(0.2, 0.1, 0.4),
    "ccn": simulator.CCNoise(0.2, 0.1, groups=["m", "f"]),
    "matrix": simulator.MatrixNoise([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.0, 0.1, 0.9]]),
}


def parameters(function):
    """Each parameter's name, its kind, and its default if that is a plain value."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    plain = str | int | float | None
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else "optional"]
        + ([repr(p.default)] if isinstance(p.default, plain) else [])
        for p in found
    ]


def options():
    """Each command's arguments and options, and whether each takes a value."""
    context = click.Context(main)
    return {
        name: {
            flag: not getattr(parameter, "is_flag", False)
            for parameter in main.get_command(context, name).params
            for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        for name in main.list_commands(context)
    }


def objects():
    """Objects of the library that a study takes as plug-ins, by label."""
    flips = simulator.CCNoise(0.2, 0.1)
    fair = [getattr(learners, name)() for name in learners.__all__ if name in LEARNERS]
    found = [
        *fair,
        *map(estimators.get, ESTIMATORS),
        flips,
        simulator.MCNoise(0.2, 0.1),
        simulator.WithinLabelNoise(simulator.MCNoise(0.2, 0.1), simulator.MCNoise(0.1, 0.1)),
        simulator.LabelFlips(flips, flips),
        simulator.FeatureFlips(flips, 0.5),
        simulator.WorstCaseFlips(0.1),
        simulator.ProxyGroups(),
        simulator.FinitePopulation.from_rows([[0.0], [1], [2], [3]], [0, 1, 0, 1], [0, 0, 1, 1]),
    ]
    return {type(value).__name__: value for value in found} | {"class": learners.FairClassifier}


LEARNERS = """FairClassifier PluginClassifier FairlearnClassifier NoiseTolerantClassifier
MatrixInverseClassifier RobustClassifier TwoStepClassifier NoisyPostProcessor""".split()
ESTIMATORS = """auto elkan_noto liu_tao menon scott rank_pruning confident_learning km1 km2 tice
dedpul bbe labelled_subset constant""".split()


def _signatures(reference):
    found = {}
    for section in reference.split("\n## ")[1:]:
        package = importlib.import_module(section.split()[0])
        for name in re.findall(r"`(\w+)`", section):
            value, path = getattr(package, name), f"{package.__name__}:{name}"
            found[path] = parameters(value)
            own = [c for c in getattr(value, "__mro__", ()) if c.__module__.startswith("fairnoise")]
            for member in sorted({m for c in own for m in vars(c) if m[0] != "_"}):
                if not member.startswith("set_") and inspect.isroutine(getattr(value, member)):
                    found[f"{path}.{member}"] = parameters(getattr(value, member))
    return found


def _record(reference):
    from fairnoise.benchmarks.spec.kind import get_kind, kind_names

    def choices(axis):
        return list((axis.choices() if callable(axis.choices) else axis.choices) or ())

    interface = {
        "signatures": _signatures(reference),
        "commands": options(),
        "studies": dict.fromkeys(benchmarks.study_names()),
        "kinds": {
            kind: {name: choices(axis) for name, axis in get_kind(kind, {}).axes.items()}
            for kind in kind_names()
        },
        "digests": {label: benchmarks.Plugin.of(v).digest for label, v in objects().items()},
    }
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f' "{k}": {json.dumps(v)}' for k, v in entries.items())
        + "\n}"
        for part, entries in interface.items()
    )
    Path("interface.json").write_text("{" + ",\n".join(parts) + "}\n")


def _store(folder):
    from fairnoise import sample_size_report, theory_checks

    benchmarks.run_studies(benchmarks.read_study("studies/suite.toml"), folder / "suite", **ENGINE)
    for name, noise in NOISES.items():
        simulator.save_noise(noise, folder / f"{name}.noise.json")
    setting = theory_checks.GapSetting(simulator.MCNoise(0.2, 0.1), noisy_rate=0.5)
    sample_size_report(theory_checks.rows_needed(setting, 0.2), "plan", **ENGINE)
    (folder / "answers").mkdir()
    Path("plan/samplesize.json").rename(folder / "answers/samplesize.json")
    checks = theory_checks.run_checks(examples=100, seed=0).to_dict()
    benchmarks.write_json(folder / "answers/checks.json", checks)


if __name__ == "__main__":
    _record(Path(sys.argv[1]).read_text(encoding="utf-8"))
    _store(Path("stored"))
