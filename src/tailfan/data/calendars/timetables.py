"""Finding the timetable that intraday stamps follow. Their first seven days settle it, and no later row counts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tailfan.data.calendars.clock import DAY, changes, convert, dates, weekdays
from tailfan.data.calendars.exchanges import COMMON, EVERY_DAY, NYSE, SUNDAY_TO_FRIDAY, WEEKDAYS, Exchange
from tailfan.data.calendars.intraday import Timetable

_HOUR = DAY // 24
_FIRST_DAYS = 7


class _Fit(NamedTuple):
    """`cover` is the share of the table's slots that the stamps fill; `score` also counts the stamps that stray."""

    score: float
    cover: float
    place: Exchange
    table: Timetable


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
    activity: np.ndarray,
    interval: int,
    zone: str | None,
    exchange: Exchange | None,
    stamps: str | None,
    extended: bool,
) -> tuple[Timetable, Exchange]:
    """The timetable of `times`, and the exchange whose trading days to assume until the bars show otherwise.

    `activity` is each bar's volume, range or size of move. With `extended`, slots outside the session are included.
    """
    head = _head(times)
    activity = np.nan_to_num(activity[: len(head)])
    fits = _fits(head.tobytes(), interval, zone, exchange, stamps)
    best = _choose(fits, head, activity, bool(exchange))
    if best is None:
        return _learn(head, interval, zone, exchange, stamps)
    table, place = best.table, best.place
    rivals = [fit for fit in fits if fit.cover >= best.cover and fit.table.stamp_zone == table.stamp_zone]
    # Where bars run through the open, counting stamps cannot tell starts from ends.
    edges = {fit.table.end_stamped: fit.table for fit in reversed(rivals) if fit.place == place}
    if len(edges) == 2:
        table = edges[_end_stamped(edges[False], head, activity)]
    if place != NYSE and any(fit.place != place and fit.score >= best.score for fit in rivals):
        # Several exchanges keep these hours, so none lends its holidays, and no bar is dropped on their word.
        if not table.covers(table.locate(head)[1]).all():
            return _learn(head, interval, zone, exchange, stamps)
        table, place = replace(table, hours=replace(WEEKDAYS, hours=place.hours)), WEEKDAYS
    return (_extend(table, head) if extended else table), place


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
def _fits(packed: bytes, interval: int, zone: str | None, exchange: Exchange | None, stamps: str | None) -> list[_Fit]:
    """The exchange timetables that fit the stamps well, the best first."""
    head = np.frombuffer(packed, "datetime64[ns]")
    places = [place for place in ([exchange] if exchange else COMMON) if place.code]
    fits = []
    for stamp_zone, place in product([zone] if zone else [None, "UTC"], places):
        local = convert(head, stamp_zone, place.zone)
        seen, counts = np.unique(local.view(np.int64) % DAY, return_counts=True)
        close = place.closes(dates(local[:1]))[0] if place.once else DAY
        # Extended hours are no mark against a named exchange, or against New York from 04:00 to 20:00.
        extended = bool(exchange) or (place == NYSE and seen[0] >= 4 * _HOUR and seen[-1] <= 20 * _HOUR)
        outside = (seen < place.sessions[0][0]) | (seen > place.sessions[-1][1])
        for (starts, stops), end in product(_layouts(place, interval), [stamps == "end"] if stamps else [False, True]):
            expected = (stops if end else starts)[starts < close]
            hit = expected[np.searchsorted(expected[:-1], seen)] == seen
            cover = hit.sum() / len(expected)
            stray = counts[~hit].sum() / len(head)
            excused = counts[~hit & outside].sum() / len(head) * extended
            if cover >= (0.9 if exchange else 0.97) and stray - excused <= 0.15:
                # Stamps without a zone are taken as UTC only if the exchange's own clock fits clearly worse.
                score = cover - stray + 0.5 * excused - 0.05 * (stamp_zone != zone)
                table = Timetable(interval, starts, stops, end, place.zone, stamp_zone, place)
                fits.append(_Fit(score, cover, place, table))
    return sorted(fits, key=lambda fit: -fit.score)


def _choose(fits: list[_Fit], head: np.ndarray, activity: np.ndarray, named: bool) -> _Fit | None:
    """The best fit on some clock, if the bars that it leaves out are quiet enough to be extended hours."""
    chosen, sharpest = None, 0.0
    for stamp_zone in dict.fromkeys(fit.table.stamp_zone for fit in fits):
        fit = next(fit for fit in fits if fit.table.stamp_zone == stamp_zone)
        moments = fit.table.locate(head)[1]
        inside = fit.table.covers(moments)
        if inside.mean() > 0.92:
            return chosen or fit
        contrast = 1.0
        if activity.any():
            contrast = activity[inside].mean() / (activity[~inside].mean() + 1e-9 * activity.max())
        trusted = named or (moments.min() <= 4.5 * _HOUR and moments.max() >= 19 * _HOUR)
        if contrast >= (0.8 if trusted else 2) and contrast > 1.5 * sharpest:
            chosen, sharpest = fit, contrast
    return chosen


def _end_stamped(table: Timetable, head: np.ndarray, activity: np.ndarray) -> bool:
    """Whether the bar stamped at the open is too quiet to start there, or New York's stamps run to its last end."""
    moments = table.locate(head)[1]
    if table.hours == NYSE and moments.max() == 20 * _HOUR and moments.min() > 4 * _HOUR:
        return True
    at_open, after = (activity[moments == edge].sum() for edge in (table.starts[0], table.stops[0]))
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
