"""What the calendar says about the bars ahead."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tailfan.core.bars import Bars, Calendar
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity


def _holiday(day: np.ndarray, following: np.ndarray) -> np.ndarray:
    """Whether a break other than a weekend parts two bars, less how often it has: on weekly bars it always does."""
    closed = ((following - day != 1) & (following - day != 3)).astype(float)
    return closed - smooth(closed, 250)


@lru_cache(maxsize=4)
def _of_dates(calendar: Calendar, packed: bytes) -> dict[str, np.ndarray]:
    """The columns that depend on the dates alone, which most symbols of a panel share."""
    times = np.frombuffer(packed, "datetime64[ns]")
    stamps = times, calendar.shift(times, 1), calendar.shift(times, 2)
    day, following, second = (one.astype("datetime64[D]").astype(int) for one in stamps)
    weekday, months = (day + 3) % 7, times.astype("datetime64[M]")
    date = day - months.astype("datetime64[D]").astype(int) + 1
    return {
        "days to next bar": np.log((following - day).clip(1, 10)),
        "days from last bar": np.log(np.diff(day, prepend=day[0]).clip(1, 10)),
        "weekday": (np.minimum(weekday, 4) - 2) / 2,
        "midweek": 1.5 * ((weekday == 2) | (weekday == 3)),
        "turn of the month": 2.0 * ((date >= 25) | (date == 1)),
        "year end": 2.0 * ((months.astype(int) % 12 == 11) & (date >= 20)),
        "after a holiday": 4 * _holiday(day, following),
        "before a holiday": 4 * _holiday(following, second),
    }


@dataclass(frozen=True)
class Timing(Feature):
    """The days until the next bar, holidays and the time of week, month and year; for intraday bars, the time of day.

    Prices tend to rise on either side of a holiday, and the last move before a break tends to go on after it.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        gap = moves.next_day - moves.day
        if clock := moves.clock:
            # The overnight gap is a market of its own: it has fatter tails, and follows earlier gaps.
            night, surprise = clock.overnight, np.log(moves.close / lagged(moves.level) + 0.5) - 0.3
            gaps = smooth(np.where(clock.slot == 0, surprise, np.nan), 10 * clock.slots)
            through, slow, fast = (
                clock.following / clock.slots - 0.5,
                *(np.log(size / moves.level + 0.1) for size in (moves.usual, smooth(moves.path, 3))),
            )
            wide = np.log(moves.path / lagged(moves.level) + 0.2)
            lately, usually = (np.nan_to_num(clock.next(clock.means(wide, life))) for life in (5, 30))
            return {
                "through the day": 2 * through,
                "midday": 8 * through**2 - 0.7,
                "usual through the day": 4 * through * slow,
                "range through the day": 4 * through * fast,
                "this time lately": 4 * lately,
                "this time usually": 8 * usually,
                "range at this time": 8 * np.log(clock.next(moves.path_profile / moves.profile)),
                "overnight": 4.0 * night,
                "weekend": 2.0 * (gap > 1),
                "earlier gaps": 8 * night * np.nan_to_num(gaps),
                "overnight usual": 3 * night * np.log(moves.usual / moves.level),
                "overnight range": 3 * night * np.log(smooth(moves.path, 3) / moves.level + 0.05),
                "after the open": 2.0 * (clock.following == 1),
                "opening range": 2 * (clock.following == 1) * np.log(moves.path / moves.level + 0.1),
                "last bar": 2.0 * (clock.following == clock.slots - 1),
                "time of day": 3 * np.log(moves.ahead((1,))[:, 0]),
            }
        onward = 2 * (gap > 1) * moves.scaled(bars.returns).clip(-2.5, 2.5)
        return _of_dates(bars.calendar, bars.times.tobytes()) | {"return before a break": onward}
