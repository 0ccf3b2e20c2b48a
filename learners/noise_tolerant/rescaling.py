"""Algorithm 1: a fair learner, run on the observed groups at a rescaled tolerance."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.features import take_rows
from fairnoise.simulator.measures.measure import Measure
from fairnoise.simulator.noise.unmixing import Unmixing


@dataclass(frozen=True, eq=False)
class NoisyRows:
    """Rows with coded observed groups, and any weights on their error."""

    X: Any
    y: Ints
    a: Ints
    weights: Floats | None

    def take(self, index: Ints) -> "NoisyRows":
        weights = None if self.weights is None else self.weights[index]
        return NoisyRows(take_rows(self.X, index), self.y[index], self.a[index], weights)


def _takes_weights(learner: Any) -> bool:
    parameters = inspect.signature(learner.fit).parameters.values()
    return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)


class Rescaled:
    """Gives the learner's classifier for any clean τ, from one fit if the learner has `at`."""

    def __init__(
        self, learner: Any, constraint: Measure, rows: NoisyRows, parts: list[Unmixing]
    ) -> None:
        self.learner, self.constraint = learner, constraint
        self.rows: NoisyRows | None = rows
        self.fitted: Any = None
        self.options: dict[str, Any] = {}
        if rows.weights is not None:
            if not _takes_weights(learner):
                raise InputError(
                    f"{type(learner).__name__}.fit takes no sample_weight, which row weights and "
                    "base_rate need: use FairClassifier or PluginClassifier"
                )
            self.options["sample_weight"] = rows.weights
        self.full = getattr(learner, "takes_group_weights", False)
        k = len(parts[0].rows)
        if k == 2:
            self.scales = np.array([part.scale() for part in parts])
        elif self.full:
            # All flips have the same U in every event, and the corrected means need no scale.
            self.scales, self.options["group_weights"] = np.ones(len(parts)), parts[0].matrix
        else:
            raise InputError(
                f"no single factor corrects for {k} groups, and {type(learner).__name__} takes no "
                "group weights: use FairClassifier or PluginClassifier"
            )

    def adopt(self, path: Any) -> None:
        """Take a learner that is already fitted to the same rows, in place of a new fit."""
        if not hasattr(path, "at") or getattr(path, "constraint", None) != self.constraint.name:
            raise InputError(f"path must have at, and be fitted under {self.constraint.name}")
        self.fitted, self.rows = path, None
        self.full = getattr(path, "takes_group_weights", False)

    def tolerance(self, tau: Floats) -> Any:
        """What the learner is asked for: a τ per event if it takes that, else the least."""
        scaled = self.scales * tau
        if self.full and len(scaled) > 1:
            return dict(zip(self.constraint.events, scaled.tolist(), strict=True))
        return float(scaled.min())

    def __call__(self, tau: Floats) -> Any:
        if self.rows is None:
            return self.fitted.at(self.tolerance(tau))
        model = clone(self.learner).set_params(
            tau=self.tolerance(tau), constraint=self.constraint.name
        )
        rows = self.rows
        fitted = model.fit(rows.X, rows.y, sensitive_features=rows.a, **self.options)
        model = model if fitted is None else fitted
        if hasattr(model, "at"):
            self.fitted, self.rows, self.options = model, None, {}
        return model
