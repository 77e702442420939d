"""Price histories from Yahoo, through yfinance, with a short-lived local cache."""

import re
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from tailfan.core.errors import InputError, extra
from tailfan.core.files import atomic

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["Symbol", "Open", "High", "Low", "Close", "Adj Close", "Volume", "Dividends", "Stock Splits", "Currency"]

# The minutes in a bar, and the days that its history reaches back.
_INTRADAY = {"1m": (1, 8), "2m": (2, 60), "5m": (5, 60), "15m": (15, 60), "30m": (30, 60), "1h": (60, 730)}
_PAUSES = (2, 8)
_FRESH_SECONDS = 900


class UnavailableError(InputError):
    """Yahoo cannot be reached or refuses requests, so other symbols would fail too."""


def interval_for(wanted: str | None) -> str:
    """The coarsest Yahoo interval from which bars such as "45min" or "2h" can be built."""
    match = re.fullmatch(r"(\d*) ?(m|min|h)", (wanted or "").lower())
    if not match:
        return "1d"
    minutes = int(match[1] or 1) * (60 if match[2] == "h" else 1)
    return [name for name, (length, _) in _INTRADAY.items() if minutes % length == 0][-1]


def file_name(symbol: str) -> str:
    """A symbol as a file name that stays inside its folder."""
    return quote(symbol, safe="^=&")


def checked(start: Any, end: Any, interval: str) -> tuple[date | None, date | None, str]:
    """The first day, the last day and Yahoo's name for the interval, if Yahoo can serve them."""
    first, last = _day(start, "--start"), _day(end, "--end")
    name = {"60m": "1h"}.get(short := interval.lower().replace("min", "m"), short)
    if name not in ("1d", *_INTRADAY):
        raise InputError(f"--interval must be one of 1d, {', '.join(_INTRADAY)}, not {interval!r}")
    if first and last and first > last:
        raise InputError(f"--start {first} is after --end {last}")
    if name in _INTRADAY:
        reach = _INTRADAY[name][1]
        earliest = date.today() - timedelta(days=reach - 1)
        if (first or last or earliest) < earliest:
            raise InputError(f"Yahoo keeps {name} bars for only {reach} days; give dates from {earliest} on")
        first = first or earliest
    return first, last, name


def _day(value: Any, option: str) -> date | None:
    try:
        return None if value is None else date.fromisoformat(str(value)[:10])
    except ValueError:
        raise InputError(f"{option} must be a date such as 2024-01-31, not {value!r}") from None


def download(symbol: str, start: Any = None, end: Any = None, interval: str = "1d") -> "pd.DataFrame":
    """Finished bars from `start` to `end`, both included, as Yahoo quotes them. Without dates, all there are."""
    import pandas as pd
    from platformdirs import user_cache_path

    symbol = symbol.strip().upper()
    if not re.fullmatch(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,31}", symbol):
        raise InputError(f"{symbol!r} is not a Yahoo symbol, such as FSR.JO, AAPL or ^GSPC")
    first, last, interval = checked(start, end, interval)
    cached: Path = user_cache_path("tailfan") / "yahoo" / f"{file_name(symbol)}_{interval}_{first}_{last}.parquet"
    with suppress(OSError, ValueError):
        if 0 <= time.time() - cached.stat().st_mtime < _FRESH_SECONDS:
            return pd.read_parquet(cached)
    frame, about = _request(symbol, first, last, interval)
    frame = _finished(frame, about, interval).assign(Symbol=symbol, Currency=about.get("currency") or "")
    frame = frame.reindex(columns=COLUMNS).rename_axis("Date")
    if not frame["Close"].notna().any():
        raise InputError(f"yahoo:{symbol}: Yahoo has no finished bars for these dates")
    with suppress(InputError, OSError):  # A cache that cannot be written costs only time.
        for old in cached.parent.glob("*.parquet"):
            if time.time() - old.stat().st_mtime > _FRESH_SECONDS:
                old.unlink()
        with atomic(cached) as scratch:
            frame.to_parquet(scratch)
    return frame


def _request(symbol: str, first: date | None, last: date | None, interval: str) -> tuple["pd.DataFrame", Any]:
    """The history and its metadata. Left to its defaults, yfinance turns every failure into an empty frame."""
    yf = extra("yfinance", "yahoo")
    pauses = iter(_PAUSES)
    hidden, yf.config.debug.hide_exceptions = yf.config.debug.hide_exceptions, False
    try:
        while True:
            try:
                ticker = yf.Ticker(symbol)
                frame = ticker.history(
                    period=None if first else "max",
                    start=first and str(first),
                    end=last and str(last + timedelta(days=1)),
                    interval=interval,
                    auto_adjust=False,
                    actions=True,
                    repair=False,
                )
                return frame, ticker.get_history_metadata()
            except Exception as error:
                problem = _explain(yf, symbol, error)
                if not isinstance(problem, UnavailableError) or (pause := next(pauses, None)) is None:
                    raise problem from error
                time.sleep(pause)
    finally:
        yf.config.debug.hide_exceptions = hidden


def _explain(yf: ModuleType, symbol: str, error: Exception) -> InputError:
    source = f"yahoo:{symbol}"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, yf.exceptions.YFRateLimitError) or status == 429:
        return UnavailableError(f"{source}: Yahoo's rate limit was reached; wait some minutes and try again")
    if isinstance(error, yf.exceptions.YFPricesMissingError) and "status_code" not in str(error):
        return InputError(f"{source}: Yahoo has no prices for these dates; the symbol may be delisted")
    if isinstance(error, yf.exceptions.YFTzMissingError) or status == 404:
        return InputError(f"{source}: unknown symbol; outside the US it needs a suffix, as in FSR.JO")
    if isinstance(error, OSError) and not status and not isinstance(error, ValueError):
        return UnavailableError(f"{source}: cannot reach Yahoo; check the network connection")
    return UnavailableError(f"{source}: Yahoo gave no usable answer ({type(error).__name__}); try again later")


def _finished(frame: "pd.DataFrame", about: Any, interval: str) -> "pd.DataFrame":
    """Without the bar that is still being traded."""
    import pandas as pd

    if frame.empty:
        return frame
    now = pd.Timestamp(time.time(), unit="s", tz="UTC")
    session = about.get("currentTradingPeriod", {}).get("regular", {})
    opens, closes = session.get("start"), session.get("end")
    if opens is None or closes is None or not opens <= now < closes:
        return frame
    if interval in _INTRADAY:
        return frame[frame.index + pd.Timedelta(minutes=_INTRADAY[interval][0]) <= now]
    return frame[frame.index.date < (closes - pd.Timedelta(minutes=1)).tz_convert(frame.index.tz).date()]
