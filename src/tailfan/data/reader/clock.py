"""Whether one symbol's stamps are days or times of day, and on which clock."""

import zoneinfo
from datetime import UTC, datetime, timedelta

import numpy as np

from tailfan.data.calendars.clock import DAY, dates

_HOUR = np.timedelta64(1, "h")
_MARKETS = (
    "America/New_York", "Europe/London", "Europe/Berlin", "America/Chicago", "Australia/Sydney", "Europe/Helsinki",
    "America/Sao_Paulo", "Pacific/Auckland", "America/Los_Angeles", "America/Denver", "America/Mexico_City",
    "America/Santiago", "Asia/Jerusalem", "Africa/Cairo", "Europe/Istanbul", "Europe/Moscow",
)  # fmt: skip


def settle(times: np.ndarray, zone: str | None, offsets: np.ndarray | None) -> tuple[np.ndarray, str | None]:
    """Sorted stamps as a `Table` holds them, and their zone. One row a day is daily, whatever its time of day."""
    days = dates(times)
    if (days.view(np.int64) * DAY == times.view(np.int64)).all():
        return times, None
    if offsets is not None and np.isnan(offsets).any():
        offsets = None
    if offsets is not None and not offsets.any():
        zone, offsets = "UTC", None
    unzoned = zone is None and offsets is None
    if 1 + np.count_nonzero(np.diff(times)) < 1.5 * (1 + np.count_nonzero(np.diff(days))):
        return (_local_days(times, days, zone) if zone == "UTC" or unzoned else days).astype("datetime64[ns]"), None
    return (times, zone) if offsets is None else _zoned(times, offsets)


def _local_days(times: np.ndarray, days: np.ndarray, zone: str | None) -> np.ndarray:
    """An eastern day begins on the evening before in UTC, which shows as bars on Sundays and none on Fridays.

    Stamps that have lost their zone move only from 18:00, when the markets that trade on Sundays have closed. A
    week's last day and a day's last minute are no such start.
    """
    hours = (times - days) / _HOUR
    evening = hours >= 15 if zone else (hours >= 18) & (hours < 23.9)
    later = days + evening.astype("timedelta64[D]")
    fridays, sundays, mondays = (np.is_busday(days[evening], weekmask=day).sum() for day in ("Fri", "Sun", "Mon"))
    if sundays > 2 * fridays and (zone or min(sundays, mondays) > 2):
        return later
    always = np.is_busday(days, weekmask="Sat").any()
    return later if zone and (always or not fridays) and np.isin(hours, (22, 23)).all() else days


def _zoned(times: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, str]:
    """A fixed offset, or a market's zone that changes offset when the stamps do, or else the stamps in UTC."""
    changes = np.flatnonzero(np.diff(offsets))
    if not len(changes):
        hours, minutes = divmod(abs(int(offsets[0])), 60)
        return times, f"{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}"
    utc = times - offsets.astype("timedelta64[m]")
    probes = [
        (datetime.fromtimestamp(int(utc[row].astype(np.int64)) // 10**9, UTC), timedelta(minutes=int(offsets[row])))
        for row in (0, *changes[:200], *changes[:200] + 1, -1)
    ]
    for name in _MARKETS:
        if all(time.astimezone(zoneinfo.ZoneInfo(name)).utcoffset() == offset for time, offset in probes):
            return times, name
    return utc, "UTC"
