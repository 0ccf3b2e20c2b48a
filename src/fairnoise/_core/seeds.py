"""Handing randomness to scikit-learn's models, which take a number and no generator."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor

from .errors import InputError


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every unset `random_state` is `seed`."""
    model = clone(estimator)
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def check_classifier(name: str, model: Any) -> Any:
    """An unfitted or fitted scikit-learn classifier, and not its class or a regressor."""
    usable = all(hasattr(model, method) for method in ("fit", "predict", "get_params"))
    tagged = usable and not isinstance(model, type) and hasattr(model, "__sklearn_tags__")
    if not usable or isinstance(model, type) or (tagged and is_regressor(model)):
        raise InputError(
            f"{name} must be a scikit-learn classifier, such as LogisticRegression(); "
            f"got {model!r:.80}"
        )
    return model
