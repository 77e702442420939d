"""Reading a calendar from the days on which a symbol has traded so far.

The choice is reviewed every ten bars, from those bars and earlier ones, and holds until the next review.
"""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from tailfan.data.calendars.clock import changes, weekdays
from tailfan.data.calendars.daily import Periods, Plan, Succession, TradingDays
from tailfan.data.calendars.exchanges import COMMON, EVERY_DAY, SUNDAY_TO_FRIDAY, WEEKDAYS, Exchange

_PERIODS = (
    (6, 8, Periods("weekly")),
    (27, 34, Periods("monthly", 1)),
    (87, 95, Periods("quarterly", 3)),
    (360, 370, Periods("yearly", 12)),
)
_WEEKS = (
    EVERY_DAY,
    replace(WEEKDAYS, name="Monday to Saturday", week="1111110"),
    SUNDAY_TO_FRIDAY,
    replace(WEEKDAYS, name="Sunday to Thursday", week="1111001"),
)
_HOLIDAY_MEMORY = 750
_WEEK_MEMORY = 60
_LONGEST_HOLIDAY = 12


def infer(days: np.ndarray, exchange: Exchange | None, fallback: Exchange = WEEKDAYS) -> Succession:
    """The calendar for bars on `days`: that of `exchange`, or else the one that they show, or else of `fallback`."""
    return _shared(days.tobytes(), exchange, fallback)


def typical_gaps(gaps: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The median of the `count` (odd) gaps that lead up to each of `rows`, or of as many as there are."""
    return np.sort(gaps[(rows[:, None] - 1 - np.arange(count)) % rows[:, None]], axis=1)[:, count // 2]


@lru_cache(maxsize=64)
def _shared(packed: bytes, exchange: Exchange | None, fallback: Exchange) -> Succession:
    return Succession(partial(_plan, packed, exchange, fallback))


def _plan(packed: bytes, exchange: Exchange | None, fallback: Exchange) -> Plan:
    days = np.frombuffer(packed, "datetime64[D]")
    gaps = np.diff(days.view(np.int64))
    reviews = np.append([3, 6], np.arange(10, len(days), 10))
    reviews = reviews[reviews < len(days)]
    options: list[TradingDays | Periods] = [TradingDays(exchange or fallback)]
    choice = np.zeros(len(reviews), int)

    def prefer(calendar: TradingDays | Periods, where: np.ndarray) -> None:
        if where.any():
            if calendar not in options:
                options.append(calendar)
            choice[where] = options.index(calendar)

    if exchange is None and len(reviews):
        weekday = weekdays(days)
        if (gaps > np.where(weekday[:-1] == 4, 3, 1)).any():
            for candidate, where in zip(COMMON, _by_holidays(days, gaps, reviews), strict=True):
                prefer(TradingDays(candidate), where)
        if weekday.max() > 4:
            for week, where in zip(_WEEKS, _by_weekends(weekday, reviews), strict=True):
                prefer(TradingDays(week), where)
    spacing = typical_gaps(gaps, reviews, 9)
    for least, most, period in _PERIODS:
        prefer(period, (spacing >= least) & (spacing <= most))
    choice = np.append(0, choice)
    starts = changes(choice)
    return days[np.append(0, reviews)[starts]], tuple(options[code] for code in choice[starts])


def _recent(events: np.ndarray, rows: np.ndarray, reviews: np.ndarray, memory: int) -> np.ndarray:
    """The sum of the `events` (last axis), seen at `rows`, in the `memory` bars up to each review."""
    total = np.zeros((*events.shape[:-1], len(rows) + 1), np.int32)
    np.cumsum(events, axis=-1, out=total[..., 1:])
    now, then = (np.searchsorted(rows, edge, side="right") for edge in (reviews, reviews - memory))
    return total[..., now] - total[..., then]


@lru_cache(maxsize=8)
def _holiday_table(first: np.datetime64, last: np.datetime64) -> tuple[np.ndarray, np.ndarray]:
    """The weekdays that are a holiday anywhere, and which exchanges shut on each."""
    lists = [exchange.holidays(first, last) for exchange in COMMON]
    days = np.unique(np.concatenate(lists))
    days = days[weekdays(days) < 5]
    return days, np.array([np.isin(days, holidays) for holidays in lists])


def _by_holidays(days: np.ndarray, gaps: np.ndarray, reviews: np.ndarray) -> np.ndarray:
    """For each exchange and review, whether its holidays clearly explain the missing weekdays best."""
    holidays, shut = _holiday_table(days[0].astype("datetime64[Y]"), days[-1].astype("datetime64[Y]"))
    span = slice(*np.searchsorted(holidays, days[[0, -1]], side="right"))
    holidays, shut = holidays[span], shut[:, span]
    rows = np.searchsorted(days, holidays)
    traded = days[rows] == holidays
    hits = _recent(shut & (~traded & (gaps[rows - 1] <= _LONGEST_HOLIDAY)), rows, reviews, _HOLIDAY_MEMORY)
    misses = _recent(shut & traded, rows, reviews, _HOLIDAY_MEMORY)
    breaks = np.flatnonzero((gaps > 1) & (gaps <= _LONGEST_HOLIDAY))
    skipped = np.busday_count(days[breaks] + np.timedelta64(1, "D"), days[breaks + 1])
    missing = _recent(skipped, breaks + 1, reviews, _HOLIDAY_MEMORY)
    score = hits - misses
    best = score == score.max(axis=0)
    return best & (best.sum(axis=0) == 1) & (score >= 4) & (5 * misses <= hits) & (2 * hits >= missing)


def _by_weekends(weekday: np.ndarray, reviews: np.ndarray) -> list[np.ndarray]:
    """For each of `_WEEKS` and each review, whether recent weekend bars are the rule that it describes."""
    rows = np.flatnonzero(weekday >= 4)
    counts = _recent(weekday[rows] == np.array([[4], [5], [6]]), rows, reviews, _WEEK_MEMORY)
    friday, saturday, sunday = (counts >= np.minimum(reviews, _WEEK_MEMORY) / 12) & (reviews >= 6)
    return [saturday & sunday, saturday & ~sunday, sunday & ~saturday & friday, sunday & ~saturday & ~friday]
