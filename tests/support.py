"""Simulated prices for tests."""

import numpy as np
import pandas as pd


def prices(symbols=("AAA",), days=500, seed=0, intraday=False, start="2018-01-01"):
    """A long frame of OHLCV bars with clustered volatility, fat tails and a common factor, on weekdays.

    Intraday bars are 30 minutes long and end-stamped from 10:00 to 16:00, with a busy open and close.
    """
    rng = np.random.default_rng(seed)
    times, profile = pd.bdate_range(start, periods=days), np.ones(1)
    if intraday:
        times = pd.DatetimeIndex(
            (times.values[:, None] + pd.timedelta_range("10h", "16h", freq="30min").values).ravel()
        )
        profile = 0.2 * np.array([3, 1.5, 1.2, 1, 0.9, 0.8, 0.8, 0.8, 0.8, 0.9, 1, 1.1, 1.4])
    level = np.zeros(days)
    for day in range(1, days):
        level[day] = 0.97 * level[day - 1] + 0.1 * rng.normal()
    size = 0.014 * np.outer(np.exp(level), profile).ravel()
    common, frames = rng.normal(size=(len(times), 8)), []
    for symbol in symbols:
        steps = 0.5 * common + 0.87 * rng.normal(size=common.shape)
        shock = np.sqrt(5 / rng.chisquare(7, len(times)))
        path = 100 * np.exp(np.cumsum(steps * (size * shock)[:, None] / np.sqrt(8))).reshape(-1, 8)
        volume = np.round(1e6 * np.sqrt(size * shock / 0.014) * rng.lognormal(0, 0.25, len(times)))
        bars = {"open": path[:, 0], "high": path.max(axis=1), "low": path.min(axis=1), "close": path[:, -1]}
        frames.append(pd.DataFrame({"date": times, "symbol": symbol, **bars, "volume": volume}))
    return pd.concat(frames, ignore_index=True)
