"""Outside series, each used only from when it was known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tailfan.core.bars import Bars, Finding
from tailfan.core.errors import InputError
from tailfan.data.calendars.clock import DAY, convert, dates
from tailfan.data.calendars.inference import typical_gaps
from tailfan.data.calendars.intraday import Sessions
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_series
from tailfan.data.repairs.draft import Draft, iso
from tailfan.data.repairs.rows import drop_repeats
from tailfan.data.resample import duration, spell
from tailfan.data.table import Table

# By the longest usual gap in days: the months in a period (0 to count from the date itself), and the days to wait.
_LAGS = (
    (4, 0, 1, "daily values are used from the next day"),
    (10, 0, 14, "weekly values are used 14 days after their date"),
    (45, 1, 45, "monthly values are used 45 days after their month ends"),
    (135, 3, 90, "quarterly values are used 90 days after their quarter ends"),
    (np.inf, 12, 270, "yearly values are used 270 days after their year ends"),
)
# How far a clock of unknown zone may be behind UTC (for a series) or ahead of it (for bars).
_WEST, _EAST = np.timedelta64(8, "h"), np.timedelta64(13, "h")


@dataclass(frozen=True, eq=False)
class Series:
    """Values in date order, with when each is first used and when it is too old. Those times are UTC if `in_utc`."""

    name: str
    values: np.ndarray
    known: np.ndarray
    stale: np.ndarray
    in_utc: bool
    intraday: bool
    rule: str


def read_dated(source: Any, options: ReadOptions) -> list[Table]:
    """Each series in `source` without any lag: finite values in "close", at strictly increasing `times`.

    The price file's `date_order` and `decimal` apply only if the series cannot be read without them.
    """
    try:
        tables = read_series(source, ReadOptions())
    except InputError:
        if not (options.date_order or options.decimal):
            raise
        tables = read_series(source, ReadOptions(options.date_order, options.decimal))
    return [_tidy(table) for table in tables]


def _tidy(table: Table) -> Table:
    draft = Draft(table.times, {"close": table.columns["close"]}, [])
    draft.take(np.flatnonzero(np.isfinite(draft.columns["close"])))
    try:
        if not len(draft):
            raise InputError("has no values")
        drop_repeats(draft, table.zone)
    except InputError as error:
        raise InputError(f"{table.source}: {table.symbol}: {error}") from error
    return replace(table, times=draft.times, columns=draft.columns)


def read_outside(sources: Sequence[Any], options: ReadOptions) -> list[Series]:
    """The series in `sources`. "FILE@45d", or the pair (frame, "45d"), states a lag in place of the default."""
    found: dict[str, Series] = {}
    for entry in sources:
        source, lag = _split_lag(entry)
        for table in read_dated(source, options):
            if table.symbol in found:
                raise InputError(f"{table.source}: another outside series is also named {table.symbol}: rename one")
            found[table.symbol] = _schedule(table, lag)
    return [found[name] for name in sorted(found)]


def _split_lag(entry: Any) -> tuple[Any, int | None]:
    if isinstance(entry, tuple):
        source, text = entry
    elif isinstance(entry, str | Path) and "@" in Path(entry).name and not Path(entry).exists():
        source, text = str(entry).rsplit("@", 1)
    else:
        return entry, None
    lag = 0 if str(text) == "0" else duration(str(text))
    if lag is None:
        name = source if isinstance(source, str | Path) else "outside series"
        raise InputError(f"{name}: the lag {text!r} is not a span such as 0, 30min, 2d or 6w")
    return source, lag


def _schedule(table: Table, lag: int | None) -> Series:
    """Work out when each value is known, from its own date and the spacing of the dates before it."""
    times, values = table.times, table.columns["close"]
    gaps = np.append(0, typical_gaps(np.diff(times.view(np.int64)), np.arange(1, len(times)), 5))
    timed = np.logical_or.accumulate(times != dates(times)) | ((gaps > 0) & (gaps < DAY))
    utc = convert(times, table.zone, "UTC")
    if lag is not None:
        known, rule = utc + np.timedelta64(lag, "ns"), f"values are used {spell(lag)} after their date, as stated"
    else:
        if len(times) == 1:
            raise InputError(f"{table.source}: one value does not show how often it is published: state a lag, FILE@2d")
        known = np.empty_like(times)
        kinds = np.searchsorted([longest for longest, *_ in _LAGS], gaps / DAY)
        for kind, (_, months, wait, _) in enumerate(_LAGS):
            start = times[kinds == kind]
            if months:
                start = ((start.astype("datetime64[M]").view(np.int64) // months + 1) * months).view("datetime64[M]")
            known[kinds == kind] = start + np.timedelta64(wait, "D")
        rule = _LAGS[kinds[-1]][3]
        fast = timed & (gaps < DAY)
        known[fast] = (utc if table.zone else times + _WEST)[fast] + gaps[fast].view("timedelta64[ns]")
        if fast[-1]:
            rule = "values are used one interval after their stamp" + ("" if table.zone else ", read as UTC-8")
        # Nothing shows the first value's period when it comes, so it is never used.
        values, known, gaps = values[1:], known[1:], gaps[1:]
    life = (3 * np.minimum(gaps, 366 * DAY) + 21 * DAY).view("timedelta64[ns]")
    # With another lag it is another input, which a saved model must not take for the one that it learned.
    name = table.symbol if lag is None else f"{table.symbol}@{spell(lag)}"
    return Series(name, values, known, known + life, lag is None or bool(table.zone), bool(timed[-1]), rule)


def _moments(bars: Bars, series: Series) -> np.ndarray:
    """A time at which each bar has surely not yet ended, on the clock of `series`."""
    if not isinstance(bars.calendar, Sessions):
        return bars.times
    zone = bars.calendar.timetable.zone
    ends = bars.calendar.ends(bars.times) - np.timedelta64(0 if series.intraday else 1, "ns")
    if not series.in_utc:
        return ends
    utc = convert(ends, zone, "UTC") if zone else ends - _EAST
    return utc if series.intraday else np.minimum(utc, ends)


def attach(bars: Bars, outside: Sequence[Series]) -> Bars:
    """`bars` with the latest value of each series that was known at each bar."""
    columns, findings = {}, list(bars.findings)
    for series in outside:
        moments = _moments(bars, series)
        order = np.argsort(series.known, kind="stable")
        count = np.searchsorted(series.known[order], moments, side="right")
        latest = np.maximum.accumulate(order)[np.maximum(count - 1, 0)]
        stale = (count > 0) & (moments > series.stale[latest])
        columns[series.name] = np.where((count == 0) | stale, np.nan, series.values[latest])
        findings.append(Finding("outside-lag", f"{series.name}: {series.rule}", repaired=False))
        if stale.any():
            message = f"{series.name}: has ended or paused, and is empty for {stale.sum():,} of the bars"
            findings.append(Finding("outside-stale", message, iso(bars.times[stale]), repaired=False))
        elif not count[-1]:
            findings.append(Finding("outside-late", f"{series.name}: starts after the last bar", repaired=False))
    return replace(bars, outside=columns, findings=tuple(findings))
