"""The ledger's folder: a Parquet file for each month of origins.

A forecast lives in one file for good, and a file is only ever replaced whole, so no interruption can lose or repeat
one. Each file's footer says which outcomes it waits for and sums its scores, so that an evening reads
only the months in which it has work.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from tailfan.core.errors import InputError
from tailfan.core.files import atomic
from tailfan.core.quantiles import COLUMNS

FORMAT = 1
KEY = ["symbol", "model", "origin", "horizon"]
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("symbol", "model")),
        ("horizon", pa.int64()),
        *((name, pa.timestamp("ns")) for name in ("origin", "target")),
        *((name, pa.float64()) for name in ("last", *COLUMNS, "volatility", "p_rise", "model_share")),
        *((name, pa.float64()) for name in ("actual", "pit", "crps", "crps_return", "previous")),
        ("reached", pa.timestamp("ns")),
        ("zone", pa.string()),
        *((name, pa.timestamp("us", "UTC")) for name in ("issued", "scored")),
    ]
)
_NAME = re.compile(r"forecasts-(\d{4}-\d{2})\.parquet")
_FOOTER = b"tailfan.ledger"
_PATIENCE = 600  # Seconds to wait for another run.


@dataclass(frozen=True, eq=False)
class Month:
    """What a file's footer says: its size of bar, what waits, and sums by model and horizon.

    `waiting` has the symbol, time zone ("" for none), horizon and earliest origin of the forecasts without an outcome.
    """

    bar: str
    waiting: list[tuple[str, str, int, str]]
    totals: list[dict]


def _path(folder: Path, month: str) -> Path:
    return folder / f"forecasts-{month}.parquet"


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except PermissionError as error:
        raise InputError(f"{path}: cannot be read: permission denied") from error
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: is truncated, damaged or no ledger's; restore it, or move it away") from error


def _footer(folder: Path, month: str) -> Month:
    path = _path(folder, month)
    with _opened(path) as file:
        text, names = (file.metadata.metadata or {}).get(_FOOTER, b""), file.schema_arrow.names
    foreign = InputError(f"{path}: was not written by tailfan's ledger, or was edited or renamed since; move it away")
    try:
        content = json.loads(text)
        if (newer := content["format"]) <= FORMAT:
            if (content["month"], names) != (month, SCHEMA.names):
                raise foreign
            return Month(content["bar"], content["waiting"], content["totals"])
    except (ValueError, KeyError, TypeError):
        raise foreign from None
    raise InputError(f"{path}: has ledger format {newer}, and this tailfan reads up to {FORMAT}; upgrade tailfan")


def survey(folder: Path) -> tuple[dict[str, Month], list[str]]:
    """The ledger's months in order, and the names of other files there that a Parquet reader would not pass over."""
    try:
        names = sorted(path.name for path in folder.iterdir())
    except FileNotFoundError:
        names = []
    except NotADirectoryError:
        raise InputError(f"{folder}: is a file, or lies under one, but a ledger is a folder") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from error
    months = {match[1]: _footer(folder, match[1]) for match in map(_NAME.fullmatch, names) if match}
    return months, [name for name in names if not _NAME.fullmatch(name) and not name.startswith((".", "_"))]


def read_month(folder: Path, month: str) -> pd.DataFrame:
    with _opened(_path(folder, month)) as file:
        return file.read().to_pandas()


def conformed(rows: pd.DataFrame) -> pd.DataFrame:
    """The ledger's columns with their types; those that `rows` lacks are empty."""
    columns = [pa.array(rows[one.name], one.type) if one.name in rows else pa.nulls(len(rows)) for one in SCHEMA]
    return pa.table(columns, SCHEMA.names).cast(SCHEMA).to_pandas()


def write_month(folder: Path, month: str, rows: pd.DataFrame, bar: str) -> Month:
    """Replace a month's file. The caller holds the lock."""
    actual = rows["actual"]
    each = rows[["model", "horizon", "crps_return"]].assign(
        forecasts=1,
        n=actual.notna(),
        inside=actual.between(rows["q0.025"], rows["q0.975"]),
        below=actual < rows["q0.01"],
    )
    totals = each.groupby(["model", "horizon"], as_index=False).sum().to_dict("records")
    unscored = rows.loc[actual.isna(), ["symbol", "zone", "horizon", "origin"]].fillna({"zone": ""})
    earliest = unscored.groupby(["symbol", "zone", "horizon"])["origin"].min()
    waiting = [(*key, origin.isoformat()) for key, origin in earliest.items()]
    footer = {"format": FORMAT, "month": month, "bar": bar, "waiting": waiting, "totals": totals}
    table = pa.Table.from_pandas(rows, SCHEMA, preserve_index=False)
    with atomic(_path(folder, month)) as scratch:
        text = ["symbol", "model", "zone"]
        stamped = table.replace_schema_metadata({_FOOTER: json.dumps(footer)})
        pq.write_table(stamped, scratch, use_dictionary=text, write_page_checksum=True)
    return Month(bar, waiting, totals)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system lifts the lock if its process dies."""
    lock = FileLock(folder / ".tailfan-ledger.lock", timeout=_PATIENCE)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run has held the ledger for {_PATIENCE // 60} minutes") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    try:
        yield
    finally:
        lock.release()
