"""How much to hold, and how long it takes to get out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from tailfan.core.bars import Bars, IntradayCalendar
from tailfan.exposure import measures

_VOLUME_DAYS, _PROFILE_DAYS = 60, 250
_DAY = 86_400 * 10**9


@dataclass(frozen=True)
class Budget:
    """A limit on a "volatility" (yearly) or a "shortfall" (97.5%, at the shortest horizon), as a fraction of capital.

    No position may exceed `cap` of the capital, nor all of them together `leverage` times it.
    """

    measure: str
    amount: float
    cap: float | None
    leverage: float

    def largest(self, holdings: int) -> float:
        """The cap. By default it is 20%, or twice an equal part where that is more."""
        return self.cap or min(self.leverage, max(0.2, 2 / holdings))

    def risk(self, years: float) -> Callable[[np.ndarray], float]:
        """The measure, as a function of scenarios of the return over `years`."""
        if self.measure == "volatility":
            return lambda gains: float(gains.std() / np.sqrt(years))
        return lambda gains: float(-gains[measures.tail(-gains, measures.ES_LEVEL)[1]].mean())


def sizes(returns: np.ndarray, signs: np.ndarray, budget: Budget, years: float) -> tuple[np.ndarray, float]:
    """Weights on capital, and their risk, from (holdings, scenarios) of returns.

    Each holding gets the same volatility until it reaches the cap, and all grow until the budget or a cap stops them.
    """
    risk, held, cap = budget.risk(years), signs != 0, budget.largest(len(signs))
    unit = held / np.sqrt(np.maximum(np.einsum("is,is->i", returns, returns, dtype=float), 1e-12))

    def weights(scale: float) -> np.ndarray:
        return signs * np.minimum(scale * unit, cap)

    def used(scale: float) -> float:
        return risk(weights(scale).astype(returns.dtype) @ returns)

    low, high = np.log(1e-6 * budget.amount / unit.sum()), np.log(cap / unit[held].min())
    for _ in range(22):
        scale = np.exp(middle := (low + high) / 2)
        fits = np.abs(weights(scale)).sum() <= budget.leverage and used(scale) <= budget.amount
        low, high = (middle, high) if fits else (low, middle)
    return weights(np.exp(low)), used(np.exp(low))


def years_ahead(bars: Bars, horizon: int) -> float:
    """The part of a year's variance that the next bars usually hold: a day's first has far more than one at noon."""
    if bars.interval is None:
        return horizon / _bars_a_year(bars)
    calendar = cast(IntradayCalendar, bars.calendar)
    recent = slice(-_PROFILE_DAYS * calendar.slot_count, None)
    slots, moves = calendar.slots(bars.times[recent]), np.abs(bars.returns[recent])
    # Mean sizes, since one wild bar would decide a mean square. Each slot starts with one usual move.
    totals, counts = (np.bincount(slots, weights, calendar.slot_count) for weights in (moves, None))
    profile = ((totals + moves.mean() + 1e-12) / (counts + 1)) ** 2
    ahead = calendar.slots(np.concatenate([calendar.shift(bars.times[-1:], step + 1) for step in range(horizon)]))
    return float(profile[ahead].sum() / profile[slots].mean() / _bars_a_year(bars))


def _bars_a_year(bars: Bars) -> float:
    """The pace of the latest bars, counted between the last bars of two days."""
    closes = np.flatnonzero(np.diff(bars.days, append=np.datetime64("2262")))[-505:]
    if len(closes) < 2:
        return 252.0 * len(bars)
    return float(365.25 * (closes[-1] - closes[0]) / np.ptp(bars.days[closes]).astype(float))


def daily_volume(bars: Bars) -> float:
    """The median number of shares traded in each of the last 60 days; NaN if it is not known."""
    if bars.volume is None:
        return np.nan
    stamps = bars.times.view(np.int64)
    first = stamps.searchsorted(stamps[-1] - 4 * _VOLUME_DAYS * _DAY)
    days, volume = stamps[first:] // _DAY, bars.volume[first:]
    starts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    totals = np.add.reduceat(np.nan_to_num(volume), starts)[-_VOLUME_DAYS:]
    if not totals.any():
        return np.nan
    # A weekly or monthly bar holds several days' volume.
    spacing = np.diff(days[starts]).min() if len(starts) > 1 else 1
    return float(np.median(totals[totals > 0]) / (spacing * 5 / 7 if spacing > 2 else 1))
