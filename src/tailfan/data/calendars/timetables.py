"""Finding the timetable that intraday stamps follow. Their first seven days settle it, and no later row counts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tailfan.data.calendars.clock import DAY, changes, convert, dates, weekdays
from tailfan.data.calendars.exchanges import COMMON, EVERY_DAY, NYSE, SUNDAY_TO_FRIDAY, WEEKDAYS, Exchange
from tailfan.data.calendars.intraday import Timetable

_HOUR = DAY // 24
_FIRST_DAYS = 7


def _head(times: np.ndarray) -> np.ndarray:
    early = times[: np.searchsorted(times, times[0] + np.timedelta64(60, "D"))]
    starts = changes(dates(early))
    return early[: starts[_FIRST_DAYS]] if len(starts) > _FIRST_DAYS else early


def spacing(times: np.ndarray) -> int | None:
    """The commonest gap between early stamps, in nanoseconds; None for daily or slower bars."""
    gaps, counts = np.unique(np.diff(_head(times).view(np.int64)), return_counts=True)
    if not len(gaps) or gaps[counts.argmax()] > 20 * _HOUR:
        return None
    return int(gaps[counts.argmax()])


def find(
    times: np.ndarray,
    activity: np.ndarray | None,
    interval: int,
    zone: str | None,
    exchange: Exchange | None,
    stamps: str | None,
    extended: bool,
) -> tuple[Timetable, Exchange]:
    """The timetable of `times`, and the exchange whose trading days to assume until the bars show otherwise.

    `activity` is the volume or range of the early bars. With `extended`, slots outside the session are included.
    """
    head = _head(times)
    matches = _matches(head.tobytes(), interval, zone, exchange, stamps)
    if not matches:
        return _learn(head, interval, zone, exchange, stamps)
    table = matches[0]
    rival = next((match for match in matches if match.end_stamped), None)
    if rival and activity is not None and _quiet_at_open(table, head, activity[: len(head)]):
        table = rival
    places = {match.hours.name for match in matches if match.hours and match.stamp_zone == table.stamp_zone}
    assumed = table.hours if table.hours and len(places - {"TSX"}) <= 1 else WEEKDAYS
    return (_extend(table, head) if extended else table), assumed


def _layouts(exchange: Exchange, interval: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The ways in which vendors cut sessions into bars: from each open, the first open or midnight; trimmed or not."""
    sessions = exchange.sessions
    opens = [start for start, _ in sessions]
    for offsets in dict.fromkeys(
        tuple((start - (start if anchor is None else anchor)) % interval for start in opens)
        for anchor in (None, opens[0], 0)
    ):
        grids = [np.arange(a - offset, b, interval) for (a, b), offset in zip(sessions, offsets, strict=True)]
        trimmed = [np.clip([grid, grid + interval], *session) for grid, session in zip(grids, sessions, strict=True)]
        starts, stops = np.concatenate(trimmed, axis=1)
        yield starts, stops
        if (stops - starts < interval).any():
            whole = np.unique(np.concatenate(grids))
            yield whole, whole + interval


