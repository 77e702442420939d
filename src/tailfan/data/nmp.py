"""A user's own market prediction: a table of issue time, valid time, price, return, volume and variance."""

import os
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.data.calendars.clock import convert, dates
from tailfan.data.calendars.intraday import Sessions
from tailfan.data.options import ReadOptions
from tailfan.data.reader import parse_stamps, read_table
from tailfan.data.reader.files import naming

_TIMES = {
    "issue": ("issue", "issued", "issue time", "issue_time", "issued at", "issued_at"),
    "valid": ("valid", "valid time", "valid_time", "valid at", "valid_at"),
}
_VALUES = ("price", "return", "volume", "variance")


def until_end(bars: Bars) -> np.timedelta64:
    """The time from an intraday bar's stamp to its end."""
    assert bars.interval is not None
    return bars.interval * (not cast(Sessions, bars.calendar).timetable.end_stamped)


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """The rows of `source`, indexed by their number in it. `zones` names each time column's clock, if it has one."""

    source: str
    rows: pd.DataFrame
    zones: dict[str, str | None]

    def of(self, bars: Bars) -> pd.DataFrame:
        """One symbol's rows on its own clock, in order of issue. A price implies a return, and a return a price.

        `issue` becomes the earliest stamp of a bar by whose end the row was known.
        """
        timetable = cast(Sessions, bars.calendar).timetable
        rows = self.rows[self.rows["symbol"] == bars.symbol] if "symbol" in self.rows else self.rows
        clock = timetable.stamp_zone or timetable.zone
        if clock is None and any(self.zones.values()):
            raise InputError(f"{self.source}: its times have a time zone, but those of {bars.symbol} have none")
        times = {name: convert(rows[name].to_numpy(), zone, clock) for name, zone in self.zones.items()}
        rows = rows.reindex(columns=_VALUES).assign(**times).sort_values(["issue", "valid"])
        for row in rows[rows["issue"] > rows["valid"]].head(1).itertuples():
            raise InputError(
                f"{self.source}: row {row.Index} was issued at {row.issue}, after its valid time, {row.valid}"
            )
        rows = rows.drop_duplicates()
        for row in rows.index[rows.duplicated(["issue", "valid"])][:1]:
            raise InputError(f"{self.source}: row {row} contradicts another with the same issue and valid time")
        rows["issue"] -= until_end(bars)
        # A row that was issued before the first bar has no price to be measured from.
        rows = rows[rows["issue"] >= bars.times[0]]
        spot = bars.traded[np.searchsorted(bars.times, rows["issue"].to_numpy(), side="right") - 1]
        rows["price"] = rows["price"].fillna(spot * np.exp(rows.groupby("issue")["return"].cumsum()))
        moved = np.log(rows["price"] / spot)
        rows["return"] = rows["return"].fillna(moved - moved.groupby(rows["issue"]).shift(fill_value=0.0))
        return rows


def read_nmp(source: Any, options: ReadOptions) -> PredictionTable:
    """The table in a file or a frame. It needs both times, and any of the four values."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the nmp frame"
    rows = read_table(source, ReadOptions(decimal=options.decimal), text=(*_TIMES["issue"], *_TIMES["valid"]))
    rows = rows.rename(
        columns={spelling: column for column in _TIMES for spelling in _TIMES[column]} | {"ticker": "symbol"}
    )
    values, zones = [column for column in _VALUES if column in rows], {}
    with naming(name):
        if not (values and rows.columns.is_unique and {*_TIMES} <= {*rows}):
            raise InputError("needs the columns issue and valid, and any of price, return, volume and variance")
        for column in _TIMES:
            stamps = parse_stamps(
                pa.chunked_array([pa.array(rows[column].tolist(), pa.string(), from_pandas=True)]), options.date_order
            )
            if (stamps.times == dates(stamps.times)).all() and stamps.offsets is None:
                raise InputError(
                    f"its column {column} needs a time of day, since a date does not say which bars it follows"
                )
            rows[column], zones[column] = stamps.times, stamps.zone
            if stamps.offsets is not None:
                rows[column], zones[column] = stamps.times - stamps.offsets.astype("timedelta64[m]"), "UTC"
            for row in rows.index[rows[column].isna()][:1]:
                raise InputError(f"cannot read the {column} time in row {row}")
        for column in values:
            if rows[column].dtype.kind != "f":
                raise InputError(f"its column {column} must hold numbers")
            wrong = rows[column].abs() >= 1 if column == "return" else rows[column] <= 0
            if wrong.any():
                needed = "a fraction, such as 0.01 for 1%" if column == "return" else "above 0"
                raise InputError(f"its {column} in row {wrong.idxmax()} must be {needed}")
    return PredictionTable(name, rows, zones)
