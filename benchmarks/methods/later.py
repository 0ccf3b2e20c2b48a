"""The later papers' methods that set their own tolerances."""

from sklearn.base import BaseEstimator

from fairnoise.learners.published.awasthi import AwasthiClassifier
from fairnoise.learners.published.celis import CelisClassifier
from fairnoise.learners.published.mozannar import MozannarClassifier

from .training import Training


def awasthi(training: Training) -> BaseEstimator:
    return training.noisy_at(0.0, AwasthiClassifier())


def celis(training: Training) -> BaseEstimator:
    options = {axis: training.row[axis] for axis in training.reads}
    return training.noisy(CelisClassifier(noise=training.noise, **options))


def mozannar(training: Training) -> BaseEstimator:
    model = MozannarClassifier(noise=training.noise)
    return training.noisy_at(model.get_params()["tau"], model)
