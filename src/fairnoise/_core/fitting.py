"""A fit that either succeeds or changes nothing."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

Model = TypeVar("Model")
Arguments = ParamSpec("Arguments")


def all_or_nothing(
    fit: Callable[Concatenate[Model, Arguments], Model],
) -> Callable[Concatenate[Model, Arguments], Model]:
    """Decorate a `fit` method, so that a failure leaves the model as it was before the call."""

    @functools.wraps(fit)
    def guarded(model: Model, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Model:
        before = dict(vars(model))
        try:
            return fit(model, *args, **kwargs)
        except BaseException:
            vars(model).clear()
            vars(model).update(before)
            raise

    return guarded
