"""A venue's daily price limit, as bounds on the log return."""

from typing import cast

import numpy as np

from tailfan.core.bars import Bars, IntradayCalendar

TICK = 0.002  # A limit price is rounded to the tick, so a close this near the limit is at it.


def bounds(bars: Bars, horizons: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest possible log return from each bar at each horizon. Limits compound by the day."""
    days = np.broadcast_to(horizons, (len(bars), len(horizons)))
    if bars.limit is None:
        return -np.inf * days, np.inf * days
    down, up = np.log1p(-bars.limit), np.log1p(bars.limit)
    if bars.interval is None:
        return down * days, up * days
    days, closed = _days_ahead(bars, horizons)
    # Until the day is over, its band is measured from the previous close. The first day's may lie anywhere.
    moved = day_move(bars)
    below = np.where(np.isnan(moved), down - up, np.minimum(down - moved, 0)) * ~closed
    above = np.where(np.isnan(moved), up - down, np.maximum(up - moved, 0)) * ~closed
    return below[:, None] + down * days, above[:, None] + up * days


def reached(moves: np.ndarray, lower: np.ndarray | float, upper: np.ndarray | float) -> np.ndarray:
    """+1 where a log return is at the upper bound, -1 at the lower, and 0 elsewhere."""
    return (moves >= upper - TICK).astype(np.int8) - (moves <= lower + TICK)


def day_move(bars: Bars) -> np.ndarray:
    """The log return of each intraday bar's close from the previous day's; NaN on the first day."""
    days = cast(IntradayCalendar, bars.calendar).days(bars.times)
    before = np.searchsorted(days, days) - 1
    return np.where(before >= 0, np.log(bars.close / bars.close[before]), np.nan)


def _days_ahead(bars: Bars, horizons: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """How many trading days open within each horizon, and whether one opens with the next bar."""
    calendar = cast(IntradayCalendar, bars.calendar)
    day, opened, counts = calendar.days(bars.times), np.zeros(len(bars), int), {}
    for step in range(1, max(horizons) + 1):
        following = calendar.days(calendar.shift(bars.times, step))
        day, opened = following, opened + (following != day)
        if step == 1 or step in horizons:
            counts[step] = opened
    return np.column_stack([counts[horizon] for horizon in horizons]), counts[1] > 0
