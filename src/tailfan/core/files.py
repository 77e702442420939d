"""Writing files so that an interruption leaves none half-written."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tailfan.core.errors import InputError

RECORD = ".tailfan-files.json"


def check_writable(path: Path, folder: bool = False) -> None:
    """Refuse a file or folder that could not be written, before any long work is done for it."""
    target = Path(os.path.realpath(path))
    try:
        if os.path.lexists(target):
            target.stat()  # What is still a link leads in a circle.
        nearest = next(one for one in (target, *target.parents) if one.exists() and (folder or one != target))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    if not nearest.is_dir():
        raise InputError(f"{path}: cannot be written: {nearest.name} is a file, but must be a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{path}: cannot be written: Permission denied")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, which replaces it once the block has ended without an error."""
    target = Path(os.path.realpath(path))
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


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with any "~" put in. One that names no user stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (the method raises instead)


def recorded(folder: Path) -> dict[str, list[str]]:
    """The files that tailfan has written in a folder, each with the hashes that it may have."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
