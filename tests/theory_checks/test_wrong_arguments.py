"""Each argument of each public name, replaced in turn by a value that it cannot take."""

import math
from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest

from fairnoise import InputError
from fairnoise import theory_checks as checks
from fairnoise.simulator import CCNoise, MCNoise

WRONG = {
    "None": None,
    "NaN": math.nan,
    "text": "text",
    "negative": -3,
    "list": [0.5, "a", None],
    "ragged": [[0.5], [0.5, 0.5]],
    "array": np.full((2, 3, 2), 0.5),
    "dict": {"a": 1},
    "object": object(),
}
NOISE = MCNoise(F(1, 10), F(1, 5), F(2, 5))
SETTING, LAW = checks.GapSetting(NOISE), checks.Distribution({(0, 1, 1): 3, (1, 1, 0): 7})
RULE = checks.Classifier({0: F(1), 1: F(0)})
CLAIM = checks.claim(rate=checks.rates())(lambda rate: rate <= 1)
RATES = {"rate1": 0.6, "rate0": 0.4}
PLAN = {"setting": SETTING, "confidence": 0.9, "method": "vc", "vc_dimension": 2, **RATES}
POPULATION = {
    "noise": CCNoise(0.1, 0.1),
    "constraint": "equal_opportunity",
    "label_rate1": 0.6,
    "label_rate0": 0.3,
}
SEEDED = {"epsilon": 100.0, "rng": 0, "size": 2}

# A function, arguments that work, and the wrong values that are right for one of them.
CALLS = [
    (
        checks.equal,
        {"left": 1, "right": 1, "names": ("a", "b"), "within": 0.1},
        {"left": [*WRONG], "right": [*WRONG]},
    ),
    (
        checks.at_most,
        {"left": 1, "right": 2, "names": ("a", "b")},
        {"left": ["NaN", "negative"], "right": ["NaN", "negative"]},
    ),
    (checks.claim(rate=checks.rates()), {"function": lambda rate: True}, {}),
    (CLAIM.run, {"examples": 1, "seed": 0}, {}),
    (partial(checks.run_checks, [CLAIM]), {"examples": 1, "seed": 0}, {}),
    (checks.Distribution, {"weights": {(0, 1, 1): 3}}, {}),
    (LAW.corrupt, {"noise": NOISE}, {}),
    (LAW.gap, {"f": RULE, "constraint": "error_rate"}, {}),
    (LAW.error, {"f": RULE}, {}),
    (checks.worst_case_scale, {"mixing": np.eye(2, dtype=np.float32)}, {}),
    (
        checks.cases,
        {
            "noise": checks.cc_noises(),
            "clean": checks.distributions(),
            "classifier": True,
            "loss": True,
        },
        {"noise": ["None"], "clean": ["None"]},
    ),
    (checks.distributions, {"n_groups": 3, "both_labels": True}, {}),
    (checks.flip_matrices, {"n_groups": 3}, {}),
    (checks.classifiers, {"distribution": LAW}, {}),
    (checks.losses, {"distribution": LAW}, {}),
    (checks.rates, {"zero": False, "one": False}, {}),
    (
        checks.deviation_probability,
        {
            "n": 50,
            "margin": 0.1,
            "method": "vc",
            "vc_dimension": 2,
            "noisy_rate": 0.4,
            **RATES,
            **POPULATION,
        },
        {},
    ),
    (checks.GapSetting, {"base_rate": 0.4, **POPULATION}, {}),
    (checks.rows_needed, {"margin": 0.1, **PLAN}, {}),
    (checks.margin_afforded, {"n": 10**5, **PLAN}, {}),
    (checks.noise_afforded, {"n": 10**5, "margin": 0.2, **PLAN}, {}),
    (
        checks.draw_gaps,
        {"setting": SETTING, "n": 50, "size": 2, "rng": 0, **RATES},
        {"rng": ["None"]},
    ),
    (
        checks.audit_privacy,
        {
            "mechanism": lambda data, rng: 0,
            "first": 0,
            "second": 1,
            "runs": 100,
            "confidence": 0.9,
            "vectorized": False,
            "rng": 0,
        },
        {"first": [*WRONG], "second": [*WRONG], "rng": ["None"]},
    ),
    (
        checks.laplace_mean,
        {"values": [0.2, 0.4], "bounds": (0, 1), **SEEDED},
        {"rng": ["None"], "size": ["None"]},
    ),
    (
        checks.private_gap,
        {"y_pred": [0, 1, 1], "a": [0, 0, 1], "y": [1, 1, 1], "constraint": "error_rate", **SEEDED},
        {"rng": ["None"], "size": ["None"]},
    ),
]


@pytest.mark.parametrize(
    ("function", "arguments", "allowed"),
    CALLS,
    ids=[getattr(f, "func", f).__name__ for f, *_ in CALLS],
)
def test_a_wrong_argument_is_an_input_error(function, arguments, allowed):
    function(**arguments)
    faults = []
    for name in arguments:
        for kind in sorted(WRONG.keys() - set(allowed.get(name, ()))):
            try:
                function(**arguments | {name: WRONG[kind]})
                faults.append(f"{name}={kind} was accepted")
            except InputError:
                pass
            except Exception as error:
                faults.append(f"{name}={kind} raised {error!r}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("weights", [{(0, 1): 1}, {(0, 1, -1): 1}, {(0, 1, 1): 0.5}, {}])
def test_a_distribution_refuses_cells_and_weights_that_it_cannot_hold(weights):
    with pytest.raises(InputError, match=r"cell|weight"):
        checks.Distribution(weights)


@pytest.mark.parametrize("sides", [(np.ones(2), 1), ("text", 1), (None, 0.5)])
def test_sides_that_have_no_distance_cannot_be_nearly_equal(sides):
    with pytest.raises(InputError, match="one value with one value"):
        checks.equal(*sides, within=0.1)


def test_run_checks_takes_only_claims_and_a_function():
    test_a_wrong_argument_is_an_input_error(
        partial(checks.run_checks, examples=1),
        {"claims": [CLAIM], "on_result": repr},
        {"claims": ["None"], "on_result": ["None"]},
    )
