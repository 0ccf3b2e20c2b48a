"""Files that may be compressed with gzip, bzip2, xz, zstd or zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from .errors import InputError

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
_SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
}


def zip_members(path: Path) -> list[str]:
    """The files in a zip archive, without those that macOS adds; none for any other file."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04" or not zipfile.is_zipfile(file):
            return []
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
    return [name for name in names if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]


def _stream(file: IO[bytes], suffix: str | None, mode: str) -> IO[bytes]:
    if suffix == ".gz":
        return cast(IO[bytes], gzip.GzipFile("", mode, fileobj=file, mtime=0))
    if suffix == ".bz2":
        return cast(IO[bytes], bz2.open(file, mode))
    if suffix == ".xz":
        return cast(IO[bytes], lzma.open(file, mode))
    if suffix == ".zst":
        import pyarrow as pa

        if mode == "rb":
            return io.BufferedReader(pa.CompressedInputStream(file, "zstd"))
        return cast(IO[bytes], pa.CompressedOutputStream(file, "zstd"))
    return file


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, or of the one file packed in it. Its content tells which."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            start = file.peek(10)
            if len(members := zip_members(path)) == 1:
                archive = stack.enter_context(zipfile.ZipFile(file))
                try:
                    member = archive.open(members[0])
                except RuntimeError as error:  # a password, or a rare method
                    raise InputError(f"cannot unpack {path}: {error}") from None
                yield stack.enter_context(member)
            else:
                found = (name for name, mark in _SIGNATURES.items() if re.match(mark, start))
                yield stack.enter_context(_stream(file, next(found, None), "rb"))
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"cannot read {path}: {cause}") from None


@contextmanager
def packed(path: Path, name: Path) -> Iterator[IO[bytes]]:
    """A stream that writes to `path`, compressed if its final `name` has such a suffix."""
    with path.open("wb") as file:
        if name.suffix.lower() == ".zip":
            with (
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
                archive.open(name.stem, "w", force_zip64=True) as member,
            ):
                yield member
        else:
            with _stream(file, name.suffix.lower(), "wb") as stream:
                yield stream


def inner_suffix(name: Path) -> str:
    """The suffix that tells the format: .csv for both t.csv and t.csv.gz."""
    inner = Path(name.stem) if name.suffix.lower() in SUFFIXES else name
    return inner.suffix.lower()
