"""One symbol's rows as they were read, before any repair."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Finding


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in time order, which may repeat a stamp or hold NaN, zero or absurd values.

    `times` is `datetime64[ns]` on the wall clock that the input used, and midnight for daily rows. `zone` is the time
    zone or UTC offset that intraday stamps carried ("UTC" for epochs); where offsets change, it is an IANA zone that
    has them. `columns` are float64: always "close", and whichever of "open", "high", "low", "volume", "adj_close",
    "prev_close", "split" (new shares per old), "dividend", "turnover" and "trades" the input has. `unit` is the
    currency sign or code, only where the input states one.
    """

    source: str
    symbol: str
    times: np.ndarray
    columns: Mapping[str, np.ndarray]
    zone: str | None = None
    unit: str | None = None
    findings: tuple[Finding, ...] = ()
