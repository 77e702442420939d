"""The choices that settle how prices are read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each field is a keyword of the public functions and an option of the commands.

    `date_order` is "dmy", "mdy" or "ymd". `decimal` is "." or ",". `close` names the column to take as the close.
    `exchange` sets the calendar. `interval` resamples to coarser bars, such as "30min". `stamps` says whether
    intraday stamps mark a bar's "start" or its "end". `extended_hours` keeps bars outside the regular session.
    `repair=False` leaves vendor faults in. `keep_zero_volume` keeps holiday filler and suspended days.
    """

    date_order: str | None = None
    decimal: str | None = None
    close: str | None = None
    exchange: str | None = None
    interval: str | None = None
    stamps: str | None = None
    extended_hours: bool = False
    repair: bool = True
    keep_zero_volume: bool = False
