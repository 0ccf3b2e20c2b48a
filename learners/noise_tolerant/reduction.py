"""The noise-tolerant classifier of Lamy, Zhong, Menon and Verma (2019)."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fairnoise._core.checks import Floats, Seed, as_vector, check_rate
from fairnoise._core.errors import FairnoiseWarning, InputError, warn
from fairnoise._core.fitting import all_or_nothing
from fairnoise._core.seeds import draw_seed, seeded
from fairnoise.estimators.gaps.held_out import HeldOutBound
from fairnoise.learners.base import (
    FIT_STREAM,
    NO_ROWS,
    ConstantClassifierWarning,
    PathClassifier,
    check_learner,
    stream,
    without_rows,
)
from fairnoise.learners.blend import Blend, gapless_rate
from fairnoise.learners.fair.classifier import FairClassifier
from fairnoise.learners.solvers.problem import Tolerance, tolerances
from fairnoise.simulator import LinearMixture
from fairnoise.simulator.groups import encode_groups
from fairnoise.simulator.measures.gaps import cell_totals, why_empty
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.simulator.noise.known import is_known
from fairnoise.simulator.noise.unmixing import Unmixing

from . import noise_source
from .guarantee import certify
from .rescaling import NoisyRows, Rescaled

ESTIMATION_SHARE = 0.3  # of the guarantee's risk, spent on bounding an unknown scale
DROWNED_ERROR = 0.03  # a corrected mean this precise is never called drowned, however small τ


class DrownedGroupWarning(FairnoiseWarning):
    """The noise leaves too little of a group to hold its mean to τ."""


class NoiseTolerantClassifier(PathClassifier):
    """Algorithm 1: run a fair learner on the observed groups at the tolerance s·τ.

    Parameters
    ----------
    learner : any fair learner; FairClassifier by default. Its own τ and constraint are replaced.
    noise : a noise model or the path of its side file; or an estimator of one, or its name. For
        more than two groups, "auto" stands for MatrixEstimator.
    constraint, tau : as for FairClassifier, but about the true groups.
    confidence : keep the clean population gap within τ in this share of samples. Half of the rows
        are held out to test it, and unknown noise is bounded by `scale_lower_bound` in place of
        the estimator.
    base_rate : P(A=1), if known. Under MCNoise it weighs the error back to the clean law's.
    random_state : seeds `predict`, the split, and a learner or estimator that has no seed.

    Attributes
    ----------
    noise_, scales_ : the noise that was used, and for two groups each event's scale.
    learner_, tau_ : the fitted learner and the tolerance that it was given; None with
        `confidence`, or if no learner could be fitted.
    gap_bound_ : with `confidence`, the held-out test's value for this classifier. The guarantee
        is for τ, and not for this number.
    constant_weight_, is_constant_ : the chance of ignoring the features, and whether it is 1.

    Examples
    --------
    >>> from fairnoise.simulator import MCNoise, get_population
    >>> noise = MCNoise(0.1, 0.2)
    >>> data = get_population("gaussian").sample(2000, noise, rng=0)
    >>> model = NoiseTolerantClassifier(noise=noise, tau=0.1)
    >>> round(model.fit(data.X, data.y, sensitive_features=data.a_noisy).learner_.gap_, 6)
    0.07
    """

    def __init__(
        self,
        learner: Any = None,
        noise: Any = "auto",
        *,
        constraint: str = "demographic_parity",
        tau: Tolerance = 0.05,
        confidence: float | None = None,
        base_rate: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.learner = learner
        self.noise = noise
        self.constraint = constraint
        self.tau = tau
        self.confidence = confidence
        self.base_rate = base_rate
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        a_true: Any = None,
        sample_weight: Any = None,
        path: Any = None,
    ) -> Self:
        """Fit on the observed groups.

        `a_true` is for an estimator that uses a labelled subset. `sample_weight` weighs each
        row's error, and leaves the gap alone. `path` is a learner with `at` that is already fitted
        to these rows and two observed groups; it is used in place of a new fit.
        """
        self._constraint = constraint = get_constraint(self.constraint)
        tolerances(self.tau, constraint)
        rng = stream(self.random_state, FIT_STREAM)
        seed = draw_seed(rng)
        learner = FairClassifier() if self.learner is None else check_learner(self.learner)
        learner = seeded(learner, seed)
        X, labels = self._begin(
            X, y, sensitive_features=sensitive_features, a_true=a_true, sample_weight=sample_weight
        )
        source = noise_source.resolve(self.noise, sensitive_features)
        self.noise_ = source if is_known(source) else None
        if a_true is not None and (self.noise_ is not None or self.confidence is not None):
            raise InputError("a_true is for an estimator of the noise, without confidence")
        if self.noise_ is None and self.confidence is None:
            self.noise_ = noise_source.estimate(
                source, X, labels, sensitive_features, a_true, constraint, seed
            )
        codes, self.groups_ = (encode_groups if self.noise_ is None else self.noise_.encode)(
            sensitive_features, allow_empty=self.confidence is not None
        )
        counts = cell_totals(None, codes, labels, len(self.groups_))
        if self.noise_ is not None:
            self.noise_.check_plausible(counts, constraint.labels)
        if self.base_rate is not None and set(self.groups_) != {0, 1} and source.groups is None:
            raise InputError(
                f"base_rate is the share of group 1, and the groups are {list(self.groups_)}: say "
                "which is which with groups=(group 0, group 1) on the noise or its estimator"
            )
        weights = None if sample_weight is None else as_vector("sample_weight", sample_weight)
        if weights is not None and weights.sum() <= 0:
            raise InputError("sample_weight may be signed, but the weights' sum must exceed zero")
        given = NoisyRows(X, labels, codes, weights)
        rows = self._reweighted(given)

        self._constant = Blend(gapless_rate(constraint, labels, rows.weights))
        self._test: tuple[NoisyRows, NoisyRows, HeldOutBound, HeldOutBound] | None = None
        if self.confidence is not None:
            rows, self._parts = self._hold_out(given, counts, rng, seed)
        else:
            if reason := why_empty(counts, constraint, self.groups_):
                raise InputError(reason)
            self._parts = _unmixings(self.noise_, counts, constraint)
        usable = all(part.usable for part in self._parts)
        self._learn = Rescaled(learner, constraint, rows, self._parts) if usable else None
        if path is not None:
            if self.confidence is not None or rows.weights is not None or len(self.groups_) > 2:
                raise InputError("path is for two groups, without confidence or weights")
            if self._learn is not None:
                self._learn.adopt(path)
        self.scales_, self._can_settle = None, True
        if len(self.groups_) == 2:
            scales = [part.scale() if part.usable else np.nan for part in self._parts]
            self.scales_ = dict(zip(constraint.events, scales, strict=True))
        return self._settle()

    def _reweighted(self, rows: NoisyRows) -> NoisyRows:
        """The rows with their error weighed back to the clean law, if `base_rate` is known."""
        if self.base_rate is None:
            return rows
        if self.noise_ is None:
            raise InputError("base_rate with confidence needs known α and β, as an MCNoise")
        sizes = np.maximum(np.bincount(rows.a, minlength=2), 1)
        weights = (self.noise_.clean_error_weights(self.base_rate) / sizes)[rows.a]
        return replace(rows, weights=weights if rows.weights is None else weights * rows.weights)

    def _hold_out(
        self, rows: NoisyRows, counts: Floats, rng: np.random.Generator, seed: int
    ) -> tuple[NoisyRows, list[Unmixing]]:
        """Split the rows, set up the test, and return what the learner may see."""
        constraint, k = self._constraint, len(counts)
        risk = 1 - check_rate("confidence", self.confidence, strict=True)
        train, held_out = map(rows.take, np.array_split(rng.permutation(len(rows.y)), 2))
        train = self._reweighted(train)
        train_counts = cell_totals(None, train.a, train.y, k)
        noise = self.noise_
        if noise is not None:
            bound = HeldOutBound.from_noise(constraint, noise, counts, risk)
            expected = HeldOutBound.from_noise(constraint, noise, train_counts, risk)
        elif k == 2:
            # The path must not depend on the held-out rows, so it has a bound of its own.
            scales, own = (
                noise_source.least_scales(part, constraint, risk * ESTIMATION_SHARE, seed)
                for part in (rows, train)
            )
            bound = HeldOutBound.from_scales(constraint, scales, risk * (1 - ESTIMATION_SHARE))
            expected = HeldOutBound.from_scales(constraint, own, risk * (1 - ESTIMATION_SHARE))
            noise = noise_source.with_scales(constraint, own)
        else:
            raise InputError(f"for {k} groups, a guarantee needs the noise as a known MatrixNoise")
        self._test = train, held_out, bound, expected
        return train, _unmixings(noise, train_counts, constraint)

    def without_rows(self) -> Self:
        other = super().without_rows()
        other.learner_ = without_rows(self.learner_)
        other._blend = replace(self._blend, models=[*map(without_rows, self._blend.models)])
        other._learn, other._test, other._can_settle = None, None, False
        return other

    def _settle(self) -> Self:
        if not self._can_settle:
            raise InputError(NO_ROWS)
        tau = tolerances(self.tau, self._constraint)
        self.learner_ = self.tau_ = None
        self.gap_bound_ = None if self._test is None else 0.0
        self._blend = self._constant
        if self._learn is None:
            lost = {self.groups_[p.clean_shares.argmin()] for p in self._parts if not p.usable}
            self._warn_constant(f"the noise drowns {sorted(lost, key=str)}, leaving no rows")
        elif self._test is None:
            self.tau_, self.learner_ = self._learn.tolerance(tau), self._learn(tau)
            self._blend = Blend(0.0, [self.learner_], [1.0])
            self._warn_if_drowned(tau)
        else:
            with warnings.catch_warnings(action="ignore", category=ConstantClassifierWarning):
                self._blend, self.gap_bound_ = certify(self._learn, tau, *self._test)
            if self._blend.constant_weight > 1 - 1e-9:
                self._warn_constant("the held-out rows support no other within tau")
        self.constant_weight_ = self._blend.constant_weight
        self.is_constant_ = self.constant_weight_ > 1 - 1e-9
        return self

    def _warn_if_drowned(self, tau: Floats) -> None:
        """Warn where the noise, more than the group's size, puts a mean's error above τ."""
        for part, limit in zip(self._parts, tau, strict=True):
            error = 0.5 * np.sqrt(part.weights**2 @ (1 / part.rows))
            clean = 0.5 / np.sqrt(part.clean_shares * part.totals)
            lost = np.flatnonzero((error > max(limit, DROWNED_ERROR)) & (error > 1.5 * clean))
            if len(lost):
                warn(
                    f"the noise drowns the groups {[self.groups_[a] for a in lost]}: their "
                    f"corrected means have standard errors of up to {error[lost].max():.2g}, so "
                    f"tau={limit:g} is unlikely to hold on new data. Use more rows or less noise, "
                    "merge rare groups, or set confidence",
                    DrownedGroupWarning,
                )
                return

    def _rate(self, X: Any) -> Floats:
        return self._blend(X)

    def linear_mixture(self) -> LinearMixture | None:
        """The fitted classifier as a mixture of linear rules, if its learner is one."""
        self._check_fitted()
        return self._blend.as_linear(self.n_features_in_) if self._row_shape else None


def _unmixings(noise: Any, counts: Floats, constraint: Measure) -> list[Unmixing]:
    return [noise.in_event(counts, label) for label in constraint.labels]
