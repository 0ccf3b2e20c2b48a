"""Choosing the set of outputs that best tells two neighbouring inputs apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairnoise._core.checks import Floats

RECURS = 5
THRESHOLDS = 200
# Events are ranked by a bound this many standard errors down, so that among hundreds of
# candidates a rare event does not win by luck.
CAUTION = 4.0


@dataclass(frozen=True)
class OutputEvent:
    """Outputs whose `score` is at least `threshold`; likelier under input `likelier` (0 or 1)."""

    score: Callable[[Floats], Floats]
    threshold: float
    likelier: int
    text: str

    def count(self, outputs: Floats) -> int:
        return int((self.score(outputs) >= self.threshold).sum())


def _keys(outputs: Floats) -> NDArray[Any]:
    rows = np.ascontiguousarray(np.where(np.isnan(outputs), np.nan, outputs + 0.0))
    return rows.view(np.int64 if rows.shape[1] == 1 else f"V{8 * rows.shape[1]}")[:, 0]


def _category_score(first: Floats, second: Floats) -> Callable[[Floats], Floats] | None:
    """The estimated log likelihood ratio of each output that recurs, if any does."""
    seen, index, totals = np.unique(
        _keys(np.vstack([first, second])), return_inverse=True, return_counts=True
    )
    if totals.max() < RECURS:
        return None
    counts = [np.bincount(part, minlength=len(seen)) + 0.5 for part in np.split(index, 2)]
    seen, ratios = seen[totals >= RECURS], np.log(counts[0] / counts[1])[totals >= RECURS]

    def score(outputs: Floats) -> Floats:
        keys = _keys(outputs)
        place = np.searchsorted(seen, keys).clip(max=len(seen) - 1)
        return np.where(seen[place] == keys, ratios[place], 0.0)

    return score


def _scores(first: Floats, second: Floats) -> Iterator[tuple[str, Callable[[Floats], Floats]]]:
    columns = first.shape[1]
    for j in range(columns):
        name = "output" if columns == 1 else f"output[{j}]"
        yield name, lambda outputs, j=j: outputs[:, j]  # type: ignore[misc]
    if category := _category_score(first, second):
        yield "the output's estimated log likelihood ratio", category
    yield "the count of NaN in the output", lambda outputs: np.isnan(outputs).sum(axis=1) * 1.0
    finite = [part[np.isfinite(part).all(axis=1)] for part in (first, second)]
    if min(map(len, finite)) <= columns:
        return
    centres = [np.median(part, axis=0) for part in finite]
    middle = (centres[0] + centres[1]) / 2
    yield (
        "the output's distance from the centre",
        lambda outputs: np.linalg.norm(outputs - middle, axis=1),
    )
    if columns > 1:
        spread = sum(np.cov(part, rowvar=False) for part in finite)
        direction = np.linalg.pinv(spread) @ (finite[0].mean(axis=0) - finite[1].mean(axis=0))
        yield "the output's linear discriminant", lambda outputs: outputs @ direction


def _cautious(counts: NDArray[Any], sign: int) -> Floats:
    """The ends of a score interval for a Poisson count."""
    ends: Floats = (np.sqrt(counts + CAUTION**2 / 4) + sign * CAUTION / 2) ** 2
    return ends


def choose_event(first: Floats, second: Floats) -> OutputEvent:
    """The best threshold on any score, from equally many outputs on each input, one a row."""
    tail = np.geomspace(1 / len(first), 0.5, THRESHOLDS // 2)
    levels = np.r_[0, tail, np.linspace(0, 1, THRESHOLDS), 1 - tail]
    candidates = []
    for name, score in _scores(first, second):
        for sign, relation in ((1, "≥"), (-1, "≤")):
            values = [np.sort(v[~np.isnan(v)]) for v in (sign * score(first), sign * score(second))]
            cuts = np.unique(
                np.concatenate(
                    [v[(levels * (len(v) - 1)).astype(int)] for v in values if len(v)] or [[0.0]]
                )
            )
            counts = [len(v) - np.searchsorted(v, cuts) for v in values]
            for likelier in (0, 1):
                merit = _cautious(counts[likelier], -1) / _cautious(counts[1 - likelier], 1)
                cut = float(cuts[merit.argmax()])
                event = OutputEvent(
                    lambda outputs, s=score, k=sign: k * s(outputs),  # type: ignore[misc]
                    cut,
                    likelier,
                    f"{name} {relation} {sign * cut + 0.0:.6g}",
                )
                candidates.append((float(merit.max()), event))
    return max(candidates, key=lambda candidate: candidate[0])[1]
