"""An audit's gap by each method, over a range of noise, and the tests of what they assume."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from fairnoise import estimators
from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import FairnoiseWarning, InputError
from fairnoise.estimators import AssumptionTest, GapEstimate, GapSensitivity, ProxyTests
from fairnoise.estimators.gaps.estimate import gap_from
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.estimators.gaps.proxy_tests import check_proxy
from fairnoise.estimators.gaps.sensitivity import nearly_pure, sensitivity_of
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.groups import UNLABELLED
from fairnoise.simulator.measures.calibration import occupied
from fairnoise.simulator.measures.measure import Measure

from .rates import RateTest, check_stated_rates
from .sources import Source

MAX_TESTED_ROWS = 20_000
SWEEP_REACH = 1 / 3  # of the way from the stated noise to pure noise


@dataclass(frozen=True, eq=False)
class Analysis:
    """The evidence beside the outcomes. Each method's gap is worked out when first asked for."""

    source: Source
    measure: Measure
    y_pred: Floats
    y: Ints
    has_labels: bool
    confidence: float
    _gaps: dict[str, GapEstimate] = field(default_factory=dict)

    def gap(self, method: str) -> GapEstimate:
        if method not in self._gaps:
            evidence, used = self.source.methods[method]()
            y_pred, y = (self.y_pred, self.y) if used.all() else (self.y_pred[used], self.y[used])
            measure = occupied(self.measure, y_pred, y)
            self._gaps[method] = gap_from(evidence, measure, y_pred, y, self.confidence)
        return self._gaps[method]

    def gaps(self) -> dict[str, GapEstimate]:
        """The gap by each method that these data allow."""
        found = {}
        for method in self.source.methods:
            try:
                found[method] = self.gap(method)
            except InputError:
                if method != "mutual_contamination":
                    raise
        return found

    def over(self, least: KnownNoise, most: KnownNoise, tau: float | None) -> GapSensitivity:
        """The gap under each noise from `least` to `most`, each taken as exact."""
        stated = next(iter(self.source.methods.values()))().evidence
        exact = NoisyLabels(stated.groups, stated.survey, stated.face_value(), least)
        measure = occupied(self.measure, self.y_pred, self.y)
        return sensitivity_of(exact, most, measure, self.y_pred, self.y, self.confidence, tau)

    def sweep(self) -> GapSensitivity | None:
        """From no noise to somewhat more than is stated; None where no one noise is stated."""
        if not self.source.noises or None not in (noise := self.source.noises[-1]).strata():
            return None
        most = noise.errors + SWEEP_REACH * (nearly_pure(noise.errors) - noise.errors)
        with warnings.catch_warnings(action="ignore", category=FairnoiseWarning):
            return self.over(noise.with_errors(0 * most), noise.with_errors(most), None)

    def rate_test(self) -> RateTest | None:
        """Whether the validated rows fit the stated noise."""
        true, make = self.source.true, self.source.methods.get("known_noise")
        if true is None or make is None:
            return None
        least, _, most = self.source.noises
        known, y = true != UNLABELLED, self.y.astype(float) if self.has_labels else None
        return check_stated_rates(least, most, make().evidence.face_value(), known, true[known], y)

    def assumption_test(self, method: str) -> AssumptionTest | None:
        """Whether the validated rows' flips depend on the prediction or the label."""
        if self.source.true is None or method == "two_phase":
            return None
        evidence, used = self.source.methods[method]()
        true = self.source.true[used]
        known = np.flatnonzero(true != UNLABELLED)
        rows = known[np.random.default_rng(0).permutation(len(known))[:MAX_TESTED_ROWS]]
        return estimators.mc_assumption_test(
            self.y_pred[used][rows, None],
            evidence.face_value()[rows],
            true[rows],
            y=self.y[used][rows] if self.has_labels else None,
            random_state=0,
        )

    def proxy_tests(self) -> ProxyTests | None:
        """What the validated rows that have probabilities say about those."""
        if (truth := self.source.truth) is None:
            return None
        rows = np.flatnonzero(truth.validated & self.source.methods["weighted"]().used)
        y_pred, y = self.y_pred[rows], self.y[rows]
        if not any(rate.terms(y_pred, y)[1].any() for rate in self.measure.rates):
            return None
        return check_proxy(truth.take(rows), self.measure, y_pred, y)
