"""From a backtest, in memory or on disk, to what the trading simulator takes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailfan.core import quantiles
from tailfan.core.errors import InputError, some
from tailfan.core.files import expanded
from tailfan.core.reported import widening
from tailfan.engine.run import Run
from tailfan.plots.style import values
from tailfan.storage import runs
from tailfan.trading.market import DORMANT, Share, last_time

_PRICES = ("open", "high", "low", "close", "traded", "volume")
_FORECASTS = ["symbol", "origin", "last", "volatility", "p_rise", *quantiles.COLUMNS]


@dataclass(frozen=True, eq=False)
class Tradable:
    """One model's forecasts at one horizon, with the bars. `zone` is that of the shares' `times`."""

    source: str
    model: str
    horizon: int
    zone: str | None
    shares: list[Share]


def read(run: Any, model: str | None, horizon: int | None, limit: float | None) -> Tradable:
    """Pick from a run folder or a backtest's result. `limit`, if given, replaces each symbol's own."""
    if isinstance(run, str | os.PathLike):
        stored = runs.open_run(expanded(run))
        source, symbols = str(stored.folder), stored.symbols
        model, horizon = _pick(source, stored.models, stored.offered(), model, horizon)
        bars, forecasts = stored.bars(["symbol", "date", *_PRICES]), stored.forecasts(_FORECASTS, model, horizon)
    elif isinstance(held := getattr(run, "run", None), Run) and "actual" in held.table:
        source, table = "the backtest", held.table
        symbols = {bars.symbol: {"zone": bars.zone, "limit": bars.limit} for bars in held.panel}
        model, horizon = _pick(source, [recipe.name for recipe in held.recipes], table, model, horizon)
        if missing := [name for name in _FORECASTS if name not in table]:
            raise InputError(f"{source}: has no column {missing[0]!r}, so it holds no price forecasts to trade")
        bars = runs.bars_frame(held.panel)
        forecasts = table.loc[(table["model"] == model) & (table["horizon"] == horizon), _FORECASTS]
    else:
        raise InputError(f"trade takes a backtest's folder or its result, not a {type(run).__name__}")
    zones = {own["zone"] for own in symbols.values()}
    if len(zones) > 1 and None in zones:
        raise InputError(f"{source}: only some symbols' bars have a time zone, so they cannot be put in order")
    zone = "UTC" if len(zones) > 1 else zones.pop()
    shares = _shares(source, bars, _signals(forecasts, horizon), symbols, zone, limit)
    return Tradable(source, model, horizon, zone, shares)


def _pick(
    source: str, models: Sequence[str], offered: pd.DataFrame, model: str | None, horizon: int | None
) -> tuple[str, int]:
    present = set(offered["model"].unique())
    models = [name for name in models if name in present]
    found = [name for name in models if model in (None, name) or name == str(model).lower()]
    if not found:
        raise InputError(f"{source}: has no forecasts by {model or 'any model'}; it has {', '.join(models) or 'none'}")
    horizons = sorted(map(int, offered["horizon"][offered["model"] == found[0]].unique()))
    if horizon is not None and horizon not in horizons:
        raise InputError(f"{source}: has no horizon {horizon!r}; it has {', '.join(map(str, horizons))}")
    return found[0], int(horizon or horizons[0])


def _signals(forecasts: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Each forecast's mean and variance per bar."""
    last, parts = forecasts["last"].to_numpy(), zip(quantiles.COLUMNS, quantiles.mean(widening()), strict=True)
    mean = sum(weight * np.log(forecasts[name].to_numpy() / last) for name, weight in parts)
    variance = forecasts["volatility"] ** 2 / horizon
    return forecasts[["symbol", "origin", "last"]].assign(
        drift=mean / horizon, variance=variance, rise=forecasts["p_rise"]
    )


def _shares(
    source: str,
    bars: pd.DataFrame,
    signals: pd.DataFrame,
    symbols: Mapping[str, Mapping[str, Any]],
    zone: str | None,
    limit: float | None,
) -> list[Share]:
    prices = {name: bars[name].to_numpy() for name in _PRICES}
    figures = {name: signals[name].to_numpy() for name in ("drift", "variance", "rise")}
    dates, origins, last = values(bars["date"]), values(signals["origin"]), signals["last"].to_numpy()
    places, shares = bars.groupby("symbol", sort=False).indices, []
    for symbol, made in signals.groupby("symbol", sort=False).indices.items():
        apart = InputError(f"{source}: the forecasts of {symbol} were not made from the bars that are stored with them")
        if symbol not in places or symbol not in symbols:
            raise apart
        own, times = places[symbol], dates[places[symbol]].astype("datetime64[ns]")
        rows = np.minimum(np.searchsorted(times, origins[made]), len(own) - 1)
        if (times[rows] != origins[made]).any() or not np.allclose(prices["traded"][own[rows]], last[made], atol=0):
            raise apart
        if (np.diff(rows) <= 0).any():
            raise InputError(f"{source}: the forecasts of {symbol} repeat an origin, or are out of order")
        if symbols[symbol]["zone"] != zone:
            local = pd.DatetimeIndex(times).tz_localize(
                symbols[symbol]["zone"], ambiguous=np.ones(len(times), bool), nonexistent="shift_forward"
            )
            times = values(local.tz_convert(zone))
        columns = {name: column[own] for name, column in prices.items()}
        columns |= {name: column[made] for name, column in figures.items()}
        shares.append(Share(symbol, times, limit=limit or symbols[symbol]["limit"], rows=rows, **columns))
    return shares


def cautions(shares: Sequence[Share], impact: bool) -> list[str]:
    """What the bars do not let the simulator do as it otherwise would."""
    end = last_time(shares)
    tests = {
        "there are no opens for {}, so orders are filled at the next close": lambda one: np.isnan(one.open[0]),
        "most opens of {} repeat the close before, so their fills may be too favourable": _stale_opens,
        "there are no volumes for {}, so no impact is charged": lambda one: impact and not (one.volume > 0).any(),
        f"trading stops on {end.astype('datetime64[D]')}, since later prices are only of {{}}": (
            lambda one: one.times[-1] > end
        ),
        "prices of {} end early; they count as cash at their last close, and the other symbols take over their part": (
            lambda one: end - one.times[-1] > DORMANT
        ),
    }
    found = {text: [share.symbol for share in shares if test(share)] for text, test in tests.items()}
    return [text.format(some(symbols)) for text, symbols in found.items() if symbols]


def _stale_opens(share: Share) -> bool:
    rows = share.rows[(share.rows < len(share.times) - 1)]
    rows = rows[np.diff(share.times.astype("datetime64[D]"))[rows].astype(bool)]
    return bool(np.count_nonzero(share.open[rows + 1] == share.close[rows]) > len(rows) / 2)
