"""Lemma 1: within a label, mutual contamination stays mutual contamination."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from fairnoise.simulator import MCNoise
from fairnoise.theory_checks.exact.comparison import Comparison, equal
from fairnoise.theory_checks.exact.conjecture import claim
from fairnoise.theory_checks.exact.distribution import mixture
from fairnoise.theory_checks.exact.strategies import Case, cases


def noise_within(case: Case, label: int | None) -> MCNoise:
    """The library's mutual contamination for the case, within a label or over all rows."""
    noise: MCNoise = case.noise
    if label is None:
        return noise
    return noise.given_label(case.clean.label_rate(1, label), case.clean.label_rate(0, label))


@claim(case=cases(classifier=False))
def lemma_1(
    case: Case, within: Callable[[Case, int], MCNoise] = noise_within
) -> Iterator[Comparison]:
    """Within each label the noise is mutual contamination again, with α′, β′ and the observed
    rate from `given_label`."""
    for label in filter(case.clean.has, (1, 0)):
        noise = within(case, label)
        one, zero = case.clean.law(1, label), case.clean.law(0, label)
        for group, weight in ((1, 1 - noise.alpha), (0, noise.beta)):
            yield equal(
                case.noisy.law(group, label),
                mixture((weight, one), (1 - weight, zero)),
                (f"the law given Ã={group}, Y={label}", "the mixture"),
            )
        yield equal(
            case.noisy.share(1, label), noise.noisy_rate, (f"P(Ã=1 | Y={label})", "its formula")
        )


lemma_1.refutes(
    "rates_unchanged",
    "The noise rates α and β are the same among the rows with one label as over all rows.",
    within=lambda case, label: replace(case.noise, noisy_rate=case.noisy.share(1, label)),
)
