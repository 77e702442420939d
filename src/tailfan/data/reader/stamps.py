"""Dates and times from a column of text, numbers or typed stamps."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.core.errors import InputError
from tailfan.data.calendars.clock import DAY
from tailfan.data.reader.cells import Column, distinct, is_text, sample, tidy
from tailfan.data.reader.days import MISSING, parse_days, readings
from tailfan.data.reader.numbers import parse_numbers

_ZONE = r"(?:Z|(?:UTC|GMT)? ?[-+]\d\d?:?(?:\d\d)?|[A-Z]{2,4}|[A-Z][A-Za-z]+/[A-Za-z_/]+)"
_SPLIT = rf"^(?P<day>.+?)(?:(?:[ ,_-]+|T| at )(?P<clock>\d\d?[:h]\d\d.*|\d{{6}}(?: ?{_ZONE})?|\d\d? ?[AP]M))?$"
_CLOCK = re.compile(rf"(\d\d?)(?:[:h]?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(?i:([ap])\.?m\.?)? ?({_ZONE})?")
_HOURS = {"UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "SAST": 2, "JST": 9, "HKT": 8}
_NUMERIC = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_EXCEL_EPOCH = 25_569
# Other ways to write a time of day, and the usual way. The patterns suit both Python and Arrow.
_RESPELLINGS = (
    (r"(:\d\d[^(\[]*?) ?(?:\([A-Za-z ]+\)|\[[A-Za-z_/]+\]|Uhr|hrs?\.?)$", r"\1"),  # GMT+0530 (India Standard Time)
    (r"^(.* \d\d?) (\d\d:\d\d:\d\d(?: [A-Z]{3,4})?) (\d{4})$", r"\1 \3 \2"),  # Mon Jan 15 16:00:00 UTC 2024
    (r"^(\d\d[A-Za-z]{3}\d+):", r"\1 "),  # 15JAN2024:16:00:00
    (r"(\d[-/.]\d+ \d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3"),  # 15/01/2024 16.00.00
    (r"([ap])\. m\.$", r"\1m"),
    (r"(\d)-([AP]M)$", r"\1 \2"),
    (r"(?:上午|오전) ?(\S+)$", r"\1 AM"),
    (r"(?:下午|오후) ?(\S+)$", r"\1 PM"),
)
_RESPELLED = re.compile("|".join(pattern for pattern, _ in _RESPELLINGS))


@dataclass(frozen=True)
class Stamps:
    """`times` is `datetime64[ns]` on the input's wall clock, NaT where unreadable.

    The clock is given by `zone`, or by each row's `offsets` from UTC in minutes (NaN where it has none), or not at all.
    """

    times: np.ndarray
    zone: str | None = None
    offsets: np.ndarray | None = None
    remark: str | None = None


def is_date(text: str, *, serial: bool = False) -> bool:
    """Whether a cell is a date. A spreadsheet's day number could as well be a price, and counts only if asked."""
    if re.fullmatch(r"(19|20)([,. ]\d{3}){2}", text):
        return serial
    if _NUMERIC.fullmatch(text):
        if "e" in text.lower():
            return serial
        whole = re.split("[.,]", text.lstrip("-"))[0]
        return (
            len(whole) in (9, 10, 12, 13, 14, 16, 17, 19)
            or max(readings(whole)) != MISSING
            or (serial and len(whole) > 3)
        )
    text = text[:80]
    for pattern, usual in _RESPELLINGS if _RESPELLED.search(text) else ():
        text = re.sub(pattern, usual, text)
    match = re.match(_SPLIT, text)
    return match is not None and max(readings(match["day"])) != MISSING


def is_clock(text: str) -> bool:
    return ":" in text and _CLOCK.fullmatch(text) is not None


