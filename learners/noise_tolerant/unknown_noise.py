"""Two observed groups whose noise is not known: lower bounds on its scale, for the guarantee."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError, warn
from fairnoise._core.features import Features, encoded, take_rows
from fairnoise._core.stats.difference import difference_upper_limit
from fairnoise.estimators import mc_assumption_test, scale_lower_bound
from fairnoise.estimators.gaps.evidence.noisy_labels import NoisyLabels
from fairnoise.estimators.gaps.evidence.registry import Gathered, GroupColumns
from fairnoise.simulator import MCNoise
from fairnoise.simulator.groups import UNLABELLED, as_column, code_subset, encode_groups, is_present
from fairnoise.simulator.measures.measure import Measure

MODEL_LEVEL = 0.01
MAX_TESTED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class UnknownNoise(NoisyLabels):
    """`noise` is none at all. `true` has the validated rows' groups, if there are any."""

    true: Ints | None

    method = "bounded_noise"
    row_fields = ("codes", "true")

    def least_scales(
        self, X: Features, y: Ints, measure: Measure, risk: float, seed: int
    ) -> Floats:
        """Each event's scale from below, without irreducibility; all hold but for `risk`."""
        events, each = measure.rows(y), risk / len(measure.rates)
        if self.true is not None:
            return np.array([self._from_validated(self.true, event, each) for event in events])
        X = encoded(X)
        return np.array(
            [
                scale_lower_bound(
                    take_rows(X, event),
                    self.codes[event],
                    confidence=1 - each,
                    y=y if event.all() else None,
                    random_state=seed,
                )
                if event.any()
                else 0.0
                for event in events
            ]
        )

    def _from_validated(self, true: Ints, event: NDArray[np.bool_], risk: float) -> float:
        """The scale is P(A=1 | Ã=1) − P(A=1 | Ã=0), a difference of two binomial rates."""
        rows = event & (true != UNLABELLED)
        sizes, ones = (np.bincount(self.codes[r], minlength=2) for r in (rows, rows & (true == 1)))
        return max(0.0, -difference_upper_limit(ones[::-1], sizes[::-1], risk))

    def check_model(self, X: Features, y: Ints, measure: Measure, seed: int) -> None:
        """Warn if the validated rows reject the mutual contamination that the bound assumes."""
        if self.true is None:
            return
        rows = np.flatnonzero(self.true != UNLABELLED)[:MAX_TESTED_ROWS]
        if len(rows) < 10 or np.ptp(self.codes[rows]) == 0:
            return
        test = mc_assumption_test(
            encoded(take_rows(X, rows)),
            self.codes[rows],
            self.true[rows],
            y=y[rows],
            permutations=399,
            random_state=seed,
        )
        # Flips that lean on the label leave each label's own gap in proportion.
        pvalue = test.pvalue if measure.labels == (None,) else test.feature_pvalue
        if pvalue is not None and pvalue <= MODEL_LEVEL:
            warn(
                f"the validated rows reject mutual contamination (p = {pvalue:.2g}), on which this "
                'guarantee rests. With noise="two_phase" it rests on the validated rows alone'
            )


def unknown_noise(columns: GroupColumns, groups: Sequence[Hashable] | None) -> Gathered:
    observed = as_column("sensitive_features", columns.a_noisy)
    used = is_present("sensitive_features", observed)
    codes, labels = encode_groups(observed[used], groups)
    if len(labels) > 2:
        raise InputError(
            f"for {len(labels)} groups, a guarantee needs the noise as a known MatrixNoise, or "
            "validated rows"
        )
    true = None if columns.a_true is None else code_subset(columns.a_true, labels)[used]
    return Gathered(UnknownNoise(labels, None, codes, MCNoise(0, 0), true), used)
