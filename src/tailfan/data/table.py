"""One symbol's rows as they were read, before any repair."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.bars import Finding


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in time order, which may repeat a stamp or hold NaN, zero or absurd values.

    `times` is `datetime64[ns]` on the wall clock that the input used, and midnight for daily rows. `zone` is the time
    zone or UTC offset that intraday stamps carried ("UTC" for epochs); where offsets change, it is an IANA zone that
    has them. `columns` are float64: always "close", and whichever of "open", "high", "low", "volume", "adj_close",
    "prev_close", "split" (new shares per old), "dividend", "turnover" and "trades" the input has. `unit` is the
    currency sign or code, only where the input states one. `standing` is how surely the columns are a price history:
    3 with a range, 2 with a column named as the close, 1 with only a "price", and 0 with only some value.
    """

    source: str
    symbol: str
    times: np.ndarray
    columns: Mapping[str, np.ndarray]
    zone: str | None = None
    unit: str | None = None
    findings: tuple[Finding, ...] = ()
    standing: int = 0


def joined(parts: list[Table], source: str) -> Table:
    """The rows of several tables of one symbol. Where they overlap they must agree, like any repeated rows."""
    if len(parts) == 1:
        return parts[0]
    times = np.concatenate([part.times for part in parts])
    order = np.argsort(times, kind="stable")
    columns = {
        name: np.concatenate([part.columns.get(name, np.full(len(part.times), np.nan)) for part in parts])[order]
        for name in dict.fromkeys(name for part in parts for name in part.columns)
    }
    findings = tuple(
        replace(finding, message=f"{part.source}: {finding.message}") for part in parts for finding in part.findings
    )
    latest = max(parts, key=lambda part: part.times[-1])
    return replace(latest, source=source, times=times[order], columns=columns, findings=findings)
