"""The noise-tolerant classifier of Lamy, Zhong, Menon and Verma (2019)."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fairnoise._core.checks import Floats, Ints, Seed, as_vector, check_instance, check_rate
from fairnoise._core.errors import FairnoiseWarning, InputError, warn
from fairnoise._core.features import Features
from fairnoise._core.fitting import all_or_nothing
from fairnoise._core.seeds import draw_seed, seeded
from fairnoise.estimators.gaps.evidence.columns import read_survey_weights
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.estimators.gaps.evidence.registry import GroupColumns, gather
from fairnoise.learners.base import (
    FIT_STREAM,
    NO_ROWS,
    ConstantClassifierWarning,
    PathClassifier,
    check_learner,
    read_frequency,
    stream,
    without_rows,
)
from fairnoise.learners.blend import Blend
from fairnoise.learners.fair.classifier import FairClassifier
from fairnoise.learners.optimism import TrainingGapWarning
from fairnoise.learners.solvers.problem import Tolerance, tolerances
from fairnoise.simulator import LinearMixture
from fairnoise.simulator.groups import intersections
from fairnoise.simulator.measures.contrasts import DIFFERENCE
from fairnoise.simulator.measures.gaps import why_empty
from fairnoise.simulator.measures.registry import get_constraint
from fairnoise.simulator.noise.known import is_known

from . import noise_source
from .calibration import Calibrated, cross_fitting_folds
from .guarantee import Certified, evidence_to_certify
from .rescaling import Rescaled
from .rows import TrainingRows
from .unknown_noise import UnknownNoise

DROWNED_ERROR = 0.03  # a corrected mean this precise is never called drowned, however small τ


class DrownedGroupWarning(FairnoiseWarning):
    """A group is so small, given the noise, that the standard error of its rate exceeds τ."""


@contextmanager
def _fitting_paths() -> Iterator[None]:
    """A path's own fits may be constant or too hopeful: other rows will judge them."""
    with warnings.catch_warnings(action="ignore", category=ConstantClassifierWarning):
        warnings.simplefilter("ignore", TrainingGapWarning)
        yield


