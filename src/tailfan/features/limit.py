"""Closes at a venue's daily price limit."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.limits import day_move, reached
from tailfan.core.model import Feature
from tailfan.features.volatility import activity


@dataclass(frozen=True)
class AtLimit(Feature):
    """Whether the limit stopped the day's move, and whether it stopped all trading. The rest of the move is to come.

    On intraday bars, that rest can come only with the next day.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        if bars.limit is None:
            return {}
        move = bars.returns if bars.interval is None else day_move(bars)
        side = reached(move, np.log1p(-bars.limit), np.log1p(bars.limit)).astype(float)
        if clock := activity(bars).clock:
            side *= clock.overnight
        columns = {"at the limit": 6 * side, "at either limit": 6 * np.abs(side)}
        if bars.high is not None and bars.low is not None and not clock:
            locked = side * (bars.high <= bars.low)
            columns |= {"locked at the limit": 10 * locked, "locked at either limit": 10 * np.abs(locked)}
        return columns
