"""Days that will be eventful: given ahead by the user, or inferred from a symbol's own rhythm."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity
from tailfan.features.volume import abnormal_volume

_QUARTERS = (91, 182, 273, 364)
_YEARS = (364, 728, 1092)
_LONGEST = _YEARS[-1] + 8
_AROUND = 14  # Days on either side of an event. They are all past by the time that it is looked back on.


def _at_the_close(bars: Bars, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """On intraday bars, news of a coming day matters to the overnight gap."""
    clock = activity(bars).clock
    return {name: column * clock.overnight for name, column in columns.items()} if clock else columns


@dataclass(frozen=True)
class Events(Feature):
    """For each kind of `--events` date: how soon the next is, and whether one has just passed.

    News that comes after the close moves the bar after its date, so that bar is marked too. Kinds in `without` give
    zeros.
    """

    reads = ("--events",)
    without: tuple[str, ...] = ()

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves, columns = activity(bars), dict[str, np.ndarray]()
        for kind in sorted(bars.events):
            dates = bars.events[kind].astype(int)[: 0 if kind in self.without else None]
            passed, reached, week, month = (
                dates.searchsorted(day, side="right")
                for day in (moves.day, moves.next_day, moves.day + 7, moves.day + 28)
            )
            columns |= {
                f"{kind} next": 10.0 * (reached > passed),
                f"{kind} today": 10.0 * (passed > dates.searchsorted(moves.day)),
                f"{kind} this week": 4.0 * (week > reached),
                f"{kind} this month": 2.0 * (month > reached),
                f"{kind} last week": 2.0 * (dates.searchsorted(moves.day) > dates.searchsorted(moves.day - 7)),
            }
        return _at_the_close(bars, columns)


@dataclass(frozen=True)
class Recurrence(Feature):
    """Whether the coming day, week and month were eventful whole quarters ago: results days keep their weekday.

    An event is a wide bar, above all a wide gap, on heavy volume. One that has just come is no longer due. A run of
    them is a crisis, which keeps no calendar, so it counts for less than one alone.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        size = moves.path
        if bars.open is not None:
            size = 0.5 * size + np.abs(np.log(bars.open / lagged(bars.close))) / moves.season
        surprise = np.nan_to_num(2 * np.log(size / lagged(moves.level) + 0.3))
        event = (0.5 * (surprise + abnormal_volume(bars) - 3.5)).clip(0, 1) / (
            moves.clock.slots**0.5 if moves.clock else 1
        )
        today = moves.day - moves.day[0]
        following = today + np.minimum(moves.next_day - moves.day, 40)
        every = np.bincount(today, event)
        crowd = np.convolve(every, np.ones(2 * _AROUND + 1))[_AROUND:-_AROUND]
        by_day = every / np.maximum(crowd, 1) ** 2
        usual = np.concatenate([np.zeros(_AROUND + 1), smooth(by_day, 365)])[today]
        total = np.concatenate([np.zeros(_LONGEST + 1), by_day.cumsum()])

        def earlier(lags: tuple[int, ...]) -> np.ndarray:
            """The running total up to each day, averaged over lags that are all longer than any look ahead."""
            return reduce(np.add, (total[_LONGEST - lag :][: len(by_day) + 60] for lag in lags)) / len(lags)

        def over(running: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
            return running[last + 1] - running[np.maximum(first, 0)]

        quarters, years = earlier(_QUARTERS), earlier(_YEARS)
        both = (4 * quarters + 3 * years) / 7
        slipped = earlier(tuple(lag + slip for lag in _QUARTERS + _YEARS[1:] for slip in (-7, 0, 7)))
        recent = over(np.append(0, every.cumsum()), today - 25, today - 1) + event
        due, month = np.exp(-2 * recent), over(both, following, today + 28) - 28 * usual
        quarterly, yearly = over(quarters, following, following), over(years, following, following)
        columns = {
            "quarterly day": 20 * due * (quarterly - usual),
            "yearly day": 20 * due * (yearly - usual),
            "both days": 15 * np.sqrt(np.abs(quarterly * yearly)),
            "same weekday": 40 * due * (over(slipped, following, following) - usual),
            "season": 4 * due * (over(both, following - 8, following + 8) - 17 * usual),
            "eventful week": 10 * due * (over(both, following, today + 7) - 7 * usual),
            "eventful month": 3 * month,
            "due this month": 4 * due * month,
            "recent event": 1.5 * (recent - 25 * usual),
        }
        return _at_the_close(bars, {name: column.clip(-8, 8) for name, column in columns.items()})