def holds_dates(column: Column, *, serial: bool = False) -> bool:
    """Whether at least half of the filled cells are dates."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return True
    cells = tidy(sample(column, 40).cast(pa.string())).drop_null().to_pylist()
    return 2 * sum(is_date(cell, serial=serial) for cell in cells) >= len(cells) > 0


def _offset(text: str) -> float:
    """Minutes ahead of UTC, from the end of a stamp. NaN for none, and for names such as IST that zones share."""
    if shift := re.search(r"([-+])(\d\d?):?(\d\d)?$", text):
        return int(shift[1] + "1") * (60 * int(shift[2]) + int(shift[3] or 0))
    return 0 if text.endswith("Z") else _HOURS.get(text, np.nan) * 60


def _clock(text: str) -> tuple[float, float]:
    """Nanoseconds since midnight (NaN if unreadable), and the offset in minutes (NaN if none)."""
    match = _CLOCK.fullmatch(text or "0")
    if not match:
        return np.nan, np.nan
    hour, minute, second = (int(part or 0) for part in match.group(1, 2, 3))
    if match[5]:
        hour = hour % 12 + 12 * (match[5].lower() == "p")
    seconds = 3600 * hour + 60 * minute + second + float(f"0.{match[4] or 0}")
    return round(seconds * 1e9) if seconds <= 86_400 and max(minute, second) < 60 else np.nan, _offset(match[6] or "")


def _with_clocks(stamps: Stamps, texts: list[str], rows: np.ndarray) -> Stamps:
    clocks, offsets = np.array([_clock(text) for text in texts], dtype=float).reshape(-1, 2).T
    zone = next((text.split()[-1] for text in texts[:1] if "/" in text), None)
    times = stamps.times + clocks.astype("timedelta64[ns]")[rows]
    return replace(stamps, times=times, zone=zone, offsets=None if np.isnan(offsets).all() else offsets[rows])


def _from_text(column: Column, order: str | None) -> Stamps:
    day, clock = pc.extract_regex(column, _SPLIT).flatten()
    texts, rows = distinct(day)
    days, remark = parse_days(texts, order)
    stamps = Stamps(days.view("datetime64[D]").astype("datetime64[ns]")[rows], remark=remark)
    return _with_clocks(stamps, *distinct(clock))


def _from_numbers(column: Column, order: str | None) -> Stamps:
    """Digits such as 20240131, a spreadsheet's day numbers, or time since 1970 in seconds or finer units."""
    if is_text(column):
        if pc.any(pc.match_substring_regex(column, r"^\d[.,]\d{1,5}[eE]")).as_py():
            raise InputError("its time stamps were rounded by a spreadsheet, as in 1.64532E+12; export it again")
        column = pc.replace_substring(column, ",", ".")
    values = parse_numbers(column).values
    known = np.isfinite(values)
    size = float(np.median(np.abs(values[known]))) if known.any() else 0.0
    digits = f"{size:.0f}"
    if len(digits) == 17:  # 20240131093000000 has more digits than a float holds
        values = np.round(values / 1000)
    whole = pa.chunked_array([pa.array(np.where(known & (np.abs(values) < 9e18), values, 0).astype(np.int64))])
    if len(digits) in (8, 12, 14, 17) and 19 <= int(digits[:2]) <= 20 and is_date(digits[:8]):
        text = pc.replace_substring_regex(whole.cast(pa.string()), r"^(\d{8})(\d\d)(\d\d)(\d\d)?\d*", r"\1 \2:\3\4")
        return _from_text(text, order)
    if 1e6 < size < 3.2e7:
        return _from_text(pc.utf8_lpad(whole.cast(pa.string()), 8, "0"), order)
    if 1800 < size < 2100:
        return _from_text(pc.replace_substring_regex(whole.cast(pa.string()), "$", "-01-01"), order)
    if 1e5 < size < 1e6:
        monthly = 19e4 < size < 21e4 and (values[known] % 100 <= 12).all()
        pattern, parts = (r"(\d{4})(\d\d)", r"\1-\2") if monthly else (r"(\d\d)(\d\d)(\d\d)", r"\1/\2/\3")
        return _from_text(
            pc.replace_substring_regex(pc.utf8_lpad(whole.cast(pa.string()), 6, "0"), pattern, parts), order
        )
    if size < 1e5:
        seconds = np.where(values > 366, np.round((values - _epoch(values[known])) * 86_400), np.nan)
    else:
        # A file can change from milliseconds to microseconds midway; only stamps near 1970 need the column's unit.
        scale = np.maximum(np.abs(values), min(size, 1e11))
        seconds = values / np.select([scale < 1e10, scale < 1e13, scale < 1e16], [1, 1e3, 1e6], 1e9)
    millis = np.round(np.where(np.abs(seconds) < 7e9, seconds, np.nan) * 1e3)
    return Stamps(millis.astype("datetime64[ms]").astype("datetime64[ns]"), "UTC" if size >= 1e5 else None)


