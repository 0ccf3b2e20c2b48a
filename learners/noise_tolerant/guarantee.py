"""A classifier whose clean population gap is within τ at a stated confidence, at every n."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, check_instance
from fairnoise._core.errors import InputError
from fairnoise._core.features import take_rows
from fairnoise._core.seeds import draw_seed
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.estimators.gaps.evidence.registry import (
    TRUTH_METHODS,
    Gathered,
    GroupColumns,
    gather,
    noisy_labels,
)
from fairnoise.estimators.gaps.evidence.validated import Validated
from fairnoise.estimators.gaps.held_out import HeldOutBound
from fairnoise.learners.blend import Blend
from fairnoise.simulator import MatrixNoise, MCNoise, WithinLabelNoise
from fairnoise.simulator.measures.contrasts import DIFFERENCE
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.known import is_known

from .fixed_sequence import Split, along_signed_gap, along_tolerances
from .noise_source import method_named, resolve
from .paths import Paths, SignedPath
from .rows import TrainingRows
from .unknown_noise import UnknownNoise, unknown_noise

TRAINING_SHARE = 0.3
ESTIMATION_SHARE = 0.3  # of the risk, spent on bounding an unknown scale
LEAST_PLANNED_SCALE = 0.5  # the few training rows bound a scale too loosely to plan with
NEEDS_CV = "add `cv` for a guarantee that holds approximately, in large samples"


def evidence_to_certify(
    noise: Any, columns: GroupColumns, groups: Sequence[Hashable] | None
) -> Gathered:
    """Noisy labels under a known noise or an unknown one, or else validated rows to test on."""
    if unused := columns.given().keys() & {"readings", "chance", "strata", "survey_weight"}:
        raise InputError(
            f"the finite-sample guarantee does not support {' or '.join(sorted(unused))}: "
            f"{NEEDS_CV}"
        )
    method = method_named(noise, columns)
    if method is None:
        source = resolve(noise, columns.a_noisy)
        if is_known(source):
            if unused := columns.given().keys() - {"a_noisy"}:
                raise InputError(f"a stated noise has no use for {' or '.join(sorted(unused))}")
            return noisy_labels(columns.a_noisy, source, allow_empty=True)
        if columns.group_proba is not None:
            raise InputError("an estimator of the noise has no use for group_proba")
        if source.needs_labelled_subset and columns.a_true is None:
            raise InputError("this estimator needs a_true: true groups, NaN outside the subset")
        return unknown_noise(columns, source.groups)
    if method not in TRUTH_METHODS:
        raise InputError(
            f"the finite-sample guarantee does not support the method {method}: {NEEDS_CV}"
        )
    truth = gather(columns, method=Validated.method, groups=groups)
    two_labels = columns.a_noisy is not None and len(truth.evidence.groups) == 2
    return unknown_noise(columns, groups) if two_labels and noise != Validated.method else truth


class Certified:
    """Fixes a path of classifiers from 30% of the rows, and tests it on the rest."""

    def __init__(
        self,
        learner: Any,
        measure: Measure,
        rows: TrainingRows,
        risk: float,
        rng: np.random.Generator,
    ) -> None:
        if measure.contrast != DIFFERENCE:
            raise InputError(
                f"the finite-sample guarantee does not support a {measure.contrast.name}: "
                f"{NEEDS_CV}"
            )
        order = rng.permutation(len(rows.y))
        train, rest = map(rows.take, np.split(order, [max(1, round(TRAINING_SHARE * len(order)))]))
        rest, evidence, constant = rest.with_group(), rows.evidence, train.constant(measure)
        tested, groups = np.ones(len(rest.y), bool), rest.evidence.face_value()
        growth, k = (1 - TRAINING_SHARE) / TRAINING_SHARE, len(evidence.groups)
        planned = train.with_group()
        if isinstance(rest.evidence, Validated) and isinstance(planned.evidence, Validated):
            # The validated rows alone are tested, with no noise between their groups.
            tested, groups = rest.evidence.validated, rest.evidence.true
            clean, known = MatrixNoise(np.eye(k)), planned.evidence.validated
            labels = NoisyLabels(evidence.groups, None, planned.evidence.true[known], clean)
            planned = replace(planned.take(np.flatnonzero(known)), evidence=labels)
            counts = cell_totals(None, groups[tested], rest.y[tested], k)
            self.bound, self.expected = (
                _noiseless(measure, c, risk) for c in (counts, labels.counts(planned.y))
            )
        elif isinstance(evidence, UnknownNoise):
            train = self._bound_noise(measure, rows.with_group(), train, risk, draw_seed(rng))
        else:
            self.bound, self.expected = (
                _known(measure, part, risk) for part in (rows.with_group(), planned)
            )
        X, y = take_rows(rest.X, tested), rest.y[tested]
        self.split = Split(planned, X, y, groups[tested], rng.random(len(y)), constant, growth)
        if SignedPath.serves(learner, measure, k) and isinstance(train.evidence, NoisyLabels):
            # Its positions are noisy gaps, as are those that the test counts.
            train = replace(train, evidence=replace(train.evidence, noise=MCNoise(0, 0)))
        trainable = len(planned.y) > 1 and len(y) > 0 and train.can_train(measure)
        self.paths = Paths(learner, measure, train) if trainable else None

    def _bound_noise(
        self, measure: Measure, rows: TrainingRows, train: TrainingRows, risk: float, seed: int
    ) -> TrainingRows:
        """Set up the test, and return the training rows under the noise to plan for."""
        spent, found = risk * ESTIMATION_SHARE, []
        # The path must not depend on the validation rows, so it has a bound of its own.
        for part in (rows, train.with_group()):
            labels = check_instance("the evidence", part.evidence, UnknownNoise)
            found.append(labels.least_scales(part.X, part.y, measure, spent, seed))
        check_instance("the evidence", rows.evidence, UnknownNoise).check_model(
            rows.X, rows.y, measure, seed
        )
        own = found[1].clip(LEAST_PLANNED_SCALE)
        self.bound = HeldOutBound.from_scales(measure, found[0], risk - spent)
        self.expected = HeldOutBound.from_scales(measure, own, risk - spent)
        noises = {
            label: MCNoise(r, r) for label, r in zip(measure.labels, (1 - own) / 2, strict=True)
        }
        noise = noises.get(None) or WithinLabelNoise(noises.get(1), noises.get(0))
        return replace(train, evidence=replace(labels, noise=noise))

    def choose(self, tau: Floats) -> tuple[Blend, float]:
        """The classifier, and the test's bound on its gap."""
        if self.paths is None:
            return Blend(self.split.constant), 0.0
        path = self.paths.at(tau)
        if isinstance(path, SignedPath):
            return along_signed_gap(path, self.split, self.bound, float(tau[0]))
        return along_tolerances(path, self.split, self.bound, self.expected, tau)


def _known(measure: Measure, rows: TrainingRows, risk: float) -> HeldOutBound:
    labels = check_instance("the evidence", rows.evidence, NoisyLabels)
    return HeldOutBound.from_noise(measure, labels.noise, labels.counts(rows.y), risk)


def _noiseless(measure: Measure, counts: Floats, risk: float) -> HeldOutBound:
    if len(counts) == 2:
        return HeldOutBound.from_scales(measure, np.ones(len(measure.rates)), risk)
    return HeldOutBound.from_noise(measure, MatrixNoise(np.eye(len(counts))), counts, risk)
