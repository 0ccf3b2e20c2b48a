"""The built-in methods: one record each, which studies and reports both read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fairnoise import estimators, learners
from fairnoise._core.checks import check_count, check_rate
from fairnoise.benchmarks.spec.kind import Axis
from fairnoise.estimators.noise.registry import as_estimator
from fairnoise.learners.published import against_whole, celis
from fairnoise.learners.published.wang_dro import WangDroClassifier
from fairnoise.learners.published.wang_soft import WangSoftClassifier

from . import later, new_data, paper
from .training import LEARNERS, Training, as_learner


@dataclass(frozen=True)
class Method:
    """A way to learn a classifier, which a study names on its axis `method`.

    Parameters
    ----------
    train : callable
        Takes a `Training`, and returns a predictor.
    description : str
        What it does, as the rest of a sentence that starts with its name.
    style : (str, str)
        A colour of the reports' palette, and a matplotlib marker.
    reads : tuple of str
        The `OPTIONS` that it depends on. The others are unset in its rows.
    baseline : bool
        Whether it makes no attempt to meet the constraint.
    counts : bool
        Whether it can learn from distinct rows and their frequencies, if its learner can.
    constraints : tuple of str
        The only constraints that it is defined for; empty if it takes any.
    """

    train: Callable[[Training], object]
    description: str
    style: tuple[str, str]
    reads: tuple[str, ...] = ()
    baseline: bool = False
    counts: bool = False
    constraints: tuple[str, ...] = ()


# The axes that only some methods read.
OPTIONS = {
    "learner": Axis("fair", choices=list(LEARNERS), plugin=as_learner),
    "estimator": Axis("auto", choices=estimators.names, plugin=as_estimator),
    "confidence": Axis(0.95, check=partial(check_rate, strict=True)),
    "ratio": Axis(0.8, check=check_rate),
    "slack": Axis(0.01, check=check_rate),
    "floor": Axis(0.1, check=check_rate),
    "folds": Axis(5, check=partial(check_count, minimum=2)),
    "validated_share": Axis(0.1, check=check_rate),
}
METHODS = {
    "nocor": Method(
        lambda t: t.plain("nocor", t.sample.a, t.row["tau"]),
        "learns from the true groups",
        ("green", "^"),
        reads=("learner",),
        counts=True,
    ),
    "cor": Method(
        lambda t: t.plain("cor", t.sample.a_noisy, t.row["tau"]),
        "takes the observed groups for the true ones",
        ("vermilion", "s"),
        reads=("learner",),
        counts=True,
    ),
    "cor_scale": Method(
        lambda t: paper.rescaled(t, t.noise),
        "rescales τ by the known noise (Algorithm 1)",
        ("blue", "o"),
        reads=("learner",),
        counts=True,
    ),
    "cor_scale_est": Method(
        lambda t: paper.rescaled(t, t.row["estimator"]),
        "rescales τ by estimated noise",
        ("sky", "v"),
        reads=("learner", "estimator"),
    ),
    "guaranteed": Method(
        lambda t: new_data.held_out(t, t.noise),
        "tests the rescaled learner on held-out rows",
        ("indigo", "P"),
        reads=("learner", "confidence"),
    ),
    "guaranteed_est": Method(
        lambda t: new_data.held_out(t, "auto"),
        "tests the rescaled learner on held-out rows, with a bound on unknown noise",
        ("orange", "X"),
        reads=("learner", "confidence"),
    ),
    "guaranteed_validated": Method(
        new_data.with_validated_rows,
        "tests the rescaled learner on held-out rows, and bounds the noise by validated rows",
        ("teal", "d"),
        reads=("learner", "confidence", "validated_share"),
    ),
    "cv": Method(
        lambda t: new_data.held_out(t, t.noise),
        "aims at τ by the corrected gap on held-out folds",
        ("wine", "h"),
        reads=("learner", "folds"),
    ),
    "cv_confidence": Method(
        lambda t: new_data.held_out(t, t.noise),
        "keeps a margin of standard errors on held-out folds, for an approximate confidence",
        ("olive", "*"),
        reads=("learner", "confidence", "folds"),
    ),
    "denoise": Method(
        paper.denoise,
        "learns from groups that Rank Pruning predicts",
        ("pink", "D"),
        reads=("learner",),
    ),
    "unconstrained": Method(
        paper.unconstrained,
        "is a logistic regression that knows no groups",
        ("black", "x"),
        baseline=True,
        counts=True,
    ),
    "constant": Method(
        paper.constant, "always says the commoner label", ("grey", "+"), baseline=True, counts=True
    ),
    "matrix_inverse": Method(
        lambda t: t.noisy(learners.MatrixInverseClassifier(noise=t.noise)),
        "constrains the group means that the inverse flip matrix recovers",
        ("teal", "<"),
    ),
    "ratio": Method(
        lambda t: t.noisy(learners.MatrixInverseClassifier(noise=t.noise, ratio=t.row["ratio"])),
        "bounds the ratio of those recovered means, and ignores τ",
        ("olive", ">"),
        reads=("ratio",),
    ),
    "robust": Method(
        lambda t: t.noisy(learners.RobustClassifier(noise=t.noise)),
        "keeps τ for all groups within a total-variation distance of the observed ones",
        ("wine", "p"),
    ),
    "two_step": Method(
        lambda t: t.noisy(learners.TwoStepClassifier(noise=t.noise)),
        "post-processes a fair learner, and reads the observed group when it predicts",
        ("orange", "v"),
    ),
    "post_process": Method(
        lambda t: t.noisy(learners.NoisyPostProcessor()),
        "post-processes on the observed groups, and reads them when it predicts",
        ("pink", "s"),
    ),
    "awasthi": Method(
        later.awasthi,
        "equalises the observed groups' odds, ignores τ, and reads the true group when it predicts",
        ("indigo", "s"),
        constraints=("equalized_odds",),
    ),
    "celis": Method(
        later.celis,
        "bounds the ratio of the recovered means, with a slack and a floor, and ignores τ",
        ("sky", ">"),
        reads=("ratio", "slack", "floor"),
        constraints=celis.CONSTRAINTS,
    ),
    "mozannar": Method(
        later.mozannar,
        "takes two steps at tolerances near 0 in place of τ, and reads the observed group",
        ("green", "v"),
        constraints=("equalized_odds",),
    ),
    "wang_dro": Method(
        lambda t: t.noisy(WangDroClassifier(noise=t.noise)),
        "keeps each group within τ of the whole, for all laws near the observed group's",
        ("vermilion", "p"),
        constraints=against_whole.CONSTRAINTS,
    ),
    "wang_soft": Method(
        lambda t: t.noisy(WangSoftClassifier(noise=t.noise)),
        "keeps each group within τ of the whole, for all assignments that the flip rates allow",
        ("blue", "X"),
        constraints=against_whole.CONSTRAINTS,
    ),
}
BASELINES = [name for name, method in METHODS.items() if method.baseline]
