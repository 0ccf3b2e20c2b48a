"""The answer to a sample-size question, with everything that it assumes."""

import math
from dataclasses import dataclass
from typing import Any

from fairnoise.simulator.measures.registry import get_constraint

from .gap_setting import GapSetting, Rates

METHOD_NAMES = {
    "exact": "exact sum over binomial counts",
    "normal": "normal approximation",
    "simulation": "simulation from counts, since the normal approximation is too hopeful here",
    "hoeffding": "Hoeffding bound",
    "bernstein": "Bernstein bound",
    "vc": "uniform bound from the VC dimension",
}


@dataclass(frozen=True)
class SamplePlan:
    """`n` rows in `setting` put the corrected gap within `margin` in `confidence` of samples.

    Attributes
    ----------
    solved_for : "n", "margin" or "noise".
    feasible : False if no value of that is enough. The other fields then describe the value at
        which the search began.
    rates : the classifier's (rate1, rate0) in each event; None for a bound that holds for all.
    probability : the probability of a miss there, by `method`.
    simulated : unless exact or a bound, the share of simulated misses and its standard error.
    """

    solved_for: str
    feasible: bool
    setting: GapSetting
    n: int
    margin: float
    confidence: float
    method: str
    rates: Rates | None
    worst_case: bool
    probability: float
    vc_dimension: int | None = None
    simulated: tuple[float, float] | None = None

    @property
    def reason(self) -> str | None:
        """Why there is no answer, if there is none."""
        if self.feasible:
            return None
        if self.solved_for == "noise":
            return f"{self.n:,} rows are too few even without noise"
        return "the estimate is too often undefined, or the bound says nothing"

    def to_dict(self) -> dict[str, Any]:
        """The plan in plain JSON types. What could not be solved for is None."""
        setting, mixture = self.setting, self.setting.mixture
        noise: dict[str, Any] = {
            "alpha": mixture.alpha,
            "beta": mixture.beta,
            "scale": mixture.scale,
        }
        if flips := setting.flips:
            epsilon = flips.epsilon if math.isfinite(flips.epsilon) else None
            noise |= flips.parameters | {"epsilon": epsilon}
        answer = {"n": self.n, "margin": self.margin, **noise}
        if not self.feasible:
            answer |= dict.fromkeys(noise if self.solved_for == "noise" else [self.solved_for])
        return answer | {
            "solved_for": self.solved_for,
            "method": self.method,
            "vc_dimension": self.vc_dimension,
            "confidence": float(self.confidence),
            "probability": self.probability,
            "simulated": self.simulated,
            "constraint": setting.constraint,
            "noisy_rate": mixture.noisy_rate,
            "label_rate1": setting.label_rate1,
            "label_rate0": setting.label_rate0,
            "scale_estimated": not all(event.scale_known for event in setting.events),
            "worst_case": self.worst_case,
            "rates": self.rates,
            "reason": self.reason,
        }

    def _noise(self) -> str:
        mixture = self.setting.mixture
        if noise := self.setting.flips:
            plus, minus = noise.rho_plus, noise.rho_minus
            return f"flip rates ρ₊ = {plus:.4g}, ρ₋ = {minus:.4g} (ε = {noise.epsilon:.4g})"
        return f"α = {mixture.alpha:.4g}, β = {mixture.beta:.4g}"

    def facts(self) -> dict[str, str]:
        """The answer and then each assumption, in words."""
        setting, events = self.setting, get_constraint(self.setting.constraint).events
        facts = {"n": f"{self.n:,}", "margin": f"±{self.margin:.4g}", "noise": self._noise()}
        title = {"n": "Rows needed", "margin": "Margin", "noise": "Most noise"}[self.solved_for]
        answer = facts.pop(self.solved_for)
        method = METHOD_NAMES[self.method] + (f", {self.vc_dimension}" if self.vc_dimension else "")
        if self.simulated:
            method += "; {:.2%} ± {:.2%} of simulated samples miss".format(*self.simulated)
        scales = [
            f"{event.noise.scale:.4g}{'' if event.whole else f' within {name}'}, "
            + ("known" if event.scale_known else "estimated from the sample")
            for name, event in zip(events, setting.events, strict=True)
        ]
        rates = "; ".join(
            f"{one:.3g} in group 1, {zero:.3g} in group 0" for one, zero in self.rates or ()
        )
        if self.worst_case or self.method == "vc":
            rates = f"worst case ({rates})" if rates and self.worst_case else "any"
        facts |= {
            "method": method,
            "confidence": f"{100 * float(self.confidence):.10g}%",
            "constraint": setting.constraint,
            "P(Ã=1)": f"{setting.mixture.noisy_rate:.4g}",
            "scale": "; ".join(scales),
            "classifier's rates": rates,
        }
        if not setting.events[0].whole:
            facts["label rates"] = (
                f"{setting.label_rate1:.4g} in group 1, {setting.label_rate0:.4g} in group 0"
            )
        return {title: answer if self.feasible else f"none ({self.reason})"} | facts

    def __str__(self) -> str:
        answer, *others = self.facts().items()
        return "\n".join([": ".join(answer), *(f"  {name:<19} {value}" for name, value in others)])
