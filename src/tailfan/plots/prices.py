"""Charts of one symbol's prices and forecasts."""

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.plots.style import COLOURS, Spec, band, chart, line, titled, values

_BANDS = (
    ("q0.025", "q0.975", "95% range", 0.14),
    ("q0.1", "q0.9", "80% range", 0.18),
    ("q0.3", "q0.7", "40% range", 0.25),
)


def _price_axis(bars: Bars) -> Spec:
    return titled(f"price ({bars.unit})" if bars.unit else "price")


def _closes(bars: Bars) -> np.ndarray:
    """Adjusted closes, in the unit of the last traded one."""
    return bars.close * (bars.traded[-1] / bars.close[-1])


def history(bars: Bars, points: int = 5000) -> Spec:
    """The whole adjusted history, thinned to about `points`."""
    rows = np.arange(len(bars) - 1, -1, -max(1, len(bars) // points))[::-1]
    trace = line(bars.times[rows], _closes(bars)[rows], "adjusted close")
    return chart(f"{bars.symbol}: adjusted close", [trace], y=_price_axis(bars))


def fan(bars: Bars, rows: pd.DataFrame) -> Spec:
    """Recent closes, and one model's ranges from the last of them."""
    shown = max(60, 3 * int(rows["horizon"].max()))
    times = np.concatenate([bars.times[-1:], values(rows["target"])])

    def path(column: str) -> np.ndarray:
        return np.concatenate([bars.traded[-1:], rows[column]])

    traces = [trace for low, high, *style in _BANDS for trace in band(times, path(low), path(high), *style)]  # type: ignore[arg-type]
    traces.append(line(times, path("q0.5"), "median", 0, mode="lines+markers"))
    traces.append(line(bars.times[-shown:], _closes(bars)[-shown:], "close"))
    return chart(f"{bars.symbol}: {rows['model'].iloc[0]} forecast", traces, y=_price_axis(bars))


def track(bars: Bars, rows: pd.DataFrame) -> Spec:
    """One model's past 95% ranges at one horizon, against what happened."""
    target, actual, lower, upper = (values(rows[name]) for name in ("target", "actual", "q0.025", "q0.975"))
    missed = (actual < lower) | (actual > upper)
    marker = {"color": COLOURS[1], "symbol": "x", "size": 6}
    traces = [
        *band(target, lower, upper, "95% range", 0.25),
        line(target, rows["q0.5"], "median", 0, line={"color": COLOURS[0], "width": 1}),
        line(target, actual, "close"),
        line(target[missed], actual[missed], "outside the range", mode="markers", marker=marker),
    ]
    title = f"{bars.symbol}: {rows['model'].iloc[0]}, horizon {rows['horizon'].iloc[0]}"
    return chart(title, traces, y=_price_axis(bars))


def volatility(bars: Bars, rows: pd.DataFrame) -> Spec:
    """One model's forecast volatility at one horizon, against the size of the moves that followed."""
    moves = np.abs(np.log(values(rows["actual"]) / values(rows["last"])))
    marker = {"color": "#9aa3ad", "size": 3}
    traces = [
        line(rows["target"], moves, "size of the move", mode="markers", marker=marker),
        line(rows["target"], rows["volatility"], "forecast volatility", 0),
    ]
    return chart(f"{bars.symbol}: volatility", traces, y={"tickformat": ".1%", "rangemode": "tozero"})
