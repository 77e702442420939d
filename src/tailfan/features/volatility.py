"""How much the price has been moving, at several speeds, and returns in units of that."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature, Target
from tailfan.features.season import Clock

_FLOOR = 1e-6
_LONG = 500
_TYPICAL = 0.014  # The mean size of a share's daily return.
DEVIATION = 1.35  # A share return's standard deviation over its mean absolute size.


@dataclass(frozen=True, eq=False)
class Activity:
    """The size of each bar's move, with the time of day's `profile` taken out of intraday bars.

    `close` is the size of the return, and `path` the true range, rescaled to the same average. `usual` is their slow
    average, and `level` the size to expect next. `day` and `next_day` number the dates of each bar and, by the
    calendar, of the next. A halted bar counts as a usual one, so that the level does not fade to nothing.
    """

    day: np.ndarray
    next_day: np.ndarray
    clock: Clock | None
    profile: np.ndarray
    path_profile: np.ndarray
    season: np.ndarray
    close: np.ndarray
    path: np.ndarray
    usual: np.ndarray
    level: np.ndarray

    def ahead(self, horizons: tuple[int, ...]) -> np.ndarray:
        """The time of day's effect on the deviation over each horizon."""
        return (
            self.clock.ahead(self.profile, horizons)
            if self.clock
            else np.broadcast_to(1.0, (len(self.close), len(horizons)))
        )

    def scaled(self, move: np.ndarray) -> np.ndarray:
        """A log move within each bar, in expected deviations."""
        return move / (DEVIATION * self.level * self.season)


def _typical(clock: Clock | None) -> float:
    return _TYPICAL / (clock.slots**0.5 if clock else 1)


def _bridged(sizes: np.ndarray, halted: np.ndarray, typical: float) -> np.ndarray:
    """Sizes with the mean of earlier ones in place of a halt's, or the typical one if there are none."""
    if not halted.any():
        return sizes
    return np.where(halted, np.nan_to_num(smooth(np.where(halted, np.nan, sizes), _LONG), nan=typical), sizes)


@lru_cache(maxsize=1)
def activity(bars: Bars) -> Activity:
    clock, close = Clock.of(bars), np.abs(bars.returns)
    close[0] = np.nan
    path_profile = profile = clock.profile(close) if clock else np.ones(1)
    season = clock.at(profile) if clock else profile
    path = close = _bridged(close / season, bars.halted, _typical(clock))
    usual = smooth(close, _LONG) + _FLOOR
    if bars.high is not None and bars.low is not None:
        previous = lagged(bars.close)
        span = np.log(np.maximum(bars.high, previous) / np.minimum(bars.low, previous))
        if clock:
            span = span / clock.at(path_profile := clock.profile(span))
        span = _bridged(span, bars.halted, _typical(clock))
        path = span * usual / (smooth(span, _LONG) + _FLOOR)
    mixed = 0.25 * close + 0.75 * path
    level = 0.2 * smooth(mixed, 2) + 0.35 * smooth(mixed, 8) + 0.35 * smooth(mixed, 40) + 0.1 * usual
    day, next_day = (
        times.astype("datetime64[D]").astype(int) for times in (bars.times, bars.calendar.shift(bars.times, 1))
    )
    return Activity(day, next_day, clock, profile, path_profile, season, close, path, usual, level)


@dataclass(frozen=True)
class ScaledReturn(Target):
    """The log return over a forecast of its deviation, which leans on slower averages the longer the horizon."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        moves, steps = activity(bars), np.array(horizons)[:, None]
        slow = 0.5 * (smooth(0.25 * moves.close + 0.75 * moves.path, 60) + moves.usual)
        lasting = (1 - 0.95**steps) / (0.05 * steps)
        size = DEVIATION * np.sqrt(steps) * (lasting * moves.level + (1 - lasting) * slow)
        return size.T * moves.ahead(horizons)


@dataclass(frozen=True)
class Volatility(Feature):
    """Log ratios of trailing move sizes to the expected one, and the symbol's own record against that expectation.

    The record does the work of a per-symbol offset in a pooled model, and needs no refit for a new symbol.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)

        def ratio(size: np.ndarray) -> np.ndarray:
            return np.log((size / moves.level + 0.1) / 1.1)

        columns = {"usual": 2 * ratio(moves.usual), "range": 2 * ratio(moves.path)}
        columns |= {f"range {life}": 4 * ratio(smooth(moves.path, life)) for life in (5, 20, 100)}
        columns["move 3"] = 3 * ratio(smooth(moves.close, 3))
        columns["size"] = np.minimum(moves.close / (DEVIATION * moves.level), 5) - 0.7
        columns["level"] = 2 * np.log(moves.level / _typical(moves.clock)).clip(-1.5, 1.5)
        if bars.high is not None and bars.low is not None:
            # Movement within the day lasts, while a gap mostly does not.
            span = np.log(bars.high / bars.low)
            span = span / moves.clock.at(moves.clock.profile(span)) if moves.clock else span
            within = np.log(span / (smooth(span, _LONG) + _FLOOR) + 0.1)
            base = np.log(moves.usual / moves.level)
            columns |= {f"within {life}": 3 * (smooth(within, life) + base).clip(-2, 2) for life in (0.5, 2, 40)}
        surprise = np.minimum(moves.close / lagged(moves.level), 8)
        month = np.abs(np.log(bars.close / lagged(bars.close, 20))) / (lagged(moves.level, 20) * 20**0.5)
        months = np.log((smooth(np.minimum(month, 6), 400) + 0.3) / (smooth(surprise, 400) + 0.3))
        # A record of a few weeks is mostly noise.
        trust = 1 - 1 / (1 + np.arange(len(bars)) / 250)
        columns["record"] = np.nan_to_num(15 * trust * np.log((smooth(surprise, 150) + 0.5) / 1.5)).clip(-4, 4)
        columns["record over months"] = np.nan_to_num(10 * trust * months).clip(-4, 4)
        return columns
