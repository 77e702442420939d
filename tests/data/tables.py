"""Small made-up tables."""

import numpy as np
import pandas as pd

from tailfan.data.build import build
from tailfan.data.options import ReadOptions
from tailfan.data.table import Table

PRICES = ("open", "high", "low", "close")


def walk(times, seed=0, sigma=0.012):
    """A clean random walk, as a frame with a row for each of `times`, or for that many weekdays."""
    index = pd.bdate_range("2021-01-04", periods=times) if isinstance(times, int) else pd.DatetimeIndex(times)
    rng, size = np.random.default_rng(seed), len(index)
    close = 80 * np.exp(np.cumsum(rng.normal(0, sigma, size)))
    opens = np.append(80, close[:-1]) * np.exp(rng.normal(0, sigma / 4, size))
    columns = {
        "open": opens,
        "high": np.maximum(opens, close) * (1 + rng.uniform(0, sigma, size)),
        "low": np.minimum(opens, close) * (1 - rng.uniform(0, sigma, size)),
        "close": close,
        "volume": np.round(rng.uniform(8e5, 12e5, size)),
    }
    return pd.DataFrame(columns, index=index.as_unit("ns").rename("date"))


def scaled(frame, rows, factor, names=PRICES):
    frame = frame.copy()
    frame.loc[frame.index[rows], list(names)] *= factor
    return frame


def unadjusted(frame, row, ratio):
    """`frame` as it would have traded with a split of `ratio` new shares per old at `row`."""
    return scaled(scaled(frame, slice(row), ratio), slice(row), 1 / ratio, ["volume"])


def bars(frame, symbol="X", zone=None, unit=None, now=None, **options):
    columns = {name: frame[name].to_numpy(float) for name in frame}
    table = Table("x.csv", symbol, frame.index.to_numpy("datetime64[ns]"), columns, zone, unit)
    return build(table, ReadOptions(**options), now and np.datetime64(now, "ns"))


def found(result, kind):
    """The dates of all findings of one kind."""
    return [date for finding in result.findings if finding.kind == kind for date in finding.dates]


def day(frame, row):
    return str(frame.index[row].date())


def after(result, stamp, steps=1):
    """The stamp of the bar `steps` after `stamp`, to the minute, or as a date for a daily bar."""
    target = result.calendar.shift(np.array([stamp], "datetime64[ns]"), steps)[0]
    return np.datetime_as_string(target, "D" if result.interval is None else "m")


def session(first, last, *spans, every="30min", closed=()):
    """Stamps on each weekday from `first` to `last`, through each span of ("09:30", "15:30")."""
    days = [date for date in pd.bdate_range(first, last).strftime("%Y-%m-%d") if date not in closed]
    return pd.DatetimeIndex(
        np.concatenate([pd.date_range(f"{date} {a}", f"{date} {b}", freq=every) for date in days for a, b in spans])
    )
