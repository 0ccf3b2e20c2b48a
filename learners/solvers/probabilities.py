"""Models of each cell's probability given X, for the plug-in rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairnoise._core.checks import Floats, Ints
from fairnoise._core.errors import InputError
from fairnoise._core.features import as_numeric, take_rows
from fairnoise._core.seeds import check_classifier, seeded

from .rules import LinearScorer
from .wide_logistic import design_for

Model = Callable[[Any], Floats]  # from X to probabilities shaped (classes, rows)


@dataclass(frozen=True, eq=False)
class _Logistic:
    """One scorer for two classes; for more, one for each against the rest."""

    scorers: list[LinearScorer]

    def __call__(self, X: Floats) -> Floats:
        chances = 0.5 + 0.5 * np.tanh([scorer(X) / 2 for scorer in self.scorers])
        if len(chances) == 1:
            return np.concatenate([1 - chances, chances])
        shares: Floats = (chances + 1e-12) / (chances + 1e-12).sum(axis=0)
        return shares


@dataclass(frozen=True, eq=False)
class _Fitted:
    model: Any
    classes: int

    def __call__(self, X: Any) -> Floats:
        chances = np.zeros((self.classes, X.shape[0]))
        chances[self.model.classes_] = self.model.predict_proba(X).T
        return chances


@dataclass(frozen=True, eq=False)
class _Fixed:
    shares: Floats

    def __call__(self, X: Any) -> Floats:
        return np.broadcast_to(self.shares[:, None], (len(self.shares), X.shape[0]))


class CellModel:
    """P(A=a, Y=y | x) as P(y | x) P(a | x, y), shaped (cells, rows).

    `by_label` lists the labels whose rows get a group model of their own. With None, one group
    model serves both, which is enough where a cell's cost is a label's part plus a group's part.
    Only the built-in models take a `frequency` for each row.
    """

    def __init__(
        self,
        X: Any,
        cell: Ints,
        n_groups: int,
        by_label: tuple[int, ...] | None,
        templates: tuple[Any, Any],
        seed: int,
        frequency: Floats | None = None,
    ) -> None:
        a, y = cell >> 1, cell & 1
        self.needs_matrix = any(template is None for template in templates)
        design = design_for(as_numeric(X), frequency) if self.needs_matrix else None

        def fit(template: Any, target: Ints, classes: int, rows: Any) -> Model:
            counts = np.bincount(target[rows], minlength=classes)
            if np.count_nonzero(counts) < 2:
                return _Fixed(counts / max(counts.sum(), 1))
            if template is not None:
                if not hasattr(check_classifier("a probability model", template), "predict_proba"):
                    raise InputError(f"a probability model needs predict_proba; got {template!r}")
                return _Fitted(
                    seeded(template, seed).fit(take_rows(X, rows), target[rows]), classes
                )
            assert design is not None
            scorers = []
            for chosen in [1] if classes == 2 else range(classes):
                gain = np.zeros(len(target), np.float32)
                gain[rows] = (target[rows] == chosen) * np.float32(2) - 1
                scorers.append(LinearScorer(*design.original(design.fit(gain))))
            return _Logistic(scorers)

        self.label = fit(templates[0], y, 2, slice(None))
        if by_label is None:
            self.groups = [fit(templates[1], a, n_groups, slice(None))]
        else:
            unused = _Fixed(np.full(n_groups, 1 / n_groups))
            self.groups = [
                fit(templates[1], a, n_groups, y == label) if label in by_label else unused
                for label in (0, 1)
            ]

    def __call__(self, X: Any) -> Floats:
        matrix = as_numeric(X) if self.needs_matrix else None
        label, *groups = (
            model(matrix if isinstance(model, _Logistic) else X)
            for model in (self.label, *self.groups)
        )
        cells: Floats = np.stack(groups, axis=1) * label
        return cells.reshape(-1, X.shape[0])
