"""The inputs and target of a heterogeneous autoregression: the range of the last bar, week and month."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.model import Feature, Target
from tailfan.features.volatility import DEVIATION, activity

SPANS = (1, 5, 22)


@dataclass(frozen=True)
class RangeAverages(Feature):
    """Logs of the mean true range over 1, 5 and 22 bars, in units of a return's deviation.

    Without highs and lows, the range is the size of the return. A tenth of it is the usual range, so that a bar with
    no move has a logarithm.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        ranges = DEVIATION * (0.9 * moves.path + 0.1 * moves.usual)
        means = {span: np.convolve(ranges, np.full(span, 1 / span))[: len(bars)] for span in SPANS}
        return {f"log range {span}": np.log(mean) for span, mean in means.items()}


@dataclass(frozen=True)
class SeasonalReturn(Target):
    """The log return over the time of day's effect on the bars ahead. On daily bars it is the log return."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return activity(bars).ahead(horizons)
