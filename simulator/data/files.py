"""Finding the real data's files: in a folder, in the cache, or by download."""

import os
from pathlib import Path

from fairnoise._core.errors import InputError

_GITHUB = "https://raw.githubusercontent.com"
_PROPUBLICA = f"{_GITHUB}/propublica/compas-analysis/bafff5da3f2e45eca6c2d5055faad269defd135a"
_PAPER = f"{_GITHUB}/AIasd/noise_fairlearn/a4cf29d5e78788d7dbf37dfdc48c179cf25b44b1/datasets"

# File name: the folder's address, and the file's SHA-256.
SOURCES = {
    "compas-scores-two-years.csv": (
        _PROPUBLICA,
        "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d",
    ),
    "law_data_clean.csv": (
        _PAPER,
        "4cbb7c5b6f949458bce6f6b5835acaf913c1f29e08d916a96612bb7984571ef5",
    ),
    "adult.data": (_PAPER, "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"),
    "adult.test": (_PAPER, "26854bfda83653b56af5431fd07c9b43b6a2ddea70e5a0a8b6a0445c83d78e34"),
    "new_german_credit_data.csv": (
        _PAPER,
        "79c07551e6b2f9d42b4a35c484b107e9ff9d4fe222d37bac937faf606a23ccf8",
    ),
    "bank.csv": (_PAPER, "c25bf6ac8ef9e37119427fce9a32923baf57cb466ca27b34b2c930e88035d2fe"),
}

Folder = str | os.PathLike[str] | None


def _cache() -> Path:
    import pooch

    return Path(os.environ.get("FAIRNOISE_CACHE") or pooch.os_cache("fairnoise"))


def _in_folder(name: str, folder: Folder) -> Path | None:
    chosen = folder or os.environ.get("FAIRNOISE_DATA")
    return Path(chosen).expanduser() / name if chosen else None


def is_at_hand(name: str, folder: Folder) -> bool:
    """Whether `fetch` can succeed without the network."""
    local = _in_folder(name, folder)
    return bool(local and local.is_file()) or (not folder and (_cache() / name).is_file())


def fetch(name: str, folder: Folder) -> Path:
    """The file from `folder`, or else from FAIRNOISE_DATA, the cache or its address.

    Only downloads are held to the checksum, so that a copy with fewer columns can be used.
    """
    local = _in_folder(name, folder)
    if local and local.is_file():
        return local
    address, checksum = SOURCES[name]
    url = f"{address}/{name}"
    place = local or f"{name} in a folder, and set FAIRNOISE_DATA to that folder"
    advice = f"Get {url} and save it as {place}"
    if folder:
        raise InputError(f"{name} is not in {folder}. {advice}")

    import pooch

    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", fname=name, path=_cache()))
    except ValueError as error:
        raise InputError(f"the download of {name} failed its checksum. {advice}") from error
    except OSError as error:
        cause = type(error).__name__
        raise InputError(f"could not download {name} ({cause}). {advice}") from error
