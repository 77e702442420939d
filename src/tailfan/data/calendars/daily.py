"""Calendars of daily and slower bars."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tailfan.data.calendars.exchanges import Exchange


@dataclass(frozen=True)
class TradingDays:
    """An exchange's week, less its holidays."""

    exchange: Exchange

    @property
    def name(self) -> str:
        return self.exchange.name

    def is_open(self, days: np.ndarray) -> np.ndarray:
        return np.is_busday(days, self.exchange.week, self.exchange.holidays(days.min(), days.max()))

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        days = times.astype("datetime64[D]")
        if not days.size:
            return times
        holidays = self.exchange.holidays(days.min(), days.max() + np.timedelta64(2 * steps + 30, "D"))
        return np.busday_offset(days, steps, "backward", self.exchange.week, holidays).astype("datetime64[ns]")


@dataclass(frozen=True)
class Periods:
    """Bars a week apart, or else `months` apart, on the origin's day of the month or at the month's end."""

    name: str
    months: int = 0

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        if not self.months:
            return times + np.timedelta64(7 * steps, "D")
        month = times.astype("datetime64[M]")
        target = month + np.timedelta64(steps * self.months, "M")
        end = (target + np.timedelta64(1, "M")).astype("datetime64[ns]") - np.timedelta64(1, "D")
        return np.where(times - month >= np.timedelta64(25, "D"), end, target + (times - month))


Plan = tuple[np.ndarray, tuple[TradingDays | Periods, ...]]


@dataclass(frozen=True, eq=False)
class Succession:
    """Calendars that each hold from a starting day. The first also holds before that, and the last for ever.

    `plan` gives the days and the calendars. It runs on first use, since loading every holiday list takes as long as
    reading a million rows.
    """

    plan: Callable[[], Plan]

    @cached_property
    def _planned(self) -> Plan:
        return self.plan()

    @property
    def calendars(self) -> tuple[TradingDays | Periods, ...]:
        return self._planned[1]

    @property
    def name(self) -> str:
        return self.calendars[-1].name

    def apply(self, days: np.ndarray, answer: Callable[[TradingDays | Periods, np.ndarray], np.ndarray]) -> np.ndarray:
        """A stamp for each of `days`, from `answer(calendar, mask)` with the calendar that holds on the masked days."""
        distinct = list(dict.fromkeys(self.calendars))
        codes = np.array([distinct.index(calendar) for calendar in self.calendars])
        held = codes[np.searchsorted(self._planned[0][1:], days, side="right")]
        stamps = np.empty(days.shape, "datetime64[ns]")
        for code, calendar in enumerate(distinct):
            if (mask := held == code).any():
                stamps[mask] = answer(calendar, mask)
        return stamps

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        return self.apply(times.astype("datetime64[D]"), lambda calendar, mask: calendar.shift(times[mask], steps))
