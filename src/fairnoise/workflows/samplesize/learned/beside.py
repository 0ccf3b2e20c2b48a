"""What stands beside the simulated answer: two formulas, and the same noise at other strengths."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairnoise._core.errors import InputError
from fairnoise.simulator import KnownNoise
from fairnoise.theory_checks import GapSetting, rows_needed

from .setting import Setting


def _gap_setting(setting: Setting) -> GapSetting:
    population, noise = setting.population, setting.noise
    group0, group1 = np.argsort(noise.order_in(population))
    observed = float(population.joint(noise)[group1].sum())
    return GapSetting(
        noise,
        setting.constraint,
        noisy_rate=None if getattr(noise, "noisy_rate", None) else observed,
        label_rate1=float(population.label_rates[group1]),
        label_rate0=float(population.label_rates[group0]),
    )


def formula_rows(setting: Setting, margin: float, **options: Any) -> int | None:
    """`rows_needed` on the setting's population; None where its formulas do not apply."""
    if setting.population.n_groups > 2:
        return None
    try:
        plan = rows_needed(_gap_setting(setting), margin, **options)
    except InputError:  # such as for a noise that differs by label
        return None
    return plan.n if plan.feasible else None


def normal_rows(setting: Setting, margin: float, confidence: float) -> int | None:
    """The learner puts the corrected training gap at τ, so only one side of its error is a miss."""
    return formula_rows(setting, margin, method="normal", confidence=2 * confidence - 1)


def error_rate(noise: KnownNoise) -> float:
    """The mean of the groups' stated chances of a wrong group, such as (α + β) / 2."""
    return float(noise.errors.sum() / noise.n_groups)


def other_noises(setting: Setting) -> list[Setting]:
    """The setting with its noise multiplied, from none to a signal 0.7 times as strong.

    A noise that the population cannot have is left out.
    """
    noise, k = setting.noise, setting.noise.n_groups
    lost = error_rate(noise) * k / (k - 1)
    pattern = noise.errors / lost if lost else (1 - np.eye(k)) / k
    others = []
    for kept in (1, (1 - lost) ** 0.5, 0.7 * (1 - lost)) if lost else (0.8, 0.6, 0.4):
        try:
            other = noise.with_errors((1 - kept) * pattern)
            setting.population.joint(other)
        except InputError:
            continue
        others.append(replace(setting, noise=other))
    return others
