"""The post-processing that Awasthi, Kleindessner and Morgenstern (2020) analyse."""

from .post_processing import NoisyPostProcessor


class AwasthiClassifier(NoisyPostProcessor):
    """Exact equalized odds between the observed groups, applied to the true group.

    Only the training groups are noisy: `predict` takes each row's true group as
    `sensitive_features`, and a study gives it that. It uses no noise rates. The parameters are
    those of NoisyPostProcessor, whose defaults are the authors'.
    """

    reads_true_group = True
