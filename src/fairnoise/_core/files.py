"""Writing a file so that it is either whole or absent."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
WAIT_SECONDS = 2.0


def patiently(action: Callable[[], T], *, wait: bool = True) -> T:
    """Do something to a file, trying again for a moment while it is refused.

    Windows refuses to replace or delete a file that anyone has open, a virus scanner included.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if not wait or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def atomic(
    path: str | os.PathLike[str], *, wait: bool = True, or_overwrite: bool = False
) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds.

    If a reader keeps `path` from being replaced, `wait` gives it a moment to finish. After that a
    PermissionError is raised, unless `or_overwrite` allows the content to be copied into the file.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            patiently(lambda: temporary.replace(target), wait=wait)
        except PermissionError:
            if not or_overwrite:
                raise
            shutil.copyfile(temporary, target)
    finally:
        with suppress(PermissionError):
            temporary.unlink(missing_ok=True)
