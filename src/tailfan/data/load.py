"""From sources to validated bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any as Source

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices


@dataclass(frozen=True)
class _Weekdays:
    name: str = "weekdays"

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        return np.busday_offset(times.astype("datetime64[D]"), steps, roll="backward").astype("datetime64[ns]")


def load(
    sources: Sequence[Source],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    outside: Sequence[Source] = (),
) -> tuple[list[Bars], list[Failure]]:
    """Every usable symbol's bars, sorted by symbol, and the symbols that were left out."""
    panel, failures = [], []
    for source in sources:
        tables, failed = read_prices(source, options)
        failures += failed
        for table in tables:
            keep = (table.columns["close"] > 0) & np.append(np.diff(table.times) > np.timedelta64(0), True)
            if not keep.any():
                failures.append(Failure(table.source, table.symbol, "no price is positive"))
                continue
            names = {"open", "high", "low", "close", "volume"} & set(table.columns)
            columns: dict = {name: table.columns[name][keep] for name in names}
            columns.update(traded=columns["close"], calendar=_Weekdays(), source=table.source)
            panel.append(Bars(table.symbol, table.times[keep], **columns))
    if not panel:
        raise InputError(str(failures[0]) if failures else "no source of prices was given")
    return sorted(panel, key=lambda bars: bars.symbol), failures
