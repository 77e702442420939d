"""From a file or a frame to raw tables, one a symbol."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tailfan.core.errors import Failure, InputError
from tailfan.data.options import ReadOptions
from tailfan.data.table import Table

_FIELDS = ("open", "high", "low", "close", "volume", "adj_close", "prev_close", "split", "dividend", "trades")
_ALIASES = {"datetime": "date", "time": "date", "stock_splits": "split", "dividends": "dividend"}


def read_prices(source: Any, options: ReadOptions) -> tuple[list[Table], list[Failure]]:
    """Each symbol's rows in `source`, and the symbols or files that could not be read."""
    if isinstance(source, str | Path):
        path = Path(source)
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        label, name = str(path), path.name.removesuffix(".gz").rsplit(".", 1)[0]
    else:
        frame, label, name = source.reset_index(), "frame", "frame"
    frame = frame.rename(columns=lambda c: str(c).lower().replace(" ", "_")).rename(columns=_ALIASES)
    if not {"date", "close"} <= set(frame):
        raise InputError(f"{label}: needs a date column and a close column")
    frame = frame.assign(date=pd.to_datetime(frame["date"])).sort_values("date", kind="stable")
    return [
        Table(
            label,
            str(symbol),
            rows["date"].to_numpy("datetime64[ns]"),
            {field: rows[field].to_numpy(np.float64) for field in _FIELDS if field in rows},
        )
        for symbol, rows in (frame.groupby("symbol") if "symbol" in frame else [(name, frame)])
    ], []


def read_series(source: Any, options: ReadOptions) -> list[Table]:
    """Any dated series in `source`, each with its value in "close"."""
    return read_prices(source, options)[0]
