"""Text files as editors and spreadsheets save them."""

import codecs
import io
from pathlib import Path

from .compression import unpacked
from .errors import InputError

_CHUNK = 1 << 20
# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def _decodes(path: Path, encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    with unpacked(path) as file:
        try:
            while chunk := file.read(_CHUNK):
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return False
    return True


def detect_encoding(path: Path) -> tuple[str, bytes]:
    """An encoding in which the whole file decodes, and the byte-order mark it starts with."""
    with unpacked(path) as file:
        head = file.read(4096)
    mark, named = next(((m, name) for m, name in _MARKS if head.startswith(m)), (b"", None))
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if named:
        candidates = [named]
    elif abs(even - odd) > len(head) / 4:
        candidates = ["utf-16-le" if odd > even else "utf-16-be"]
    else:
        candidates = [] if even or odd else ["utf-8", "cp1252", "latin-1"]
    for encoding in candidates:
        if _decodes(path, encoding):
            return encoding, mark
    raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252, or it is damaged")


def read_text(path: Path) -> str:
    """A small file's text, in whichever encoding it has, with plain line ends."""
    encoding, _ = detect_encoding(path)
    with unpacked(path) as file:
        return io.TextIOWrapper(file, encoding).read().removeprefix("\ufeff")
