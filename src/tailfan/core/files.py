"""Writing files so that an interruption leaves none half-written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tailfan.core.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, which replaces it once the block has ended without an error."""
    target = path.resolve()
    scratch = target.with_name(f".tailfan-{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
