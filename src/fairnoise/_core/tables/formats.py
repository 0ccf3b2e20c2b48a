"""Telling a file's format from its content."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..compression import unpacked, zip_members
from ..errors import InputError
from .cells import listing

MAX_BYTES = {"text": 2 * 10**9, "parquet": 2 * 10**9, "stata": 2 * 10**9, "xlsx": 10**8}
MAX_ROWS = 20_000_000
_READ = {
    "parquet": rb"PAR1",
    "xlsx": rb"PK\x03\x04",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
}
_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
_REFUSED = {
    "an old or password-protected Excel file (xls)": rb"\xd0\xcf\x11\xe0",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file (RDS or RData)": rb"RD[ABX][23]\n|[XB]\n\x00\x00\x00[\x02\x03]",
    "a Feather (Arrow IPC) file": rb"ARROW1\x00|FEA1\x00|\xff{4}..\x00\x00\x10\x00",
    "an ORC file": rb"ORC.{0,30}[\x00-\x08]",
    "an Avro file": rb"Obj\x01",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 file": rb"\x89HDF",
    "a NetCDF file": rb"CDF[\x01\x02\x05]",
    "an SQLite database": rb"SQLite format 3\x00",
    "a DuckDB database": rb".{8}DUCK.\x00",
    "an Access database": rb"\x00\x01\x00\x00Standard (Jet|ACE)",
    "a NumPy array (npy)": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "an LZ4 archive": rb"\x04\x22\x4d\x18",
    "a tar archive": rb".{257}ustar[\x00 ]",
    "JSON": _TEXT_START + rb'(\[\s*[\[{]|\{\s*"[^"]*"\s*:)',
    "XML or HTML": _TEXT_START + rb"(?i:<(\?xml|!doctype|html|table))",
    "a Weka file (ARFF)": _TEXT_START + rb"(%[^\n]*+\s*+)*+(?i:@relation\s)",
}
_REFUSED_ARCHIVES = {
    "an OpenDocument file (ods)": r"content\.xml",
    "a binary Excel workbook (xlsb)": r"xl/workbook\.bin",
    "a Word document": r"word/document\.xml",
    "an Apple Numbers file": r"Index/.*\.iwa",
    "a NumPy archive (npz)": r".*\.npy",
}


def _refusal(path: Path, what: str) -> InputError:
    return InputError(f"{path} is {what}, which is not read: save its table as CSV or Parquet")


def _check_archive(path: Path) -> None:
    members = zip_members(path)
    for what, pattern in _REFUSED_ARCHIVES.items():
        if any(re.fullmatch(pattern, member) for member in members):
            raise _refusal(path, what)
    if len(members) > 1 and "[Content_Types].xml" not in members:
        raise InputError(
            f"{path} is a zip archive of several files ({listing(members)}): unpack the table"
        )


def file_format(path: Path) -> str:
    """text, parquet, xlsx or stata. Another known format, or too large a file, is refused."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}")
    with unpacked(path) as file:
        _check_archive(path)
        if not (start := file.read(1 << 16)):
            raise InputError(f"{path} is empty")
        for what, signature in _REFUSED.items():
            if re.match(signature, start, re.DOTALL):
                raise _refusal(path, what)
        kind = next((kind for kind, mark in _READ.items() if re.match(mark, start)), "text")
        size = path.stat().st_size
        if getattr(file, "name", None) != str(path) or not isinstance(file, io.BufferedReader):
            size = len(start)  # of a compressed file, once it is unpacked
            while size <= MAX_BYTES[kind] and (chunk := file.read(1 << 20)):
                size += len(chunk)
    if size > MAX_BYTES[kind]:
        raise InputError(
            f"{path} holds {size:,} bytes or more; the limit for {kind} is {MAX_BYTES[kind]:,}. "
            "Keep only the columns that are needed, or save it as Parquet"
        )
    return kind


def check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{path} has over {MAX_ROWS:,} rows, which is the limit")


@contextmanager
def reading(path: Path, what: str) -> Iterator[IO[bytes]]:
    """A file for a library to read. The many errors that it raises for damage become one."""
    with unpacked(path) as file:
        try:
            yield file if file.seekable() else io.BytesIO(file.read())
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"{path} is not a readable {what} file: {error}") from error