class NoiseTolerantClassifier(PathClassifier):
    """Train on noisy groups a classifier that is fair between the true groups.

    For two noisy groups this is the paper's Algorithm 1: it runs a fair learner on the observed
    groups with the tolerance τ multiplied by the scale 1 − α − β. It also takes more groups, and
    the other kinds of evidence that `estimate_gap` does. By default τ is met on the training rows;
    use `cv` or `confidence` to meet it on new data.

    Parameters
    ----------
    learner : fair learner, optional
        By default a `FairClassifier`. Its own `tau` and `constraint` are replaced.
    noise : KnownNoise, path, estimator or str, default "auto"
        The noise in `sensitive_features`, its .noise.json file, or an estimator of it or that
        estimator's name. "auto" estimates it, unless `fit` is given true groups or readings. For
        other evidence, give "validated" or a `method` of `estimate_gap`, such as "linear".
    constraint : str, default "demographic_parity"
        The fairness criterion: "demographic_parity", "equal_opportunity", "false_positive_rate",
        "equalized_odds" or "error_rate".
    tau : float or dict, default 0.05
        The tolerance τ on the gap between the true groups. For equalized odds it may differ by
        label, as in `{"y=1": 0.05, "y=0": 0.1}`.
    confidence : float, optional
        Keep the true population gap within τ with this probability. Without `cv` that holds at any
        sample size: 70% of the rows are held out to test it, and unknown noise is bounded from the
        validated rows, or else by `scale_lower_bound`. With `cv` it is approximate.
    cv : int or scikit-learn splitter, optional
        Measure the gap on held-out folds, so as to meet τ on new data. Every row is used both to
        train and to measure, and the result mixes the folds' classifiers.
    base_rate : float, optional
        P(A=1), if known. Under an `MCNoise`, the rows are then weighted so that the error minimised
        is that on the clean population.
    contrast : {"difference", "ratio"}, default "difference"
        With "ratio", `tau` is the smallest ratio allowed between two groups' rates, such as 0.8.
    groups : sequence, optional
        The groups' labels from group 0 up, for evidence other than a noise model or an estimator.
    random_state : int or numpy.random.Generator, optional
        Seeds `predict`, the split of the rows, and a learner or estimator that has no seed.

    Attributes
    ----------
    noise_ : KnownNoise or None
        The noise that was used; None for other evidence.
    scales_ : dict or None
        For two noisy groups, the scale within each set of rows that the criterion compares.
    method_ : str
        The kind of evidence that was used.
    groups_ : tuple
        The groups' labels, from group 0 up.
    learner_ : fair learner or None
        The fitted learner. None if the classifier mixes several fits, or none could be made.
    tau_ : float, dict or None
        The tolerance that `learner_` was given.
    gap_bound_ : float or None
        With `confidence`, the bound on this classifier's gap in the held-out test. The guarantee is
        for τ, and not for this number.
    constant_weight_ : float
        The probability with which the classifier ignores the features.
    is_constant_ : bool
        Whether it always does.

    References
    ----------
    Lamy, Zhong, Menon and Verma (2019), "Noise-tolerant fair classification", NeurIPS.

    Examples
    --------
    >>> from fairnoise.simulator import MCNoise, get_population
    >>> from fairnoise.learners import NoiseTolerantClassifier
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
        cv: Any = None,
        base_rate: float | None = None,
        contrast: str = "difference",
        groups: Sequence[Hashable] | None = None,
        random_state: Seed = None,
    ) -> None:
        self.learner = learner
        self.noise = noise
        self.constraint = constraint
        self.tau = tau
        self.confidence = confidence
        self.cv = cv
        self.base_rate = base_rate
        self.contrast = contrast
        self.groups = groups
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        group_proba: Any = None,
        readings: Any = None,
        a_true: Any = None,
        chance: Any = None,
        strata: Any = None,
        survey_weight: Any = None,
        sample_weight: Any = None,
        frequency: Any = None,
        path: Any = None,
    ) -> Self:
        """Fit on what is known of the groups. A row with no group still counts in the error.

        Parameters
        ----------
        X : array_like of shape (rows, columns)
            The features.
        y : array_like of shape (rows,)
            The labels, 0 and 1.
        sensitive_features : array_like of shape (rows,), optional
            The observed groups. Several columns stand for their intersections.
        group_proba : array_like of shape (rows,) or (rows, groups), optional
            In place of observed groups: a proxy's probability of group 1, or of each group.
        readings : array_like of shape (rows, 3 or more), optional
            In place of observed groups: several noisy readings of the group.
        a_true : array_like of shape (rows,), optional
            The true group of the validated rows, and NaN or None elsewhere.
        chance, strata : array_like of shape (rows,), optional
            Each row's probability of being validated, or its stratum. By default all are equal.
        survey_weight : array_like of shape (rows,), optional
            The number of people that each row stands for, in the error and in the gap.
        sample_weight : array_like of shape (rows,), optional
            A weight on each row's error. It does not affect the gap.
        frequency : array_like of shape (rows,), optional
            How often each row occurs, as for `FairClassifier`. It needs known noise and a group in
            every row, and cannot be combined with other evidence, weights, `confidence` or `cv`.
        path : fitted fair learner, optional
            A learner with `at`, already fitted to these rows and their two observed groups, to use
            in place of a new fit.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._measure = measure = get_constraint(self.constraint, self.contrast)
        measure.contrast.linear(tolerances(self.tau, measure))
        rng = stream(self.random_state, FIT_STREAM)
        seed = draw_seed(rng)
        learner = FairClassifier() if self.learner is None else check_learner(self.learner)
        learner = seeded(learner, seed)
        columns = GroupColumns(
            group_proba=group_proba,
            readings=readings,
            a_true=a_true,
            chance=chance,
            strata=strata,
            survey_weight=survey_weight,
        )
        by_row = columns.given() | {"sample_weight": sample_weight, "frequency": frequency}
        if sensitive_features is not None or not columns.given().keys() - {"survey_weight"}:
            by_row["sensitive_features"] = sensitive_features
        X, labels = self._begin(X, y, **by_row)
        if frequency is not None:
            others = {name: getattr(self, name) for name in ("confidence", "cv", "base_rate")}
            others |= columns.given() | {"sample_weight": sample_weight}
            frequency = read_frequency(frequency, learner, **others)
        columns = replace(columns, a_noisy=intersections(sensitive_features))
        rows = self._rows(X, labels, columns, sample_weight, frequency, seed)
        self._describe(rows)
        self._constant, self._can_settle = Blend(rows.constant(measure)), True
        self._strategy = self._choose_strategy(learner, rows, rng)
        if path is not None:
            if self.confidence is not None or self.cv is not None or rows.weights is not None:
                raise InputError("path cannot be combined with confidence, cv or weights")
            if isinstance(self._strategy, Rescaled):
                self._strategy.adopt(path)
            elif self._strategy is not None:
                raise InputError("path is for two noisy groups")
        return self._settle()

    def _rows(
        self,
        X: Features,
        y: Ints,
        columns: GroupColumns,
        sample_weight: Any,
        frequency: Floats | None,
        seed: int,
    ) -> TrainingRows:
        source, method = None, noise_source.method_named(self.noise, columns)
        if method is None:
            if self.groups is not None:
                raise InputError(
                    "with a noise model or an estimator, give `groups` to that, and not to the "
                    "classifier"
                )
            if columns.a_noisy is None:
                raise InputError(
                    "this noise needs sensitive_features, the observed group of each row"
                )
            source = noise_source.resolve(self.noise, columns.a_noisy)
        if frequency is not None and not is_known(source):
            raise InputError("frequency needs known noise: to estimate it, repeat the rows instead")
        if self.confidence is not None and self.cv is None:
            evidence, grouped = evidence_to_certify(self.noise, columns, self.groups)
        elif method is None:
            evidence, grouped = noise_source.labels_with_noise(
                source, X, y, columns, self._measure, seed
            )
        else:
            evidence, grouped = gather(
                columns, method=method, groups=self.groups, random_state=seed
            )
        if frequency is not None:
            if not grouped.all():
                raise InputError("frequency needs a group in every row: repeat the rows instead")
            evidence = replace(
                check_instance("the evidence", evidence, NoisyLabels), frequency=frequency
            )
        if not grouped.all():
            warn(
                f"{(~grouped).sum():,} rows have no group (NaN), and count in the error but not "
                "in the gap"
            )
        if isinstance(evidence, NoisyLabels):
            evidence.check_plausible(self._measure, y[grouped])
        weights = None if sample_weight is None else as_vector("sample_weight", sample_weight)
        if weights is not None and weights.sum() <= 0:
            raise InputError("sample_weight may be signed, but the weights' sum must exceed zero")
        if columns.survey_weight is not None:
            weights = read_survey_weights(columns.survey_weight) * (
                1 if weights is None else weights
            )
        rows = TrainingRows(X, y, evidence, grouped, weights)
        return rows if self.base_rate is None else _with_base_rate(rows, self.base_rate, source)

    def _describe(self, rows: TrainingRows) -> None:
        evidence, measure = rows.evidence, self._measure
        self.groups_, self.method_ = evidence.groups, evidence.method
        self.noise_ = (
            None if isinstance(evidence, UnknownNoise) else getattr(evidence, "noise", None)
        )
        self._parts, self._lost = rows.unmixings(measure), rows.lost_groups(measure)
        self.scales_ = None
        if self._parts and len(self.groups_) == 2:
            scales = [part.scale() if part.usable else np.nan for part in self._parts]
            self.scales_ = dict(zip(measure.events, scales, strict=True))

    def _choose_strategy(
        self, learner: Any, rows: TrainingRows, rng: np.random.Generator
    ) -> Rescaled | Calibrated | Certified | None:
        """None stands for a constant, where the noise leaves nothing of a group."""
        measure, evidence = self._measure, rows.evidence
        risk, y = None, rows.y[rows.grouped]
        if self.confidence is not None:
            risk = 1 - check_rate("confidence", self.confidence, strict=True)
        if risk is not None or not isinstance(evidence, NoisyLabels):
            for caution in evidence.cautions(measure, np.zeros(len(y)), y):
                warn(caution)
        if risk is not None and self.cv is None:
            with _fitting_paths():
                return Certified(learner, measure, rows, risk, rng)
        if isinstance(evidence, NoisyLabels) and (
            reason := why_empty(evidence.counts(y), measure, self.groups_)
        ):
            raise InputError(reason)
        if self._lost:
            return None
        if self.cv is not None:
            rows.problem(measure)  # It names the group and the label that have no rows, if any.
            with _fitting_paths():
                return Calibrated(
                    learner, measure, rows, cross_fitting_folds(self.cv, rows, rng), risk
                )
        rescaled = Rescaled(learner, measure, rows)
        if rescaled.holds_gap:
            return rescaled
        if self._parts and len(self.groups_) > 2:
            raise InputError(
                f"no single factor corrects for {len(self.groups_)} groups, and "
                f"{type(learner).__name__} takes no group weights: use FairClassifier or "
                "PluginClassifier, or set cv"
            )
        everyone = np.arange(len(rows.y))
        with warnings.catch_warnings(action="ignore", category=ConstantClassifierWarning):
            return Calibrated(learner, measure, rows, [(everyone, everyone)], None)

    def without_rows(self) -> Self:
        other = super().without_rows()
        other.learner_ = without_rows(self.learner_)
        other._blend = replace(self._blend, models=[*map(without_rows, self._blend.models)])
        other._strategy, other._can_settle = None, False
        return other

    def _settle(self) -> Self:
        if not self._can_settle:
            raise InputError(NO_ROWS)
        tau, strategy = tolerances(self.tau, self._measure), self._strategy
        self.learner_ = self.tau_ = self.gap_bound_ = None
        self._blend = self._constant
        if strategy is None:
            self._warn_constant(f"correcting for the noise leaves no rows in {self._lost}")
        elif isinstance(strategy, Rescaled):
            self.tau_, self.learner_ = strategy.tolerance(tau), strategy(tau)
            self._blend = Blend(0.0, [self.learner_], [1.0])
            if self._measure.contrast == DIFFERENCE:
                self._warn_if_drowned(tau)
        else:
            with _fitting_paths():
                self._blend, bound = strategy.choose(tau)
            self.gap_bound_ = None if self.confidence is None else bound
            if self._blend.constant_weight > 1 - 1e-9:
                self._warn_constant(f"no other classifier can be shown to be within tau={self.tau}")
        self.constant_weight_ = self._blend.constant_weight
        self.is_constant_ = self.constant_weight_ > 1 - 1e-9
        return self

    def _warn_if_drowned(self, tau: Floats) -> None:
        """Warn where the noise, more than the group's size, puts a mean's error above τ."""
        for part, limit in zip(self._parts, tau, strict=False):
            error = 0.5 * np.sqrt(part.weights**2 @ (1 / part.rows))
            clean = 0.5 / np.sqrt(part.clean_shares * part.totals)
            lost = np.flatnonzero((error > max(limit, DROWNED_ERROR)) & (error > 1.5 * clean))
            if len(lost):
                warn(
                    f"the groups {[self.groups_[a] for a in lost]} are too small for this much "
                    "noise: their corrected means have standard errors of up to "
                    f"{error[lost].max():.2g}, so tau={limit:g} is unlikely to hold on new data. "
                    "Use more rows or less noise, merge rare groups, or set confidence",
                    DrownedGroupWarning,
                )
                return

    def _rate(self, X: Any) -> Floats:
        return self._blend(X)

    def linear_mixture(self) -> LinearMixture | None:
        """The fitted classifier as a mixture of linear rules, if its learner is one."""
        self._check_fitted()
        return self._blend.as_linear(self.n_features_in_) if self._row_shape else None


def _with_base_rate(rows: TrainingRows, base_rate: float, source: Any) -> TrainingRows:
    """The rows with their error weighed back to the clean law."""
    evidence = rows.evidence
    if (
        source is None
        or not isinstance(evidence, NoisyLabels)
        or isinstance(evidence, UnknownNoise)
    ):
        raise InputError("base_rate needs the overall α and β, as an MCNoise or its estimate")
    if set(evidence.groups) != {0, 1} and source.groups is None:
        raise InputError(
            f"base_rate is the share of group 1, and the groups are {list(evidence.groups)}: say "
            "which is which with groups=(group 0, group 1) on the noise or its estimator"
        )
    by_group = evidence.noise.clean_error_weights(base_rate) / np.maximum(evidence.sizes, 1)
    weights = np.zeros(len(rows.y))
    weights[rows.grouped] = by_group[evidence.codes]
    return replace(rows, weights=weights if rows.weights is None else weights * rows.weights)