def _epoch(days: np.ndarray) -> int:
    """The number of the first day of 1970. R counts from that day, which shows in where the weekends fall."""
    days = np.unique(np.clip(days, 0, 1e5).astype(np.int64)).astype("datetime64[D]")
    from_1970 = len(days) > 10 and days[-1] <= np.datetime64("today") and np.is_busday(days).all()
    daily = from_1970 and np.median(np.diff(days).astype(int)) == 1
    return 0 if daily and np.is_busday(days - _EXCEL_EPOCH).mean() < 0.7 else _EXCEL_EPOCH


def _typed(column: Column) -> Stamps:
    zone = getattr(column.type, "tz", None)
    try:
        return Stamps((pc.local_timestamp(column) if zone else column).cast(pa.timestamp("ns")).to_numpy(), zone)
    except pa.ArrowInvalid as error:
        raise InputError("has dates outside the years 1678 to 2261") from error


def parse_stamps(column: Column, order: str | None = None, clock: Column | None = None) -> Stamps:
    """The stamps in a column of any type, with the time of day from the column `clock` if there is one."""
    stamps = _parse(column, order)
    if clock is None or (stamps.times.view(np.int64)[~np.isnat(stamps.times)] % DAY).any():
        return stamps
    texts, rows = distinct(tidy(clock.cast(pa.string())))
    width = 6 if any(len(text) > 4 for text in texts) else 4
    return _with_clocks(stamps, [text.zfill(width) if text.isdecimal() else text for text in texts], rows)


def _parse(column: Column, order: str | None) -> Stamps:
    if pa.types.is_temporal(column.type):
        return _typed(column)
    if not is_text(column):
        return _from_numbers(column, order)
    with suppress(pa.ArrowInvalid):  # ISO stamps need no more. A sample goes first, because a failing cast is slow.
        column.slice(0, 20).cast(pa.timestamp("ns"))
        return _typed(column.cast(pa.timestamp("ns")))
    with suppress(pa.ArrowInvalid):
        return _from_iso_with_offsets(column)
    texts, rows = distinct(column)
    stamps = _from_distinct(tidy(pa.chunked_array([texts], pa.string())), order)
    return replace(stamps, times=stamps.times[rows], offsets=None if stamps.offsets is None else stamps.offsets[rows])


def _from_iso_with_offsets(column: Column) -> Stamps:
    column.slice(0, 20).cast(pa.timestamp("ns", "UTC"))
    utc = column.cast(pa.timestamp("ns", "UTC")).to_numpy()
    texts, rows = distinct(pc.utf8_slice_codeunits(column, -6))
    offsets = np.array([_offset(text) for text in texts])[rows]
    return Stamps(utc + offsets.astype("timedelta64[m]"), offsets=offsets)


def _from_distinct(column: Column, order: str | None) -> Stamps:
    column = pc.replace_substring_regex(column, r"^(\d\d)[,. ](\d{3})[,. ](\d{3})$", r"\1\2\3")  # 20,240,131
    cells = sample(column.drop_null(), 40).to_pylist()
    if 2 * sum(_NUMERIC.fullmatch(cell) is not None for cell in cells) > len(cells):
        return _from_numbers(column, order)
    for pattern, usual in _RESPELLINGS if any(_RESPELLED.search(cell[:80]) for cell in cells) else ():
        column = pc.replace_substring_regex(column, pattern, usual)
    return _from_text(column, order)
