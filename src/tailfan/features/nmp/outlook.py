"""The prediction in force at every bar, at the horizons of a run."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.features.nmp.given import PredictedBars, override
from tailfan.features.nmp.market import Market, Step
from tailfan.features.nmp.missing import absent_share, refuse_gaps


@dataclass(frozen=True, eq=False)
class Outlook:
    """The `steps` at each horizon, and as (bars, horizons) the mean and deviation of the log return up to them.

    `elapsed` is the variance that the prediction gave to the time from its issue to each bar.
    """

    market: Market
    steps: tuple[Step, ...]
    drift: np.ndarray
    deviation: np.ndarray
    elapsed: np.ndarray

    @property
    def volatility(self) -> np.ndarray:
        """The predicted volatility of each target bar."""
        return np.sqrt(np.column_stack([step.within for step in self.steps]))


@lru_cache(maxsize=8)
def outlook(bars: Bars, horizons: tuple[int, ...]) -> Outlook:
    """The user's table where the bars carry one, and the built-in prediction for all that it leaves open."""
    refuse_gaps(absent_share(bars), "the bars of its trading hours")
    market, kept = Market(bars), []
    drift = variance = elapsed = np.zeros(len(bars))
    for horizon, step in enumerate(market.steps(max(horizons)), start=1):
        if isinstance(bars, PredictedBars):
            step, found = override(bars, step)
            if horizon == 1:
                refuse_gaps(1 - found.mean(), "the --nmp table's predictions of its bars")
        drift, variance = drift + step.change, variance + step.within + step.gap
        if horizon == 1:
            passed = np.append(0, np.nancumsum(variance)[:-1])
            elapsed = np.maximum(passed - passed[market.rows[market.latest]], 0)
        if horizon in horizons:
            kept.append((step, drift, np.sqrt(variance)))
    steps, drifts, deviations = zip(*kept, strict=True)
    return Outlook(market, steps, np.column_stack(drifts), np.column_stack(deviations), elapsed)


def table(bars: Bars) -> pd.DataFrame:
    """The built-in prediction at every issue, through the next trading day. Both times are stamps of bars."""
    market, parts = Market(bars), []
    issued = market.rows[market.ready[market.rows] & (market.rows[market.latest[market.rows]] == market.rows)]
    for step in market.steps(2 * market.calendar.slot_count):
        rows = issued[step.nights[issued] <= 1]
        columns = {"valid": step.valid, "price": bars.traded, "return": step.change, "volume": step.volume}
        columns = {"issue": bars.times, **columns, "variance": step.within + step.gap}
        parts.append(pd.DataFrame({name: column[rows] for name, column in columns.items()}))
    return pd.concat(parts).sort_values(["issue", "valid"], ignore_index=True)