@lru_cache(maxsize=64)
def _matches(
    packed: bytes, interval: int, zone: str | None, exchange: Exchange | None, stamps: str | None
) -> list[Timetable]:
    """The exchange timetables that fit the stamps best, the likeliest first; none if no fit is good."""
    head = np.frombuffer(packed, "datetime64[ns]")
    scored = []
    for stamp_zone in [zone] if zone else [None, "UTC"]:
        for place in [exchange] if exchange else COMMON:
            if not place.code:
                continue
            local = convert(head, stamp_zone, place.zone)
            seen, counts = np.unique(local.view(np.int64) % DAY, return_counts=True)
            close = place.closes(dates(local[:1]))[0] if place.once else DAY
            outside = (seen < place.sessions[0][0] - interval) | (seen > place.sessions[-1][1] + interval)
            # Bars outside the session are no mark against a named exchange, or against New York from 04:00 to 20:00.
            excused = outside & (bool(exchange) or ((place == NYSE) & (seen >= 4 * _HOUR) & (seen <= 20 * _HOUR)))
            if not exchange and not (seen[0] < 8 * _HOUR or seen[-1] > 18 * _HOUR):
                excused[:] = False
            for starts, stops in _layouts(place, interval):
                for end in (False, True) if stamps is None else (stamps == "end",):
                    expected = (stops if end else starts)[starts < close]
                    fits = expected[np.searchsorted(expected[:-1], seen)] == seen
                    cover = fits.sum() / len(expected)
                    stray = counts[~fits & ~excused].sum() / len(head)
                    if cover >= (0.6 if exchange else 0.97) and stray <= (0.3 if exchange else 0.15):
                        # Stamps without a zone are taken as UTC only if the exchange's own clock fits clearly worse.
                        score = cover - stray - 0.05 * (stamp_zone != zone) - 0.02 * (excused.any() and not exchange)
                        table = Timetable(interval, starts, stops, end, place.zone, stamp_zone, place)
                        scored.append((score, table))
    best = max((score for score, _ in scored), default=0)
    matches = [table for score, table in scored if score > best - 1e-9]
    # Where bars run through the open, counting stamps cannot tell starts from ends, so both stay in the running.
    return matches + [
        table
        for score, table in scored
        if best - 0.04 < score <= best - 1e-9 and table.hours == matches[0].hours and table.end_stamped
    ]


def _quiet_at_open(table: Timetable, head: np.ndarray, activity: np.ndarray) -> bool:
    """Whether the bar stamped with the opening time is so quiet that it must end there, and not start there."""
    moments = table.locate(head)[1]
    at_open, after = (np.nansum(activity[moments == edge]) for edge in (table.starts[0], table.stops[0]))
    return bool(at_open < 0.6 * after)


def _extend(table: Timetable, head: np.ndarray) -> Timetable:
    """`table` with slots before the open and after the close, as far as the stamps reach."""
    moments = table.locate(head)[1]
    step = table.interval
    before = np.arange(table.starts[0], moments.min(), -step)[::-1] - step
    after = np.arange(table.stops[-1], moments.max() + 1, step)
    starts, stops = np.concatenate([before, table.starts, after]), np.concatenate([before, table.stops - step, after])
    return replace(table, starts=starts, stops=stops + step)


def _learn(
    head: np.ndarray, interval: int, zone: str | None, exchange: Exchange | None, stamps: str | None
) -> tuple[Timetable, Exchange]:
    """A timetable of the times of day that the stamps themselves use."""
    local = exchange.zone if exchange and exchange.code and zone else zone
    blank = np.zeros(0, np.int64)
    table = Timetable(interval, blank, blank, stamps == "end", local, zone)
    days, moments = table.locate(head)
    seen = np.unique(moments - (interval - 1 if table.end_stamped else 0))
    all_day = exchange == EVERY_DAY or seen[-1] - seen[0] + interval >= 22 * _HOUR
    phase = seen[0] % interval
    starts = np.arange(phase, DAY, interval) if all_day else np.arange(seen[0], seen[-1] + 1, interval)
    if exchange != EVERY_DAY:
        following = np.minimum(np.searchsorted(seen, starts), len(seen) - 1)
        pause = seen[following] - seen[np.maximum(following - 1, 0)] - interval
        starts = starts[(np.abs(seen[following] - starts) < interval) | (pause < 0.75 * _HOUR) | (starts > seen[-1])]
    table = replace(table, starts=starts, stops=starts + interval)
    weekday = weekdays(days)
    if all_day and (weekday == 5).any():
        return table, EVERY_DAY
    if all_day and (weekend := np.flatnonzero((weekday[:-1] == 4) & (weekday[1:] != 4))).size:
        friday, after = weekend[0], weekend[0] + 1
        sunday = weekday[after] == 6
        week = (int(moments[after]) if sunday else 0, int(table.stops[table.slots(moments[friday])]))
        return replace(table, week=week), SUNDAY_TO_FRIDAY if sunday else WEEKDAYS
    return table, WEEKDAYS
