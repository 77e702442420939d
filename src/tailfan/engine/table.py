"""The forecast table that users see: a row per symbol, model, origin and horizon, in prices."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tailfan.core import quantiles
from tailfan.core.bars import Bars
from tailfan.core.forecast import Forecast, returns_ahead
from tailfan.core.limits import TICK
from tailfan.exposure import measures
from tailfan.metrics.scores import TESTED, crps

Columns = dict[str, np.ndarray]
_WIDEST = 30.0  # Log returns are cut off here, where prices would otherwise overflow.
_ROUNDING = 1e-6  # More than a single-precision quantile can be out by.
_UNCHANGED = 1e-20  # Just above 0, so that the chance of no change at all is not taken for a rise.


def targets(bars: Bars, rows: np.ndarray, horizons: tuple[int, ...]) -> np.ndarray:
    """The stamp of each target bar: the input's own, and past its end the calendar's."""
    position = rows[:, None] + horizons
    stamps = bars.times[np.minimum(position, len(bars) - 1)]
    beyond = position - (len(bars) - 1)
    for steps in np.unique(beyond[beyond > 0]):
        stamps[beyond == steps] = bars.calendar.shift(bars.times[-1:], int(steps))[0]
    return stamps


def columns(forecast: Forecast, scored: bool) -> Columns:
    """One forecast's rows. `scored` adds the outcome and the scores that need the whole table."""
    bars, rows, horizons = forecast.bars, forecast.rows, forecast.horizons
    table, last = np.clip(forecast.quantiles, -_WIDEST, _WIDEST), bars.traded[rows, None]
    prices = last[..., None] * np.exp(quantiles.at_levels(table, quantiles.REPORTED), dtype=float)
    made = {
        "horizon": np.array(horizons),
        "origin": forecast.origins[:, None],
        "target": targets(bars, rows, horizons),
        "last": last,
        **dict(zip(quantiles.COLUMNS, np.moveaxis(prices, -1, 0), strict=True)),
        "volatility": quantiles.deviation(table).astype(float),
        "p_rise": 1 - quantiles.cdf(table, np.full(table.shape[:2], _UNCHANGED)),
        "model_share": forecast.model_share.astype(float),
    }
    if scored:
        outcome = returns_ahead(bars, horizons)[rows]
        later = np.minimum(rows[:, None] + horizons, len(bars) - 1)
        adjusted = last * np.exp(outcome)
        # With no split or dividend in between, give the traded close itself and not a rounded copy.
        made["actual"] = np.where(np.abs(adjusted / bars.traded[later] - 1) < 1e-12, bars.traded[later], adjusted)
        if bars.limit:
            inside = np.clip(outcome, table[..., 0] + _ROUNDING, table[..., -1] - _ROUNDING)
            rounded = (outcome != inside) & (np.abs(outcome - inside) < TICK)
            made[TESTED] = np.where(rounded, last * np.exp(inside), made["actual"])
        made["pit"] = quantiles.cdf(table, outcome)
        made["crps"] = last * crps(np.expm1(table), np.expm1(outcome))
        made["crps_return"] = crps(table, outcome).astype(float)
        for name, side in measures.SIDES.items():
            made[f"es_975_{name}"], made[f"es_spread_{name}"] = measures.shortfall(table, measures.ES_LEVEL, side)
    return {name: np.broadcast_to(values, table.shape[:2]).ravel() for name, values in made.items()}


def assemble(parts: Iterable[tuple[str, Forecast]], panel: Sequence[Bars], scored: bool) -> pd.DataFrame:
    """The table of (model name, forecast) pairs, by symbol, model, origin and horizon."""
    blocks: dict[str, dict[str, list[Columns]]] = {bars.symbol: {} for bars in panel}
    for model, forecast in parts:
        blocks[forecast.bars.symbol].setdefault(model, []).append(columns(forecast, scored))
    listed = [(symbol, model, one) for symbol, own in blocks.items() for model in own for one in own[model]]
    if not listed:
        return pd.DataFrame()
    symbols, models, made = zip(*listed, strict=True)
    which = np.repeat(np.arange(len(made)), [len(one["last"]) for one in made])
    labels = {"symbol": pd.array(symbols, "str").take(which), "model": pd.array(models, "str").take(which)}
    values = {name: np.concatenate([one.pop(name) for one in made]) for name in list(made[0])}
    frame = pd.DataFrame(labels | values, copy=False)
    return frame.assign(origin=stamped(frame["origin"], panel), target=stamped(frame["target"], panel))


def stamped(times: pd.Series, panel: Sequence[Bars]) -> pd.Series:
    """Wall-clock times with the panel's time zone, where it has a single one."""
    zone, *others = {bars.zone for bars in panel}
    if zone is None or others:
        return times
    return times.dt.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
