"""Reading the rates off a small subset whose true groups are known."""

from dataclasses import dataclass, replace

from fairnoise._core.checks import check_rate
from fairnoise._core.errors import InputError
from fairnoise.simulator.groups import UNLABELLED

from .base import TwoGroupEstimator
from .rates import NoiseEstimate, from_shares
from .rows import EstimatorRows


@dataclass(kw_only=True, eq=False, repr=False)
class LabelledSubset(TwoGroupEstimator):
    """The share of each observed group that truly belongs to the other.

    It needs no irreducibility. The subset may be chosen by observed group, but not by true group
    or by features. The scale is a difference of two shares, and gets Newcombe's (1998) interval.
    """

    confidence: float = 0.95

    needs_labelled_subset = True
    min_group_rows = 1

    def _estimate(self, rows: EstimatorRows) -> NoiseEstimate:
        # Imported here, since it would add a second to the loading of every estimator.
        from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

        risk = 1 - check_rate("confidence", self.confidence, strict=True)
        if rows.a_true is None:
            raise InputError("this estimator needs a_true: true groups, NaN outside the subset")
        zeros, ones = (rows.a_true[(rows.a_true != UNLABELLED) & (rows.a == g)] for g in (0, 1))
        if (len(zeros) == 0 and self.zero != "beta") or (len(ones) == 0 and self.zero != "alpha"):
            raise InputError(
                f"a_true must cover some rows of each observed group; it covers {len(zeros)} of "
                f"group 0 and {len(ones)} of group 1"
            )
        if self.zero is None:
            interval = confint_proportions_2indep(
                ones.sum(), len(ones), zeros.sum(), len(zeros), method="newcomb", alpha=risk
            )
        else:
            right = ones == 1 if self.zero == "beta" else zeros == 0
            interval = proportion_confint(right.sum(), len(right), risk, method="wilson")
        alpha = 1 - ones.mean() if len(ones) else 0.0
        beta = zeros.mean() if len(zeros) else 0.0
        low, high = (min(max(float(end), 0.0), 1.0) for end in interval)
        return replace(from_shares(alpha, beta, self.zero), interval=(low, high))
