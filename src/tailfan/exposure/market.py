"""Holdings and exchange rates on one grid of times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from tailfan.core import quantiles
from tailfan.core.bars import Bars
from tailfan.core.filters import smooth

# Student's t with five degrees of freedom and unit variance.
_RATE_SHAPE = stdtrit(5, quantiles.LEVELS) * np.sqrt(3 / 5)


@dataclass(frozen=True, eq=False)
class Rate:
    """The price of one unit of a foreign currency in the portfolio's own."""

    currency: str
    times: np.ndarray
    close: np.ndarray


@dataclass(frozen=True, eq=False)
class Market:
    """`prices` has a row for each holding and then for each rate: its latest value at each of `times`.

    It is NaN before a series starts and after a holding's last bar. `clocks` is the hour (UTC) at which each row's
    market closes, NaN if unknown. `rates` is each holding's row of exchange rates, or -1 in the home currency.
    """

    times: np.ndarray
    prices: np.ndarray
    clocks: np.ndarray
    rates: np.ndarray

    @classmethod
    def align(
        cls, panel: Sequence[Bars], clocks: Sequence[float], currencies: Sequence[str], rates: Sequence[Rate]
    ) -> Self:
        distinct = {bars.times.tobytes(): bars.times.view(np.int64) for bars in panel}
        grid = np.unique(np.concatenate(list(distinct.values())))
        times, prices = grid.view(panel[0].times.dtype), np.empty((len(panel) + len(rates), len(grid)))
        series: list[Bars | Rate] = [*panel, *rates]
        for row, one in zip(prices, series, strict=True):
            arrivals = np.bincount(np.searchsorted(grid, one.times.view(np.int64)), minlength=len(grid))
            row[:] = np.append(np.nan, one.close)[arrivals[: len(grid)].cumsum()]
            if isinstance(one, Bars):
                row[np.searchsorted(times, one.times[-1], side="right") :] = np.nan
        rows = {rate.currency: len(panel) + index for index, rate in enumerate(rates)}
        hours = np.append(clocks, np.full(len(rates), np.nan))
        return cls(times, prices, hours, np.array([rows.get(currency, -1) for currency in currencies]))

    @property
    def present(self) -> int:
        """The number of times up to the last at which most holdings still had prices."""
        ends = len(self.times) - np.isfinite(self.prices[: len(self.rates), ::-1]).argmax(axis=1)
        return int(np.sort(ends)[(len(ends) - 1) // 2])

    def at_home(self, returns: np.ndarray) -> np.ndarray:
        """The holdings' simple returns in the home currency, from those of all rows. `returns` is overwritten."""
        for row in np.flatnonzero(self.rates >= 0):
            returns[row] += returns[self.rates[row]] * (1 + returns[row])
        return returns[: len(self.rates)]

    def rate_volatility(self) -> np.ndarray:
        """Each rate's volatility over one step, from the moves up to each time: a blend of the recent and the usual."""
        squares = np.diff(np.log(self.prices[len(self.rates) :]), prepend=np.nan) ** 2
        variances = [0.6 * smooth(row, 15) + 0.4 * smooth(row, 250) for row in squares]
        return np.sqrt(np.reshape(variances, squares.shape))


def with_rates(tables: np.ndarray, volatility: np.ndarray, horizon: int) -> np.ndarray:
    """The holdings' quantile tables at one horizon, followed by fat-tailed ones for rates of the given volatility."""
    return np.concatenate([tables, np.outer(volatility * np.sqrt(horizon), _RATE_SHAPE)], dtype=np.float32)
