"""The files behind a path, unpacked, and the sheets in each. The kind of a file is told by its content."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path, PurePath

import pyarrow as pa

from tailfan.core.errors import InputError
from tailfan.core.files import recorded
from tailfan.data.reader import limits
from tailfan.data.reader.body import Data
from tailfan.data.reader.cells import Sheet
from tailfan.data.reader.frames import read_parquet
from tailfan.data.reader.text import read_text

_TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".prn", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_NOTES = re.compile(r"(?i)(read[ _-]?me|licen[cs]e|notes?|requirements|changelog|sources?)([ _-].*)?\.txt")
_OPENERS: dict[bytes, Callable] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, pa.ArrowException)

Loader = Callable[[], Data]


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the name of the source before whatever goes wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{source}: no such file or folder") from error
    except (OSError, *_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or ascii(str(error)[:120]).strip("'\"")
        raise InputError(f"{source}: cannot be read: {cause}") from error


def stem(name: str) -> str:
    """A file's name without the endings of its format: FSR.JO for FSR.JO.csv.gz."""
    path = PurePath(name)
    for endings in (_PACKED, _TABLES):
        if path.suffix.lower() in endings:
            path = path.with_suffix("")
    return path.name


def _wanted(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return not hidden and not _NOTES.fullmatch(path.name) and path.suffix.lower() in (*_TABLES, *_PACKED)


def load(path: Path) -> Data:
    """A file's bytes. A large one is mapped, which saves copying it."""
    size = path.stat().st_size
    limits.check(size, limits.BYTES, "bytes")
    if path.is_char_device():
        raise InputError("is a device, not a file")
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size > 2**22 else file.read()


def _is_workbook(names: list[str]) -> bool:
    return "[Content_Types].xml" in names or "mimetype" in names or any(name.startswith("xl/") for name in names)


def members(path: Path) -> list[tuple[str, Loader]]:
    """The name of each file in a folder or a zip archive, or of the one file at `path`, and how to load it."""
    found: list[tuple[str, Loader]]
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if _wanted(file.relative_to(path)) and file.is_file())
        results = cache(recorded)
        found = [(str(file), partial(load, file)) for file in files if file.name not in results(file.parent)]
    else:
        found = [(str(path), partial(load, path))]
        if path.suffix.lower() == ".zip":
            found = _archived(str(path), load(path))
    if not found:
        raise InputError("holds no CSV, Parquet or workbook files")
    return found


def _archived(name: str, data: Data) -> list[tuple[str, Loader]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = [entry for entry in archive.infolist() if _wanted(PurePath(entry.filename))]
    limits.check_unpacked(sum(entry.file_size for entry in entries), len(data))
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("is protected by a password")
    return [(f"{name}/{entry.filename}", partial(archive.read, entry)) for entry in entries]


def _unpacked(data: Data) -> Data:
    opener = next((opener for magic, opener in _OPENERS.items() if data[:8].startswith(magic)), None)
    if opener is None:
        return data
    unpacked = io.BytesIO()
    packed = io.BytesIO(data)
    with opener(packed) as stream:
        while block := stream.read(2**22):
            unpacked.write(block)
            limits.check_unpacked(unpacked.tell(), packed.tell())
    return unpacked.getvalue()


def sheets(data: Data, *, dated: bool) -> list[tuple[str, Sheet]]:
    """The tables in a file, each with the name of its worksheet if it has one."""
    data = _unpacked(data)
    if data[:8].startswith(b"PK\x03\x04") and not _is_workbook(zipfile.ZipFile(io.BytesIO(data)).namelist()):
        inner = _archived("", data)
        if len(inner) != 1:
            raise InputError(f"is an archive of {len(inner)} tables; give it as a source of its own")
        data = inner[0][1]()
    if data[:8].startswith(b"PAR1"):
        return [("", read_parquet(bytes(data)))]
    if data[:8].startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from tailfan.data.reader.workbook import read_workbook

        if found := list(read_workbook(bytes(data), dated=dated)):
            return found
    elif len(data):
        return [("", read_text(data, dated=dated))]
    raise InputError("has no rows of data")
