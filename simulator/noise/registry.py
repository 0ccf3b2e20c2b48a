"""The noise models that have a file form, and the one parser of options that state a noise."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from fairnoise._core.errors import InputError

from .contamination import CCNoise, MCNoise
from .known import Flips, KnownNoise
from .matrix import MatrixNoise

NOISE_KINDS: dict[str, type[Any]] = {"mc": MCNoise, "ccn": CCNoise, "matrix": MatrixNoise}
# The options that together state one noise.
NOISE_FORMS = (*(kind.rate_names for kind in NOISE_KINDS.values() if kind.rate_names), ("epsilon",))


def response_noise(
    epsilon: float, n_groups: int, groups: Sequence[Hashable] | None = None
) -> Flips:
    """The noise of randomised response: flip rates for two groups, and else a matrix."""
    if n_groups == 2:
        return CCNoise.from_epsilon(epsilon, groups=groups)
    return MatrixNoise.from_epsilon(epsilon, n_groups, groups=groups)


def noise_from(n_groups: int = 2, /, noisy_rate: float | None = None, **rates: Any) -> KnownNoise:
    """The noise in whichever one form is given: α and β, flip rates, or ε.

    Of a pair, a rate that is None or left out is 0. With no rate at all there is no noise.
    """
    given = {name: rate for name, rate in rates.items() if rate is not None}
    forms = [form for form in NOISE_FORMS if given.keys() & set(form)]
    if len(forms) > 1 or given.keys() - set(forms[0] if forms else ()):
        choices = ", or ".join(" and ".join(f"`{name}`" for name in form) for form in NOISE_FORMS)
        raise InputError(f"give the noise in one form: {choices}. Got {', '.join(given)}")
    if noisy_rate is not None and (n_groups > 2 or forms not in ([], [MCNoise.rate_names])):
        raise InputError(
            "`noisy_rate` goes with `alpha` and `beta`; flip rates already determine it"
        )
    if "epsilon" in given:
        return response_noise(given["epsilon"], n_groups)
    if not forms:
        return MCNoise(0.0, 0.0, noisy_rate) if n_groups == 2 else MatrixNoise(np.eye(n_groups))
    if n_groups > 2:
        raise InputError(
            f"{' and '.join(forms[0])} are for two groups, and there are {n_groups} groups: give "
            "the noise as `epsilon`, or as a flip matrix"
        )
    kind = next(kind for kind in NOISE_KINDS.values() if kind.rate_names == forms[0])
    extra = {} if noisy_rate is None else {"noisy_rate": noisy_rate}
    noise: KnownNoise = kind(**dict.fromkeys(forms[0], 0.0) | given | extra)
    return noise
