"""Engle and Sokalska's multiplicative components: intraday variance is daily level x time of day x a GARCH term.

Daily bars have neither of the first two, so their returns pass through unchanged.
"""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature, Target
from tailfan.features.season import Clock
from tailfan.features.volatility import activity


def _daily_level(clock: Clock, sizes: np.ndarray) -> np.ndarray:
    """A trailing mean of each day's mean size, up to and including that day."""
    means = np.bincount(clock.day, np.nan_to_num(sizes)) / np.bincount(clock.day)
    return smooth(means, 8) + 0.02 * smooth(means, 100) + 1e-6


@dataclass(frozen=True)
class DeflatedReturns(Feature):
    """The log return over the previous days' level and the time of day's factor."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        if bars.interval is None or not (clock := (moves := activity(bars)).clock):
            return {"return": bars.returns}
        return {"return": bars.returns / (moves.season * lagged(_daily_level(clock, moves.close))[clock.day])}


@dataclass(frozen=True)
class DeflatedReturn(Target):
    """The log return over the level and the factors of the bars ahead."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        if bars.interval is None or not (clock := (moves := activity(bars)).clock):
            return np.broadcast_to(1.0, (len(bars), len(horizons)))
        levels, sizes = _daily_level(clock, moves.close), np.nan_to_num(moves.close)
        earlier = lagged(levels)[clock.day]
        # At the close the day joins the level, by its bars so far: later rows might yet add one to it.
        first = np.searchsorted(clock.day, clock.day)
        total = np.cumsum(sizes)
        so_far = (total - total[first] + sizes[first]) / (np.arange(len(sizes)) - first + 1)
        level = np.where(clock.overnight, earlier + (1 - 0.5 ** (1 / 8)) * (1.02 * so_far - earlier), earlier)
        return level[:, None] * moves.ahead(horizons)
