"""A sample with known noise, written to a file for other tools."""

from pathlib import Path
from typing import Any

import pandas as pd

from fairnoise._core.checks import check_count
from fairnoise._core.errors import InputError
from fairnoise._core.files import atomic
from fairnoise.simulator import get_population, save_noise
from fairnoise.simulator.noise.files import noise_path
from fairnoise.simulator.noise.registry import noise_from

MAX_CELLS = 200_000_000
SUFFIXES = (".csv", ".tsv", ".parquet")


def simulate(
    name: str,
    knobs: dict[str, Any],
    n: int,
    out: Path,
    seed: int,
    noisy_rate: float | None,
    **rates: float | None,
) -> str:
    """Write the sample and its side file, and say what they hold."""
    if (suffix := out.suffix.lower()) not in SUFFIXES or out.is_dir():
        raise InputError(f"`out` must name a file that ends in {', '.join(SUFFIXES)}; got {out}")
    population = get_population(name, **knobs)
    noise = noise_from(population.n_groups, noisy_rate, **rates)
    if hasattr(noise, "noisy_rate"):  # The side file says which observed rate was used.
        noise = population.mc_noise(noise)
    names = [f"x{i + 1}" for i in range(population.sample(1, rng=0).X.shape[1])]
    if check_count("n", n) * (len(names) + 3) > MAX_CELLS:
        raise InputError(
            f"{n:,} rows of {len(names) + 3} columns pass the limit, {MAX_CELLS:,} cells"
        )
    sample = population.sample(n, noise, rng=seed)
    table = pd.DataFrame(sample.X, columns=names)
    table = table.assign(y=sample.y, a=sample.a, a_noisy=sample.a_noisy)

    truth: dict[str, float] = {}
    if population.n_groups == 2:
        mixture = population.mc_noise(noise)
        truth = {key: getattr(mixture, key) for key in ("alpha", "beta", "noisy_rate", "scale")}
    notes = {"column": "a_noisy", "population": name, "knobs": knobs, "seed": seed, **truth}
    with atomic(out) as temporary:
        if suffix == ".parquet":
            table.to_parquet(temporary, index=False)
        else:
            table.to_csv(temporary, index=False, sep="\t" if suffix == ".tsv" else ",")
        save_noise(noise, noise_path(out), **notes)
    words = ", ".join(f"{key} = {value:.6g}" for key, value in truth.items()) or "the flip matrix"
    return f"Wrote {out}: {n:,} rows of {name}, seed {seed}.\nWrote {noise_path(out)}: {words}."
