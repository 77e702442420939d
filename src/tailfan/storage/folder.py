"""Output folders, in which only files that tailfan itself wrote are ever replaced."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from tailfan.core.errors import InputError
from tailfan.core.files import RECORD, atomic, check_writable, recorded
from tailfan.storage.tables import write_table


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_ours(path: Path, ours: Mapping[str, list[str]]) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path) in ours.get(path.name, [])


def check_folder(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder for a command that may write `names`, if it holds other results or a file in their way."""
    _check_replaceable(folder, names)
    if others := [name for name in recorded(folder) if name not in names and (folder / name).exists()]:
        raise InputError(f"{folder}: holds another command's results, such as {others[0]}; choose another --out")


def _check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder where writing `names` would replace a file that tailfan did not write, or one edited since."""
    check_writable(folder, folder=True)
    ours = recorded(folder)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not _is_ours(path, ours):
            raise InputError(f"{path}: not written by tailfan, or edited since; move it or choose another --out")


def write_folder(folder: Path, contents: Mapping[str, pd.DataFrame | str | Path]) -> None:
    """Write tables and texts, and move finished files in, by name. None is replaced until all are complete.

    What an earlier run wrote and this one does not is then removed, so that it cannot pass for part of this one.
    """
    _check_replaceable(folder, contents)
    ours = recorded(folder)
    with ExitStack() as stack:
        for name, content in contents.items():
            scratch = stack.enter_context(atomic(folder / name))
            if isinstance(content, str):
                scratch.write_text(content, encoding="utf-8")
            elif isinstance(content, Path):
                content.replace(scratch)
            else:
                write_table(content, scratch, Path(name).suffix)
            # The outgoing file stays on record, so that a kill between two renames leaves both recognised.
            outgoing = [_digest(folder / name)] if (folder / name).exists() else []
            ours[name] = [*outgoing, _digest(scratch)]
        with atomic(folder / RECORD) as scratch:
            scratch.write_text(json.dumps(ours), encoding="utf-8")
    for path in folder.iterdir():
        if path.name in ours and path.name not in contents and _is_ours(path, ours):
            path.unlink()
