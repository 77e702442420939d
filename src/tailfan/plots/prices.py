"""Charts of one symbol's prices and forecasts."""

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.plots.style import COLOURS, Rows, Spec, band, chart, line, titled, values

_BANDS = (
    ("q0.025", "q0.975", "95% range", 0.14),
    ("q0.1", "q0.9", "80% range", 0.18),
    ("q0.3", "q0.7", "40% range", 0.25),
)
_VOLATILITY_AXIS = {"tickformat": ".2~%", "rangemode": "tozero"}
_RECENT = 20


def _price_axis(bars: Bars) -> Spec:
    return titled(f"price ({bars.unit})" if bars.unit else "price", tickformat=",~g", hoverformat=",.6~g")


def _time_axis(bars: Bars, times: np.ndarray) -> Spec:
    """For intraday bars, an axis without the nights and the closed days among `times`."""
    if bars.interval is None:
        return {}
    days = times.astype("datetime64[D]")
    hours = (times - days) / np.timedelta64(1, "h")
    step = pd.Timedelta(bars.interval) / pd.Timedelta(hours=1)
    empty = np.setdiff1d(np.arange(days.min(), days.max()), days)
    # A day between two horizons is empty too, so past the last bar only the idle days of the week count as closed.
    closed = empty[(empty < bars.times[-1]) | ~np.isin(empty.astype(int) % 7, days.astype(int) % 7)]
    breaks: list[Spec] = [{"values": closed.astype(str).tolist()}] if len(closed) else []
    night = [float(hours.max() + step / 2), float(hours.min() - step / 2)]
    breaks += [{"pattern": "hour", "bounds": night}] if night[1] > 0 and night[0] < 24 else []
    return {"rangebreaks": breaks}


def _closes(bars: Bars) -> np.ndarray:
    """Adjusted closes, in the unit of the last traded one."""
    return bars.close * (bars.traded[-1] / bars.close[-1])


def history(bars: Bars, points: int = 5000) -> Spec:
    """The whole adjusted history, thinned to about `points`."""
    rows = np.arange(len(bars) - 1, -1, -max(1, len(bars) // points))[::-1]
    trace = line(bars.times[rows], _closes(bars)[rows], "adjusted close")
    return chart(f"{bars.symbol}: adjusted close", [trace], y=_price_axis(bars))


def fan(bars: Bars, rows: Rows) -> Spec:
    """Recent closes, and one model's ranges from the last of them."""
    shown = max(60, 3 * int(rows["horizon"].max()))
    times = np.concatenate([bars.times[-1:], values(rows["target"])])

    def path(column: str) -> np.ndarray:
        return np.concatenate([bars.traded[-1:], rows[column]])

    traces = [trace for low, high, *style in _BANDS for trace in band(times, path(low), path(high), *style)]  # type: ignore[arg-type]
    traces.append(line(times, path("q0.5"), "median", 0, mode="lines+markers"))
    traces.append(line(bars.times[-shown:], _closes(bars)[-shown:], "close"))
    axes = _time_axis(bars, np.concatenate([bars.times[-shown:], times])), _price_axis(bars)
    return chart(f"{bars.symbol}: {values(rows['model'])[0]} forecast", traces, *axes)


def past_fans(bars: Bars, rows: pd.DataFrame, most: int) -> Spec:
    """Up to `most` of one model's latest fans, end to end, over the closes that followed them."""
    reach, closes = int(rows["horizon"].max()), _closes(bars)
    origin, target, last = (values(rows[name]) for name in ("origin", "target", "last"))
    starts = np.unique(origin)[::-reach][:most][::-1]
    places = np.minimum(bars.times.searchsorted(starts), len(bars) - 1)
    own = [np.flatnonzero(origin == start) for start in starts]
    own = [one[np.argsort(target[one])] for one in own]
    times = np.concatenate([[start, *target[one]] for start, one in zip(starts, own, strict=True)])

    def path(column: str) -> np.ndarray:
        growth = values(rows[column]) / last
        return np.concatenate([closes[at] * np.append(1, growth[one]) for at, one in zip(places, own, strict=True)])

    # A large run keeps only its outer range.
    bands = [(path(low), path(high), *style) for low, high, *style in _BANDS if low in rows]
    traces = [trace for one in bands for trace in band(times, *one)]  # type: ignore[arg-type]
    shown = slice(max(0, places[0] - reach), None)
    traces.append(line(bars.times[shown], closes[shown], "close"))
    axes = _time_axis(bars, np.concatenate([bars.times[shown], times])), _price_axis(bars)
    return chart(f"{bars.symbol}: {rows['model'].iloc[0]}'s latest fans, and what happened", traces, *axes)


def volatility_ahead(bars: Bars, rows: pd.DataFrame, points: int) -> Spec:
    """Recent volatility, and one model's forecast of its mean up to each horizon, both for one bar."""
    recent = pd.Series(bars.returns[-points - _RECENT :] ** 2).rolling(_RECENT, 1).mean().to_numpy()[-points:] ** 0.5
    ahead = values(rows["volatility"]) / np.sqrt(values(rows["horizon"]))
    traces = [
        line(bars.times[-points:], recent, f"last {_RECENT} bars"),
        line(rows["target"], ahead, "forecast, up to this date", 0, mode="lines+markers"),
    ]
    x = _time_axis(bars, np.concatenate([bars.times[-points:], values(rows["target"])]))
    return chart(f"{bars.symbol}: volatility per bar", traces, x, _VOLATILITY_AXIS)


def track(bars: Bars, rows: pd.DataFrame) -> Spec:
    """One model's past 95% ranges at one horizon, against what happened. Prices are adjusted, so splits do not show."""
    adjusted = _closes(bars)[bars.times.searchsorted(values(rows["origin"]))] / values(rows["last"])
    actual, lower, median, upper = (adjusted * values(rows[name]) for name in ("actual", "q0.025", "q0.5", "q0.975"))
    target = values(rows["target"])
    missed = (actual < lower) | (actual > upper)
    marker = {"color": COLOURS[1], "symbol": "x", "size": 6}
    traces = [
        *band(target, lower, upper, "95% range", 0.25),
        line(target, median, "median", 0, line={"color": COLOURS[0], "width": 1}),
        line(target, actual, "close"),
        line(target[missed], actual[missed], "outside the range", mode="markers", marker=marker),
    ]
    title = f"{bars.symbol}: {rows['model'].iloc[0]}'s 95% range, {rows['horizon'].iloc[0]}-bar forecasts"
    return chart(title, traces, y=_price_axis(bars))


def volatility(bars: Bars, rows: pd.DataFrame) -> Spec:
    """One model's forecast volatility at one horizon, against the size of the moves that followed."""
    moves = np.abs(np.log(values(rows["actual"]) / values(rows["last"])))
    marker = {"color": "#9aa3ad", "size": 3}
    traces = [
        line(rows["target"], moves, "size of the move", mode="markers", marker=marker),
        line(rows["target"], rows["volatility"], "forecast volatility", 0),
    ]
    return chart(f"{bars.symbol}: volatility", traces, y=_VOLATILITY_AXIS)
