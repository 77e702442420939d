"""Output folders, in which only files that tailfan itself wrote are ever replaced."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from tailfan.core.errors import InputError
from tailfan.core.files import RECORD, atomic, check_writable, recorded
from tailfan.storage.tables import write_table


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder where writing `names` would replace a file that tailfan did not write, or one edited since."""
    check_writable(folder, folder=True)
    ours = recorded(folder)
    for name in names:
        path = folder / name
        if path.is_symlink() or (path.exists() and not (path.is_file() and _digest(path) in ours.get(name, []))):
            raise InputError(f"{path}: not written by tailfan, or edited since; move it or choose another --out")


def write_folder(folder: Path, contents: Mapping[str, pd.DataFrame | str | Path]) -> None:
    """Write tables and texts, and move finished files in, by name. None is replaced until all are complete."""
    check_folder(folder, contents)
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
