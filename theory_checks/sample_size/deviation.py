"""The probability that a corrected gap misses the clean one by more than a margin."""

from typing import Any

from fairnoise._core.checks import check_count, check_positive
from fairnoise._core.errors import InputError, unknown
from fairnoise.simulator import KnownNoise

from .exact_tail import exact_miss, exact_terms
from .gap_setting import EventRates, GapSetting, Rates
from .tail_bounds import bound_miss, normal_miss

BOUNDS = ("hoeffding", "bernstein", "vc")
METHODS = ("exact", "normal", *BOUNDS)
MAX_EXACT_TERMS = 5e8


def check_method(method: str, vc_dimension: int | None, choices: tuple[str, ...] = METHODS) -> int:
    """The VC dimension, which the method `vc` needs and no other takes."""
    if not isinstance(method, str) or method not in choices:
        raise unknown("method", method, choices)
    if (method == "vc") != (vc_dimension is not None):
        raise InputError("the method 'vc' needs `vc_dimension`, and no other method takes it")
    return 1 if vc_dimension is None else check_count("vc_dimension", vc_dimension)


def miss_probability(
    setting: GapSetting,
    n: int,
    rates: Rates | None,
    margin: float,
    method: str,
    vc_dimension: int = 1,
) -> float:
    """Without rates, a bound holds for all of them, and the other methods take the hardest."""
    if method in BOUNDS:
        return bound_miss(setting, n, rates, margin, method, vc_dimension)
    rates = rates or setting.hardest_rates()[0]
    if method == "normal":
        return normal_miss(setting, n, rates, margin)
    if MAX_EXACT_TERMS < (terms := exact_terms(setting, n)) < float("inf"):
        raise InputError(
            f"the exact sum for n={n} has about {terms:.1g} terms, and the limit is "
            f"{MAX_EXACT_TERMS:.1g}: use the method 'normal'"
        )
    return exact_miss(setting, n, rates, margin)


def deviation_probability(
    n: int,
    rate1: EventRates,
    rate0: EventRates,
    noise: KnownNoise,
    margin: float,
    *,
    method: str = "exact",
    vc_dimension: int | None = None,
    **setting: Any,
) -> float:
    """P(|corrected gap − clean gap| > margin) for a fixed classifier on `n` independent rows.

    An undefined estimate is a miss and a tie is a hit. With two gaps, either may miss.

    Parameters
    ----------
    rate1, rate0 : the classifier's mean loss in true groups 1 and 0; for equalized odds each may
        be a pair (Y=1, Y=0). None for both takes the rates of the largest variance.
    noise : with flips, the scale is estimated from the sample, and that error is included.
    method : "exact", "normal", or an upper bound: "hoeffding", "bernstein", or "vc", which holds
        at once for all classifiers in a class of the given `vc_dimension`.
    **setting : `constraint`, `noisy_rate`, `base_rate`, `label_rate1` and `label_rate0`, as in
        GapSetting.

    Examples
    --------
    >>> from fairnoise.simulator import MCNoise
    >>> round(deviation_probability(200, 0.6, 0.4, MCNoise(0.1, 0.2, 0.4), margin=0.1), 6)
    0.328877
    """
    dimension, question = check_method(method, vc_dimension), GapSetting(noise, **setting)
    n, margin = check_count("n", n), float(check_positive("margin", margin))
    return miss_probability(question, n, question.rates(rate1, rate0), margin, method, dimension)
