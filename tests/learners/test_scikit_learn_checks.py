"""scikit-learn's own checks. They know no groups, so each learner here makes up its own."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from fairnoise import learners
from fairnoise.simulator import MCNoise

pytestmark = pytest.mark.filterwarnings("ignore::fairnoise.FairnoiseWarning")


class WithGroups:
    def fit(self, X, y, sample_weight=None):
        labels = None if y is None else np.asarray(y)
        if y is not None and set(labels.ravel().tolist()) == {1, 2}:
            labels = labels - 1  # many checks call their two classes 1 and 2
        if sparse.issparse(X) and y is not None:
            labels = labels % 2  # before 1.7, the sparse checks ignore the tag for two classes
        groups = np.arange(np.size(labels)) % 2
        return super().fit(X, labels, sensitive_features=groups, sample_weight=sample_weight)


class Fair(WithGroups, learners.FairClassifier):
    pass


class Plugin(WithGroups, learners.PluginClassifier):
    pass


class Reduction(WithGroups, learners.NoiseTolerantClassifier):
    pass


ERROR_ONLY = "sample_weight weighs the error alone, where a repeated row would also move the gap"
EXEMPT = {
    "check_classifiers_classes": "labels are 0 and 1, since a gap depends on which is positive",
    "check_classifier_not_supporting_multiclass": "it is refused, naming the row and its label",
    "check_dtype_object": "a cell that is no number raises InputError, a ValueError, not TypeError",
    "check_supervised_y_2d": "a single column is taken as y without a warning",
    "check_sample_weight_equivalence_on_dense_data": ERROR_ONLY,
    "check_sample_weight_equivalence_on_sparse_data": ERROR_ONLY,
}


@parametrize_with_checks(
    [Fair(tau=1.0), Plugin(tau=1.0), Reduction(noise=MCNoise(0.1, 0.1), tau=2.0)],
    expected_failed_checks=lambda _: EXEMPT,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
