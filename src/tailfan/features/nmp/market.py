"""The built-in prediction: when it is issued, and what each issue says of the bars to come."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from tailfan.core.bars import Bars, IntradayCalendar
from tailfan.core.errors import InputError
from tailfan.core.filters import lagged, smooth
from tailfan.features.nmp.seasonal import Seasonal, seasonal

ISSUE_TIME = np.timedelta64(16, "h")
HISTORY = 200  # The bars that come before any forecast.


def calendar_of(bars: Bars) -> IntradayCalendar:
    if bars.interval is None:
        raise InputError("has daily bars, but the intraday paper's models need intraday ones, such as 30-minute bars")
    return cast(IntradayCalendar, bars.calendar)


def _ranges(bars: Bars) -> np.ndarray | None:
    """ln(high / low); None if there are none, or if the first bars show them to be mere copies of the close."""
    if bars.high is None or bars.low is None or (bars.high[:HISTORY] == bars.low[:HISTORY]).all():
        return None
    return np.log(bars.high / bars.low)


def realised(bars: Bars) -> np.ndarray:
    """Parkinson's estimate of each bar's volatility, ln(high / low) / √(4 ln 2). Without ranges, the return's size."""
    ranges = _ranges(bars)
    return np.abs(bars.returns) if ranges is None else ranges / np.sqrt(4 * np.log(2))


def issues(bars: Bars) -> tuple[np.ndarray, np.ndarray]:
    """The rows at which a prediction is issued, and the position among them of the latest one known at each bar.

    That is each day's last bar to end by 16:00, or its last bar if none does. Where the file lacks that bar, the one
    before it takes its place as soon as a later bar shows the gap.
    """
    calendar = calendar_of(bars)

    def clock(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        days = calendar.days(times)
        return days, calendar.ends(times) - days <= ISSUE_TIME

    (days, early), (next_days, next_early) = clock(bars.times), clock(calendar.shift(bars.times, 1))
    eligible = early | ~early[np.searchsorted(days, days)]
    planned = eligible & ((next_days != days) | (early & ~next_early))
    found = eligible & np.append((days[1:] != days[:-1]) | (early[:-1] & ~early[1:]), False)
    rows = np.flatnonzero(planned | found)
    return rows, np.searchsorted(rows + ~planned[rows], np.arange(len(bars)), side="right") - 1


@dataclass(frozen=True, eq=False)
class Step:
    """The latest prediction at each bar, for the bar some steps later, which is stamped `valid`.

    `price` is its log price less the origin's, and `change` its own log return. `within` is the variance of the bar
    itself, and `gap` that of the night before it. `nights` counts the days that open on the way, and `closed` the
    calendar days on which the market was shut just before the bar's day.
    """

    valid: np.ndarray
    slots: np.ndarray
    nights: np.ndarray
    closed: np.ndarray
    price: np.ndarray
    change: np.ndarray
    within: np.ndarray
    gap: np.ndarray
    volume: np.ndarray


class Market:
    """A symbol's daily issues. `latest` is the one in force at each bar, and `ready` whether there is one yet."""

    def __init__(self, bars: Bars) -> None:
        self.bars, self.calendar = bars, calendar_of(bars)
        self.days, self.slots = self.calendar.days(bars.times), self.calendar.slots(bars.times)
        self.rows, latest = issues(bars)
        if not len(self.rows):
            raise InputError("too little history: the intraday paper's models need several whole days")
        self.latest, self.cycles = np.maximum(latest, 0), np.searchsorted(self.rows, np.arange(len(bars)))
        self.variance = self.seasonal(realised(bars) ** 2)
        self.volume = self.seasonal(np.full(len(bars), np.nan) if bars.volume is None else bars.volume)
        self.ready = (latest >= 0) & np.isfinite(self.variance.following[self.latest])
        self.opening = np.append(False, self.days[1:] != self.days[:-1])
        # Without ranges, a day's first bar holds the gap already.
        self.gaps = np.zeros(len(bars))
        if _ranges(bars) is not None:
            opens = bars.close if bars.open is None else bars.open
            self.gaps = np.where(self.opening, np.log(opens / lagged(bars.close)), 0.0)
        nightly = np.bincount(self.cycles, self.gaps**2) / lagged(self.variance.total(np.arange(self.cycles[-1] + 1)))
        self._gap_share = np.nan_to_num(smooth(np.minimum(nightly, 8), 120))

    def seasonal(self, values: np.ndarray) -> Seasonal:
        return seasonal(values, self.cycles, self.slots, self.calendar.slot_count)

    def steps(self, count: int) -> Iterator[Step]:
        """The prediction 1 to `count` bars after every bar. The diffusion has no drift, so its mean stays put."""
        bars, latest, issued = self.bars, self.latest, self.rows[self.latest]
        price, day, nights = np.log(bars.close[issued] / bars.close), self.days, np.zeros(len(bars), int)
        first = np.searchsorted(day, day)
        closed = np.maximum((day - day[np.maximum(first - 1, 0)]).astype(int) - 1, 0)
        for step in range(1, count + 1):
            valid = self.calendar.shift(bars.times, step)
            following, slots = self.calendar.days(valid), self.calendar.slots(valid)
            opens = following != day
            closed, nights, day = np.where(opens, (following - day).astype(int) - 1, closed), nights + opens, following
            ahead = np.maximum(nights + (self.days != self.days[issued]), 1)
            total = np.where(self.ready, self.variance.total(latest, ahead), np.nan)
            within, gap = total * self.variance.shares[latest, slots], total * self._gap_share[latest] * opens
            volume = self.volume.total(latest, ahead) * self.volume.shares[latest, slots]
            yield Step(valid, slots, nights, closed, price, np.zeros(len(bars)), within, gap, volume)
