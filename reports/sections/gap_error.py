"""The error of a corrected gap against n."""

import pandas as pd
from scipy.special import bdtr, bdtrc

from fairnoise.benchmarks import Results
from fairnoise.reports.plots.basic import BANDS, legend, lines, panels
from fairnoise.reports.render.parts import Figure, Part, Section, Table

from ..exponents import fit_exponent
from ..summaries import slices
from ._fixed_classifier import (
    FORMULAS,
    MAX_PANELS,
    NOISE_AXES,
    by_scenario,
    differing,
    draw,
)

FALSE_ALARM = 1e-6
BOUNDS = ("hoeffding", "bernstein", "vc")
EXPLANATION = (
    "Each replicate draws many samples of n rows as counts. A miss is an estimate that is "
    "undefined or further than the margin from the clean gap. The margin kept is the distance "
    "that the confidence level's share of the samples stay within."
)


def _contradictions(misses: pd.DataFrame) -> list[str]:
    """Where the simulated misses reject the exact value or a bound, by exact binomial tests."""
    trials = (misses["usable"] * misses["draws"]).astype(int)
    count, level = (misses["value"].fillna(0) * trials).round(), FALSE_ALARM / (5 * len(misses))
    # The exact sum drops tails of up to 1e-9.
    wrong = {
        name: bdtrc(count - 1, trials, (misses[name] + 1e-9).clip(upper=1)) < level
        for name in ("exact", *BOUNDS)
    }
    wrong["exact"] |= bdtr(count, trials, (misses["exact"] - 1e-9).clip(lower=0)) < level
    return [
        f"The simulation contradicts the {name} value in {found.sum()} scenarios."
        for name, found in wrong.items()
        if found.any()
    ]


def section(results: Results) -> Section:
    misses, kept = by_scenario(results, "miss_rate"), by_scenario(results, "margin_kept")
    axes = [axis for axis in differing(misses, results) if axis != "n"]
    groups = slices(misses, axes or ["known"])
    tails, places = panels(min(len(groups), MAX_PANELS), sharey=True)
    for (title, rows), ax in zip(groups, places, strict=False):
        draw(rows, "n", ("sample size n", "probability of a miss"), title, ax)
        ax.set_ylim(1e-5, 2)

    # The margin asked for does not change the samples, so one value of it stands for all.
    kept = kept.drop_duplicates(["n", *(a for a in axes if a not in ("margin", "vc_dimension"))])
    noise = [axis for axis in axes if axis in NOISE_AXES]
    families = slices(
        kept, ["known", *(a for a in axes if a not in (*noise, "margin", "vc_dimension"))]
    )
    widths, places = panels(min(len(families), MAX_PANELS), sharey=True)
    for (title, rows), ax in zip(families, places, strict=False):
        named = pd.concat(
            [part.assign(noise=name) for name, part in slices(rows, noise or ["known"])]
        )
        lines(named, "n", "noise", ylabel="margin kept", logx=True, logy=True, ax=ax)
        ax.set_title(title, fontsize="small", parse_math=False, wrap=True)
    fits = {title: fit for title, rows in families if (fit := fit_exponent(rows, "n", noise))}

    alerts = _contradictions(misses)
    findings = [
        f"With {title}, the margin kept falls as n to the power {fit}, beside theory's −1/2."
        for title, fit in fits.items()
    ][:2]
    if not alerts:
        findings.append(
            f"In {len(misses)} scenarios, the simulated misses contradict no bound, and none of "
            f"the {misses['exact'].notna().sum()} exact values (false-alarm rate {FALSE_ALARM:g})."
        )
    table = misses.rename(columns={"value": "simulated", "mcse": "simulated_mcse"})
    table = table[[*axes, "n", "simulated", "simulated_mcse", *FORMULAS, "usable", "failed"]]
    parts: list[Part] = [
        EXPLANATION,
        Figure("miss_probability", f"The probability of a miss against n. {BANDS}", legend(tails)),
        Figure("margin_kept", f"The margin kept against n. {BANDS}", widths),
    ]
    if fits:
        frame = pd.DataFrame(
            [{"setting": title, **fit._asdict(), "theory": -0.5} for title, fit in fits.items()]
        )
        caption = "The exponent of n by weighted least squares, with its 95% interval."
        parts.append(Table("exponent_in_n", caption, frame))
    parts.append(
        Table(
            "miss_probability", "The probability of a miss, simulated and by each formula.", table
        )
    )
    return Section(findings, parts, alerts)
