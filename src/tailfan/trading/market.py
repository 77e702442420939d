"""Many symbols' bars and forecasts on one clock, as (steps, symbols) arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import SHARE_CHANGE
from tailfan.core.errors import InputError
from tailfan.core.filters import lagged, smooth
from tailfan.core.limits import TICK

YEAR = np.timedelta64(31_557_600, "s")
MOST_CELLS = 20_000_000
DORMANT = np.timedelta64(35, "D")  # Longer than any holiday, and than a monthly bar.
_WEEK = np.timedelta64(7, "D")
_LOCKED = 0.045  # A bar that is one price this far from the last close was held at a limit, stated or not.


@dataclass(frozen=True, eq=False)
class Share:
    """One symbol's whole history, and its forecasts from the bars at `rows`.

    Prices are adjusted, except `traded`, and an absent column is NaN. `drift` and `variance` are those of the log
    return per bar, and `rise` is the probability of a rise.
    """

    symbol: str
    times: np.ndarray
    open: np.ndarray
    high: np.ndarray
    low: np.ndarray
    close: np.ndarray
    traded: np.ndarray
    volume: np.ndarray
    limit: float | None
    rows: np.ndarray
    drift: np.ndarray
    variance: np.ndarray
    rise: np.ndarray


@dataclass(frozen=True, eq=False)
class Market:
    """A step for each time at which any symbol has a bar, from the first forecast on.

    Known at each step's close, and carried over steps without a bar: `close`, the forecasts (NaN where a bar had
    none), `per_year` (bars in a year) and `listed` (forecast at least once, and not dormant). About the step's own
    trading: the `fill` price, whether one `can_buy` and `can_sell`, and `thinness`, the trailing volatility over the
    root of the trailing value traded.
    """

    times: np.ndarray
    close: np.ndarray
    drift: np.ndarray
    variance: np.ndarray
    rise: np.ndarray
    per_year: np.ndarray
    listed: np.ndarray
    fill: np.ndarray
    can_buy: np.ndarray
    can_sell: np.ndarray
    thinness: np.ndarray

    @property
    def returns(self) -> np.ndarray:
        """The simple return into each step."""
        return self.close / np.concatenate([self.close[:1], self.close[:-1]]) - 1


def bars_per_year(times: np.ndarray) -> np.ndarray:
    """At each bar, the rate of bars over the whole weeks so far; in the first week, 252 of the fullest day so far."""
    weeks, position = (times - times[0]) // _WEEK, np.arange(1, len(times) + 1)
    in_weeks = position - np.searchsorted(times, times - weeks * _WEEK, side="right")
    today = position - np.searchsorted(times, times.astype("datetime64[D]").astype(times.dtype))
    return np.where(weeks > 0, in_weeks * (YEAR / _WEEK) / np.maximum(weeks, 1), 252 * np.maximum.accumulate(today))


def _openings(share: Share) -> dict[str, np.ndarray]:
    """Each bar's fill price and the sides that can trade at it. A limit is set from the day before's close."""
    fill, days = np.where(np.isnan(share.open), share.close, share.open), share.times.astype("datetime64[D]")
    move = fill / lagged(share.close)[np.searchsorted(days, days)] - 1
    stated = np.inf if share.limit is None else share.limit - TICK
    # Within a day one price for a bar is usual, so it marks a limit only if the day has had no other.
    first = np.searchsorted(days, days)
    moved = np.cumsum((share.high != share.low) | (fill != fill[first]))
    locked = moved == np.concatenate([[0], moved])[first]
    limit, trading = np.where(locked, min(stated, _LOCKED), stated), share.volume != 0
    return {"fill": fill, "can_buy": trading & ~(move >= limit), "can_sell": trading & ~(-move >= limit)}


def _thinness(share: Share) -> np.ndarray:
    """From earlier bars alone; 0 without volumes. Later dividends, which lowered the adjusted close, are put back."""
    steps = np.diff(np.log(share.traded / share.close), append=np.log(share.traded[-1] / share.close[-1]))
    dividends = np.cumsum(np.where(np.abs(steps) < SHARE_CHANGE, steps, 0)[::-1])[::-1]
    value = smooth(share.close * share.volume * np.exp(-dividends), 20)
    variance = smooth(np.log(share.close / lagged(share.close)) ** 2, 20)
    return np.nan_to_num(lagged(np.sqrt(variance / np.where(value > 0, value, np.nan))))


def last_time(shares: Sequence[Share]) -> np.datetime64:
    """The last bar, unless the data runs on for long with under half as many shares as it once had.

    Those few would take over the whole account, and their record would pass for the portfolio's.
    """
    firsts, lasts = np.sort([[share.times[share.rows[0]], share.times[-1]] for share in shares], axis=0).T
    present = firsts.searchsorted(lasts, side="right") - lasts.searchsorted(lasts)
    thinned = lasts[2 * present >= present.max()][-1]
    return thinned if lasts[-1] - thinned > DORMANT else lasts[-1]


def align(shares: Sequence[Share]) -> Market:
    """Put the shares on the union of their clocks, up to their `last_time`."""
    start, end = min(share.times[share.rows[0]] for share in shares), last_time(shares)
    times = np.unique(np.concatenate([share.times[(share.times >= start) & (share.times <= end)] for share in shares]))
    if len(times) * len(shares) > MOST_CELLS:
        raise InputError(f"{len(shares):,} symbols at {len(times):,} times are more than {MOST_CELLS:,} prices")
    made: dict[str, np.ndarray] = {}
    for place, share in enumerate(shares):
        found = np.searchsorted(share.times, times, side="right") - 1
        latest = np.maximum(found, 0)
        own = {"close": share.close, "per_year": bars_per_year(share.times), "thinness": _thinness(share)}
        for name in ("drift", "variance", "rise"):
            own[name] = np.full(len(share.times), np.nan)
            own[name][share.rows] = getattr(share, name)
        columns = {name: values[latest] for name, values in (own | _openings(share)).items()}
        silence = times - share.times[latest]
        columns["listed"] = (found >= share.rows[0]) & (silence <= DORMANT)
        for side in ("can_buy", "can_sell"):
            columns[side] &= share.times[latest] == times
        for name, values in columns.items():
            if name not in made:
                made[name] = np.empty((len(shares), len(times)), values.dtype)
            made[name][place] = values
    return Market(times, **{name: np.ascontiguousarray(made.pop(name).T) for name in list(made)})
