"""Fitting any scikit-learn classifier with row weights, however deeply it is nested."""

import inspect
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.utils.validation import has_fit_parameter

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.features import Features
from fairnoise._core.seeds import check_classifier

WEIGHT = "sample_weight"


def _parts(estimator: Any) -> list[Any]:
    """The estimators inside one, at any depth."""
    values = estimator.get_params().values()
    return [part for part in values if isinstance(part, BaseEstimator)]


def weight_keyword(estimator: Any) -> str:
    """The keyword under which `fit` takes the weights without metadata routing."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_keyword(last)}"
    check_classifier("estimator", estimator)
    if has_fit_parameter(estimator, WEIGHT):
        return WEIGHT
    parameters = inspect.signature(estimator.fit).parameters.values()
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        raise InputError(
            f"{type(estimator).__name__}.fit takes no sample_weight, which the reduction needs; "
            "PluginClassifier works without weights"
        )
    # A search or a wrapper passes its keywords on to the classifier inside it.
    inner = estimator.get_params(deep=False).get("estimator")
    return WEIGHT if inner is None else weight_keyword(inner)


def _request_weights(estimator: Any) -> None:
    """Have every classifier ask for the weights. A transformer gets them only if it asked."""
    for part in [estimator, *_parts(estimator)]:
        routing = getattr(part, "_get_metadata_request", None)
        for method in ("fit", "score"):
            requests = getattr(routing(), method).requests if routing else {}
            if WEIGHT in requests and hasattr(part, f"set_{method}_request"):
                wanted = is_classifier(part) or requests[WEIGHT] is True
                getattr(part, f"set_{method}_request")(sample_weight=wanted)


def fit_weighted(estimator: Any, X: Features, y: Ints, weights: Floats) -> Any:
    """A clone of `estimator`, fitted with the weights.

    Routing carries them into a nested estimator, and to the scores of a search. One that cannot
    route them takes them by keyword.
    """
    keyword = weight_keyword(estimator)
    if _parts(estimator):
        with config_context(enable_metadata_routing=True):
            model = clone(estimator)
            _request_weights(model)
            try:
                model.fit(X, y, sample_weight=weights)
            except (UnsetMetadataPassedError, NotImplementedError, TypeError, ValueError):
                pass  # If routing is not the cause, the fit below raises the error again.
            else:
                return model
    with config_context(enable_metadata_routing=False):
        model = clone(estimator)
        model.fit(X, y, **{keyword: weights})
    return model
