"""Hypothesis strategies for distributions, noise, classifiers and losses, all in Fractions.

Each number costs Hypothesis one choice from a table that starts with the simplest values. That
keeps shrinking quick and counterexamples readable, and lets the edges come up often.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

from hypothesis import strategies as st

from fairnoise._core.checks import check_count, check_instance, check_switch
from fairnoise.simulator import CCNoise, MCNoise

from .distribution import EVENTS, Classifier, Distribution, Rate
from .smallest import RATE_PAIRS, listing, small_classifiers, small_distributions, smallest

MAX_POINTS = 4
MAX_EXTRA_ROWS = 8
WEIGHTS = (*range(1, 13), 97, 1000, 10**6)

_PLAIN = dict.fromkeys(
    Fraction(top, bottom) for bottom in range(1, 25) for top in range(bottom + 1)
)
_NEAR_EDGES = [Fraction(1, 10**3), Fraction(1, 10**9)]
_RATES = (
    *_PLAIN,
    *16 * (Fraction(0), Fraction(1)),
    *6 * (*_NEAR_EDGES, *(1 - r for r in _NEAR_EDGES)),
)


def rates(*, zero: bool = True, one: bool = True) -> st.SearchStrategy[Rate]:
    """Make a Hypothesis strategy for a probability.

    Parameters
    ----------
    zero, one : bool, default True
        Whether 0, and whether 1, may be drawn.

    Returns
    -------
    SearchStrategy
        It draws Fractions in [0, 1], about a quarter of them within 1/1000 of an end.
    """
    return _rates(check_switch("zero", zero), check_switch("one", one))


@cache
def _rates(zero: bool, one: bool) -> st.SearchStrategy[Rate]:
    allowed = [r for r in _RATES if (zero or r != 0) and (one or r != 1)]
    return listing(st.sampled_from(allowed), lambda: allowed[:4])


def constraints() -> st.SearchStrategy[str]:
    """Make a Hypothesis strategy for a fairness criterion.

    Returns
    -------
    SearchStrategy
        It draws the names that `Distribution.gap` takes.
    """
    return listing(st.sampled_from(list(EVENTS)), EVENTS.keys)


_BELOW_ONE, _INSIDE = rates(one=False), rates(zero=False, one=False)


def mc_noises() -> st.SearchStrategy[MCNoise]:
    """Make a Hypothesis strategy for mutual contamination.

    Returns
    -------
    SearchStrategy
        It draws an `MCNoise` in Fractions, with α + β < 1 and a `noisy_rate` between 0 and 1.
    """
    pairs: list[Any] = [(*pair, Fraction(1, 2)) for pair in RATE_PAIRS]
    return listing(_mc_noises(), lambda: [MCNoise(*rates) for rates in pairs])


def cc_noises() -> st.SearchStrategy[CCNoise]:
    """Make a Hypothesis strategy for flip rates.

    Returns
    -------
    SearchStrategy
        It draws a `CCNoise` in Fractions, with ρ₊ + ρ₋ < 1. Either rate may be 0.
    """
    pairs: list[Any] = RATE_PAIRS
    return listing(_cc_noises(), lambda: [CCNoise(*rates) for rates in pairs])


@st.composite
def _mc_noises(draw: st.DrawFn) -> MCNoise:
    alpha = draw(_BELOW_ONE)
    return MCNoise(alpha, (1 - alpha) * draw(_BELOW_ONE), draw(_INSIDE))


@st.composite
def _cc_noises(draw: st.DrawFn) -> CCNoise:
    plus = draw(_BELOW_ONE)
    return CCNoise(plus, (1 - plus) * draw(_BELOW_ONE))


def flip_matrices(n_groups: int) -> st.SearchStrategy[tuple[tuple[Fraction, ...], ...]]:
    """Make a Hypothesis strategy for an invertible flip matrix.

    Parameters
    ----------
    n_groups : int
        The number of groups.

    Returns
    -------
    SearchStrategy
        It draws rows of P(Ã=j | A=a) as tuples of Fractions, with a diagonal above ½.
    """
    return _flip_matrices(check_count("n_groups", n_groups, minimum=2))


@st.composite
def _flip_matrices(draw: st.DrawFn, n_groups: int) -> tuple[tuple[Fraction, ...], ...]:
    rows = []
    for group in range(n_groups):
        row = [draw(_counts(0)) for _ in range(n_groups - 1)]
        row.insert(group, sum(row) + draw(_counts(1)))
        rows.append(tuple(Fraction(weight, sum(row)) for weight in row))
    return tuple(rows)


@cache
def _counts(least: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(least, 8))


@cache
def _rows(labels: tuple[int, ...], groups: tuple[int, ...]) -> st.SearchStrategy[Any]:
    cells = [(x, y, a) for x in range(MAX_POINTS) for y in labels for a in groups]
    return st.sampled_from([(cell, weight) for weight in WEIGHTS for cell in cells])


@cache
def _extra_rows(groups: tuple[int, ...]) -> st.SearchStrategy[Any]:
    return st.lists(_rows((0, 1), groups), max_size=MAX_EXTRA_ROWS)


def distributions(
    n_groups: int = 2, *, both_labels: bool = False
) -> st.SearchStrategy[Distribution]:
    """Make a Hypothesis strategy for a joint distribution on up to four points.

    Parameters
    ----------
    n_groups : int, default 2
        The number of groups. None is empty, but some may be tiny.
    both_labels : bool, default False
        Give every group both labels. By default a group's label rate may be 0 or 1.

    Returns
    -------
    SearchStrategy
        It draws a `Distribution`.
    """
    shape = check_count("n_groups", n_groups, minimum=2), check_switch("both_labels", both_labels)
    return listing(_distributions(*shape), partial(small_distributions, *shape))


@st.composite
def _distributions(draw: st.DrawFn, n_groups: int, both_labels: bool) -> Distribution:
    groups = tuple(range(n_groups))
    needed = [(0,), (1,)] if both_labels else [(0, 1)]
    rows = [draw(_rows(labels, (group,))) for group in groups for labels in needed]
    weights: Counter[tuple[int, int, int]] = Counter()
    for cell, weight in rows + draw(_extra_rows(groups)):
        weights[cell] += weight
    return Distribution(weights)


def classifiers(distribution: Distribution) -> st.SearchStrategy[Classifier]:
    """Make a Hypothesis strategy for a randomised classifier.

    Parameters
    ----------
    distribution : Distribution
        The distribution on whose points the classifier is defined.

    Returns
    -------
    SearchStrategy
        It draws a `Classifier`.
    """
    return _scores(tuple(check_instance("distribution", distribution, Distribution).points))


@cache
def _scores(points: tuple[int, ...]) -> st.SearchStrategy[Classifier]:
    scores = st.tuples(*[rates()] * len(points))
    drawn = scores.map(lambda values: Classifier(dict(zip(points, values, strict=True))))
    return listing(drawn, partial(small_classifiers, points))


@dataclass(frozen=True)
class LossTable:
    """A bounded loss: `loss(x, y)` is its value for the score at x and the label y."""

    values: Mapping[tuple[int, int], Fraction]

    def __call__(self, x: int, y: int) -> Fraction:
        return self.values[x, y]


_LOSS_VALUES = st.sampled_from(
    [sign * size * r for r in _PLAIN for size in (1, 10) for sign in (1, -1)][3:]
)


def losses(distribution: Distribution) -> st.SearchStrategy[LossTable]:
    """Make a Hypothesis strategy for a bounded loss.

    Parameters
    ----------
    distribution : Distribution
        The distribution on whose `(x, y)` pairs the loss is defined.

    Returns
    -------
    SearchStrategy
        It draws a function of `(x, y)` with values in [−10, 10].
    """
    return _losses(check_instance("distribution", distribution, Distribution))


@st.composite
def _losses(draw: st.DrawFn, distribution: Distribution) -> LossTable:
    pairs = dict.fromkeys(cell[:2] for cell in distribution.mass)
    return LossTable({pair: draw(_LOSS_VALUES) for pair in pairs})


@dataclass(frozen=True)
class Case:
    """One generated case for a claim, as `cases` draws it.

    Attributes
    ----------
    clean : Distribution
        The distribution of (X, Y, A). `noisy` is that of (X, Y, Ã).
    noise : KnownNoise or matrix of Fractions
        The noise in the groups.
    f : Classifier or None
        A classifier, unless `cases` was told to draw none.
    loss : callable or None
        A bounded function of `(x, y)`, if `cases` was told to draw one.
    """

    clean: Distribution
    noise: Any
    f: Any = None
    loss: Any = None

    @cached_property
    def noisy(self) -> Distribution:
        """The law of (X, Y, Ã), enumerated from the definition of the noise."""
        return self.clean.corrupt(self.noise)


def cases(
    noise: st.SearchStrategy[Any] | None = None,
    clean: st.SearchStrategy[Distribution] | None = None,
    *,
    classifier: bool = True,
    loss: bool = False,
) -> st.SearchStrategy[Case]:
    """Make a Hypothesis strategy for a distribution together with its noise and a classifier.

    Parameters
    ----------
    noise : SearchStrategy, optional
        The strategy for the noise; by default `mc_noises()`.
    clean : SearchStrategy, optional
        The strategy for the clean distribution; by default `distributions()`.
    classifier : bool, default True
        Draw a classifier, as `case.f`.
    loss : bool, default False
        Draw a bounded loss, as `case.loss`.

    Returns
    -------
    SearchStrategy
        It draws a `Case`. Pass it to `claim`.
    """
    noise, clean = (
        _MC_NOISES if noise is None else noise,
        _DISTRIBUTIONS if clean is None else clean,
    )
    for name, strategy in (("noise", noise), ("clean", clean)):
        check_instance(name, strategy, st.SearchStrategy, "a strategy, such as st.just(value)")
    parts = noise, clean, check_switch("classifier", classifier), check_switch("loss", loss)
    return listing(_cases(*parts), partial(_small_cases, *parts))


def _small_cases(
    noise: st.SearchStrategy[Any],
    clean: st.SearchStrategy[Distribution],
    classifier: bool,
    loss: bool,
) -> Iterator[Case]:
    noises = list(smallest(noise))
    for law in smallest(clean):
        pairs = list(dict.fromkeys(cell[:2] for cell in law.mass))
        # Every loss is a sum of these, each of which is 1 on a single pair.
        tables = [LossTable({pair: Fraction(pair == one) for pair in pairs}) for one in pairs]
        rules = small_classifiers(law.points) if classifier else [None]
        for f, table, each in itertools.product(rules, tables if loss else [None], noises):
            yield Case(law, each, f, table)


@st.composite
def _cases(
    draw: st.DrawFn,
    noise: st.SearchStrategy[Any],
    clean: st.SearchStrategy[Distribution],
    classifier: bool,
    loss: bool,
) -> Case:
    law = draw(clean)
    return Case(
        law,
        draw(noise),
        draw(classifiers(law)) if classifier else None,
        draw(losses(law)) if loss else None,
    )


_MC_NOISES, _DISTRIBUTIONS = mc_noises(), distributions()
