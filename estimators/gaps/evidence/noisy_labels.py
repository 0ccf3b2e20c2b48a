"""An observed group for each row, with noise of known rates."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.special import gammaincinv

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.stats.binomial import share_limits
from fairnoise.estimators.gaps.limits import GroupMeans
from fairnoise.simulator import KnownNoise
from fairnoise.simulator.measures.gaps import cell_totals
from fairnoise.simulator.measures.measure import GroupRate, Measure
from fairnoise.simulator.noise.known import check_known
from fairnoise.simulator.noise.unmixing import Unmixing

from .base import Evidence
from .membership import CellMembership, Membership
from .moments import Moments


def _one_at_a_time(centre: Floats, limits: Floats) -> Floats:
    """`centre` repeated, with each entry in turn at its limit: shaped (2, k, k)."""
    return np.where(np.eye(len(centre), dtype=bool), limits[:, None, :], centre)


def _moves(moments: Moments, part: Unmixing, tail: float) -> tuple[Floats, Floats]:
    """The estimates are each observed group's mean, and the shares m of the unmixing."""
    k, mean, shares = len(part.rows), moments.mean, part.shares
    if part.from_flips:
        # Only the ratios of the counts matter, so they may be taken as independent Poisson counts.
        bounds = gammaincinv([part.rows, part.rows + 1], [[tail], [1 - tail]]) / part.totals
    else:
        bounds = share_limits(part.rows, part.totals, tail)
    still = np.ones((2, k, 1))
    means = [_one_at_a_time(mean, moments.limits(tail)), still * mean, still[:, :1] * mean]
    masses = [still * shares, _one_at_a_time(shares, bounds), still[:, :1] * shares]
    q, m = np.concatenate(means, axis=1), np.concatenate(masses, axis=1)
    return (m * q) @ part.matrix.T / m, m @ part.matrix.T / m


@dataclass(frozen=True, eq=False)
class NoisyLabels(Evidence):
    """Coded observed groups, and the noise that they carry."""

    codes: Ints
    groups: tuple[Hashable, ...]
    noise: KnownNoise

    @classmethod
    def of(cls, a_noisy: Any, noise: KnownNoise, name: str = "a_noisy") -> Self:
        return cls(*check_known(noise).encode(a_noisy, name=name), noise)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=len(self.groups)).astype(float)

    def counts(self, y: Ints) -> Floats:
        """The number of rows in each observed group with each label."""
        return cell_totals(None, self.codes, y, len(self.groups))

    def moments(self, rate: GroupRate, y_pred: Floats, y: Ints) -> Moments:
        """The few sums from which the correction for any noise follows."""
        top, bottom = rate.terms(y_pred, y)
        squares = top**2 / np.where(bottom > 0, bottom, 1)
        k = len(self.groups)
        return Moments(
            *(np.bincount(self.codes, v, k).astype(float) for v in (bottom, top, squares))
        )

    def means(self, rate: GroupRate, y_pred: Floats, y: Ints) -> GroupMeans:
        return self.unmixed(rate, self.moments(rate, y_pred, y), self.noise)

    def unmixed(self, rate: GroupRate, moments: Moments, noise: KnownNoise) -> GroupMeans:
        """The true groups' means, had the labels this `noise`."""
        part, k = noise.unmixing(moments.count, self.sizes, rate.label), len(self.groups)
        if part.usable:
            scale = part.scale() if k == 2 else math.nan
            return GroupMeans(
                part.weights @ moments.mean, partial(_moves, moments, part), None, scale
            )
        if moments.count.min() == 0:
            group = self.groups[moments.count.argmin()]
            cause = "is empty" if rate.event == "all" else f"has nobody with {rate.event}"
            reason = f"in this sample, the gap is undefined: group {group!r} {cause}"
        else:
            reason = (
                f"after the correction, group {self.groups[part.clean_shares.argmin()]!r} has no "
                f"rows left (event: {rate.event}), so the gap has no estimate: the group is too "
                "rare for this noise and n, or the noise rates are too high"
            )
        return GroupMeans(np.full(k, np.nan), reason=reason)

    def membership(self, measure: Measure, y: Ints) -> Membership:
        counts, labels = self.counts(y), measure.labels
        parts = [self.noise.in_event(counts, y if y in labels else labels[0]) for y in (0, 1)]
        mixing = np.array([part.matrix * (part.totals.max() / part.totals) for part in parts])
        return CellMembership(self.codes, y, len(self.groups), mixing)
