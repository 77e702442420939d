"""The calendar of intraday bars: one day's timetable, repeated on each trading day."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailfan.data.calendars.clock import DAY, convert, weekdays
from tailfan.data.calendars.daily import Periods, Succession, TradingDays
from tailfan.data.calendars.exchanges import WEEKDAYS, Exchange


@dataclass(frozen=True, eq=False)
class Timetable:
    """Slots from `starts` to `stops`, in nanoseconds after midnight on the clock of `zone`.

    `stamp_zone` is the clock of the stamps; a zone is None where it is unknown. `hours` is the exchange whose
    sessions the slots follow, if any. `week` is when a round-the-clock market opens on Sunday and shuts on Friday.
    """

    interval: int
    starts: np.ndarray
    stops: np.ndarray
    end_stamped: bool
    zone: str | None = None
    stamp_zone: str | None = None
    hours: Exchange | None = None
    week: tuple[int, int] = (0, DAY)

    def locate(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The trading day of each bar, and a time of day that lies within the bar."""
        moments = convert(times, self.stamp_zone, self.zone).astype("datetime64[ns]", copy=False).view(np.int64)
        moments = moments - int(self.end_stamped)
        days = moments // DAY
        return days.view("datetime64[D]"), moments - days * DAY

    def slots(self, moments: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.stops[:-1], moments, side="right")

    def covers(self, moments: np.ndarray) -> np.ndarray:
        """Whether each time of day lies in a slot."""
        opens = np.append(True, self.starts[1:] != self.stops[:-1])
        inside = np.zeros(len(moments), bool)
        for start, stop in zip(self.starts[opens], self.stops[np.roll(opens, -1)], strict=True):
            inside |= (moments >= start) & (moments < stop)
        return inside

    def closes(self, days: np.ndarray) -> np.ndarray:
        """When trading stops on each of `days`. Extended hours are as much shorter as the regular ones."""
        span = np.arange(days.min(), days.max() + np.timedelta64(1, "D"))
        if self.hours is None:
            closes = np.where(weekdays(span) == 4, self.week[1], DAY)
        else:
            regular = self.hours.sessions[-1][1]
            closes = self.hours.closes(span) + (self.stops[-1] - regular if self.starts[-1] >= regular else 0)
        return closes[(days - span[0]).view(np.int64)]

    def ends(self, days: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """The time of day at which each slot ends on its day: sooner than usual if the market shuts within it."""
        closes = self.closes(days)
        return np.where(self.starts[slots] < closes, np.minimum(self.stops[slots], closes), self.stops[slots])

    def stamps(self, days: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """The stamps that the input would give these slots."""
        moments = self.stops[slots] if self.end_stamped else self.starts[slots]
        if self.end_stamped and self.hours and self.stops[-1] == self.hours.sessions[-1][1]:
            moments = self.ends(days, slots)
        return convert(days + moments.view("timedelta64[ns]"), self.zone, self.stamp_zone)

    def coarser(self, interval: int) -> Self:
        """Slots of `interval`, counted from the open of each session. A session's last one may be short."""
        opens = np.append(True, self.starts[1:] != self.stops[:-1])
        if self.hours:
            opens |= np.isin(self.starts, self.hours.sessions)
        places = np.arange(len(opens))
        first = (places - np.maximum.accumulate(places * opens)) % (interval // self.interval) == 0
        return replace(self, interval=interval, starts=self.starts[first], stops=self.stops[np.roll(first, -1)])


@dataclass(frozen=True, eq=False)
class Sessions:
    """An `IntradayCalendar`. A day on which there is a bar counts as open for the rest of its timetable."""

    timetable: Timetable
    trading_days: Succession

    @property
    def name(self) -> str:
        return self.trading_days.name

    @property
    def slot_count(self) -> int:
        return len(self.timetable.starts)

    def slots(self, times: np.ndarray) -> np.ndarray:
        return self.timetable.slots(self.timetable.locate(times)[1])

    def days(self, times: np.ndarray) -> np.ndarray:
        return self.timetable.locate(times)[0]

    def ends(self, times: np.ndarray) -> np.ndarray:
        table = self.timetable
        days, moments = table.locate(times)
        if not len(days):
            return times
        own = moments + (1 if table.end_stamped else table.interval)
        ends = np.where(table.covers(moments), np.maximum(table.ends(days, table.slots(moments)), moments + 1), own)
        return days + ends.view("timedelta64[ns]")

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        days, moments = self.timetable.locate(times)
        return self.trading_days.apply(
            days, lambda calendar, mask: self._shift(calendar, days[mask], moments[mask], steps)
        )

    def _shift(self, calendar: TradingDays | Periods, days: np.ndarray, moments: np.ndarray, steps: int) -> np.ndarray:
        """Number every slot of every open day, and count on from each origin."""
        table = self.timetable
        reach = np.timedelta64(4 * steps // self.slot_count + 30, "D")
        span = np.arange(days.min(), days.max() + reach)
        first = np.searchsorted(table.stops, np.where(weekdays(span) == 6, table.week[0], 0), side="right")
        last = np.searchsorted(table.starts, table.closes(span))
        is_open = (calendar if isinstance(calendar, TradingDays) else TradingDays(WEEKDAYS)).is_open(span)
        before = np.append(0, np.cumsum(is_open * (last - first)))
        today = (days - span[0]).view(np.int64)
        done = np.searchsorted(table.starts, moments, side="right")
        beyond = steps - np.maximum(last[today] - done, 0)
        number = before[today + 1] + np.maximum(beyond, 1) - 1
        later = np.searchsorted(before, number, side="right") - 1
        slots = np.where(beyond > 0, first[later] + number - before[later], done + steps - 1)
        return table.stamps(span[np.where(beyond > 0, later, today)], slots)
