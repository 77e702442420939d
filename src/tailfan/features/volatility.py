"""How much the price has been moving, at several speeds, and returns in units of that."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature, Target

_FLOOR = 1e-5
_LONG = 500


@dataclass(frozen=True, eq=False)
class Activity:
    """The size of each bar's move, by its `close` and by its whole `path`, both in units of a mean absolute return.

    `usual` is their slow average, and `level` the size to expect next.
    """

    returns: np.ndarray
    close: np.ndarray
    path: np.ndarray
    usual: np.ndarray
    level: np.ndarray

    def trailing(self, half_life: float) -> np.ndarray:
        return smooth(0.25 * self.close + 0.75 * self.path, half_life) + 0.02 * self.usual


@lru_cache(maxsize=1)
def activity(bars: Bars) -> Activity:
    returns = bars.returns
    close = np.abs(returns)
    close[0] = np.nan
    usual = smooth(close, _LONG) + _FLOOR
    path = close
    if bars.high is not None and bars.low is not None:
        # The true range also spans the gap from the last close.
        previous = lagged(bars.close)
        span = np.log(np.maximum(bars.high, previous) / np.minimum(bars.low, previous))
        path = span * usual / (smooth(span, _LONG) + _FLOOR)
    mixed = 0.25 * close + 0.75 * path
    level = 0.2 * smooth(mixed, 2) + 0.35 * smooth(mixed, 8) + 0.35 * smooth(mixed, 40) + 0.1 * usual
    return Activity(returns, close, path, usual, level)


@dataclass(frozen=True)
class ScaledReturn(Target):
    """The log return over a forecast of its deviation, which leans on slower averages the longer the horizon."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        moves, steps = activity(bars), np.array(horizons)
        slow = 0.5 * (moves.trailing(60) + moves.usual)
        fading = (1 - 0.95**steps) / (0.05 * steps)
        return 1.35 * np.sqrt(steps) * (fading * moves.level[:, None] + (1 - fading) * slow[:, None])


@dataclass(frozen=True)
class Volatility(Feature):
    """Log ratios of trailing move sizes to the expected one, and recent returns in units of it."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        level, floor = moves.level, 0.1 * moves.level
        columns = {"usual": 2 * np.log(moves.usual / level), "range": 2 * np.log((moves.path + floor) / level)}
        for half_life in (1.5, 5, 20, 100):
            columns[f"range {half_life}"] = 4 * np.log((smooth(moves.path, half_life) + floor) / (level + floor))
        for half_life in (3, 20):
            columns[f"move {half_life}"] = 3 * np.log((smooth(moves.close, half_life) + floor) / (level + floor))
        scaled = np.clip(moves.returns / (1.35 * level), -5, 5)
        columns |= {"return": scaled, "size": np.abs(scaled) - 0.7}
        for half_life in (3, 15, 100):
            columns[f"trend {half_life}"] = np.clip(1.7 * np.sqrt(half_life) * smooth(scaled, half_life), -4, 4)
        if bars.open is not None:
            gap = np.log(bars.open / lagged(bars.close)) / (1.35 * level)
            columns["gap"] = 2 * np.clip(gap, -2, 2)
            columns["gap size"] = 2 * np.minimum(np.abs(gap), 2) - 0.5
        if bars.high is not None and bars.low is not None:
            columns["close in range"] = np.clip(np.log(bars.close**2 / (bars.high * bars.low)) / (1.35 * level), -4, 4)
        return columns
