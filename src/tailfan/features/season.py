"""The rhythm of the trading day, learned from earlier days alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from tailfan.core.bars import Bars, IntradayCalendar
from tailfan.core.filters import smooth


@dataclass(frozen=True, eq=False)
class Clock:
    """Each intraday bar's `day` (counted from 0) and `slot`, and the slot of the bar that the timetable puts next.

    `slot_after` gives the slot any number of bars on.
    """

    day: np.ndarray
    slot: np.ndarray
    following: np.ndarray
    overnight: np.ndarray
    slots: int
    slot_after: Callable[[int], np.ndarray]

    @classmethod
    def of(cls, bars: Bars) -> Self | None:
        """None for daily bars."""
        calendar = bars.calendar
        if bars.interval is None or not isinstance(calendar, IntradayCalendar):
            return None
        days, later = calendar.days(bars.times), calendar.shift(bars.times, 1)
        day = np.unique(days, return_inverse=True)[1]
        overnight = calendar.days(later) > days
        slot_after = cache(lambda steps: calendar.slots(calendar.shift(bars.times, steps)).astype(np.int32))
        return cls(day, calendar.slots(bars.times), calendar.slots(later), overnight, calendar.slot_count, slot_after)

    def means(self, values: np.ndarray, half_life: float = 200) -> np.ndarray:
        """Each slot's trailing mean over the days before each day, as (days, slots); NaN until there is one."""
        table = np.full((self.day[-1] + 2, self.slots), np.nan)
        table[self.day + 1, self.slot] = values
        return np.apply_along_axis(smooth, 0, table[:-1], half_life)

    def profile(self, sizes: np.ndarray) -> np.ndarray:
        """Each slot's usual size over that of the average slot, as (days, slots). It starts flat."""
        means = self.means(sizes)
        known = np.isfinite(means)
        average = np.nansum(means, axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
        ratio = np.where(known & (average > 0), means / np.where(average > 0, average, 1), 1)
        trust = np.minimum(1 - 1 / (1 + np.arange(len(means))[:, None] / 2), 0.98)
        return 1 + trust * (ratio - 1)

    def ahead(self, profile: np.ndarray, horizons: tuple[int, ...]) -> np.ndarray:
        """The root mean square of `profile` over the bars that each horizon spans, as (bars, horizons).

        A target whose slot is later than a count of full days gives lies past a half day, which lacks the last slots.
        """
        running = np.pad(np.cumsum(profile**2, axis=1), ((0, 0), (1, 0)))
        day, first = self.day[:, None], self.following[:, None]
        reached = np.column_stack([self.slot_after(steps) for steps in horizons])
        skipped = (reached + 1 - first - horizons) % self.slots
        whole, last = np.divmod(first + horizons + skipped, self.slots)
        total = (whole - 1) * running[day, -1] + running[day, self.slots - skipped]
        return np.sqrt((total + running[day, last] - running[day, first]) / horizons)

    def at(self, table: np.ndarray) -> np.ndarray:
        """Each bar's own entry in a table of (days, slots)."""
        return table[self.day, self.slot]

    def next(self, table: np.ndarray) -> np.ndarray:
        """The entry of the slot that comes next."""
        return table[self.day, self.following]
