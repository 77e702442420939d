"""The currency that a share trades in, and series of exchange rates."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.data.calendars.clock import convert, dates
from tailfan.data.calendars.exchanges import EXCHANGES, Exchange
from tailfan.data.options import ReadOptions
from tailfan.data.outside import read_dated
from tailfan.data.reader.names import CURRENCIES


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_AT_EXCHANGE = _pairs(
    "NYSE:USD JSE:ZAR NSE:INR SSE:CNY LSE:GBP B3:BRL Xetra:EUR Euronext:EUR SIX:CHF TSX:CAD JPX:JPY HKEX:HKD ASX:AUD "
    "KRX:KRW GPW:PLN BME:EUR Milan:EUR Stockholm:SEK Oslo:NOK BIST:TRY TWSE:TWD SGX:SGD NZX:NZD BMV:MXN Tadawul:SAR"
)
_SPELLINGS = _pairs(
    "US$:USD R$:BRL C$:CAD A$:AUD HK$:HKD S$:SGD NZ$:NZD €:EUR £:GBP ₹:INR ₩:KRW ₺:TRY ₽:RUB R:ZAR RAND:ZAR RS:INR "
    "RS.:INR ZŁ:PLN 元:CNY RMB:CNY"
)
_HUNDREDTHS = _pairs("GBp:GBP GBX:GBP GBx:GBP gbx:GBP p:GBP ZAc:ZAR ZAC:ZAR zac:ZAR ZAX:ZAR c:ZAR ILA:ILS")
# Signs that several currencies share. The first is meant unless the exchange shows another.
_SHARED = {"$": ("USD", "CAD", "AUD", "HKD", "SGD", "NZD", "MXN", "TWD"), "¥": ("JPY", "CNY"), "kr": ("SEK", "NOK")}
_BY_NAME = {exchange.name: exchange for exchange in EXCHANGES}
_CODES = "|".join({code for code in (*CURRENCIES, *_AT_EXCHANGE.values()) if re.fullmatch("[A-Z]{3}", code)})
_PAIR = re.compile(rf"(?<![A-Z])({_CODES})[/_ -]?({_CODES})(?![A-Z])")
IN_HUNDREDTHS = {"ZAR": "ZAc", "GBP": "GBp"}  # Vendors quote these shares in cents or pence, but not all do.


@dataclass(frozen=True)
class Unit:
    """A currency's code ("" if unknown), and how much of it one quoted unit is; None if that is in doubt."""

    currency: str = ""
    size: float | None = 1.0


def unit(text: str, near: str = "") -> Unit | None:
    """The unit that a code or sign names. `near` settles a sign that several currencies share."""
    text = text.strip()
    if text in _HUNDREDTHS:
        return Unit(_HUNDREDTHS[text], 0.01)
    if text in _SHARED:
        return Unit(near if near in _SHARED[text] else _SHARED[text][0])
    code = _SPELLINGS.get(text.upper(), text.upper())
    return Unit(code) if re.fullmatch("[A-Z]{3}T?", code) else None


def _exchange(bars: Bars) -> Exchange | None:
    return _BY_NAME.get(bars.calendar.name)


def price_unit(bars: Bars) -> Unit:
    """The unit that the prices state, or else their exchange's currency."""
    usual = _AT_EXCHANGE.get(bars.calendar.name, "")
    return (bars.unit and unit(bars.unit, usual)) or Unit(usual, None if usual in IN_HUNDREDTHS else 1.0)


def closing_hours(panel: list[Bars]) -> list[float]:
    """The hour, in UTC, at which each symbol's daily bars close; NaN for other bars or an unknown exchange."""
    hours = {}
    for exchange in filter(None, set(map(_exchange, panel))):
        day = np.array(["2020-01-15"], "datetime64[ns]")
        close = convert(day + np.timedelta64(exchange.sessions[-1][1], "ns"), exchange.zone, "UTC")
        hours[exchange.name] = float(((close - day) / np.timedelta64(1, "h"))[0])
    daily = panel[0].interval is None and np.median(np.diff(panel[0].times[-50:])) < np.timedelta64(4, "D")
    return [hours.get(bars.calendar.name, np.nan) if daily else np.nan for bars in panel]


@dataclass(frozen=True, eq=False)
class Pair:
    """The price of one `base` in `quote`, by date."""

    source: str
    base: str
    quote: str
    times: np.ndarray
    close: np.ndarray


def read_rates(given: Any, options: ReadOptions) -> list[Pair]:
    """Rates from "USDZAR=FILE", a mapping such as {"USDZAR": frame}, or sources whose file or column names the pair."""
    entries: list[tuple[str, Any]] = []
    for entry in given:
        if isinstance(entry, Mapping):
            entries += entry.items()
        elif isinstance(entry, str) and (named := re.fullmatch(r"([A-Za-z]{3}/?[A-Za-z]{3})=(?!X\b)(.+)", entry)):
            entries.append((named[1], named[2]))
        else:
            entries.append(("", entry))
    pairs = []
    for name, source in entries:
        tables = read_dated(source, options)
        if name and len(tables) > 1:
            raise InputError(f"{tables[0].source}: has {len(tables)} series, so it is not clear which is {name}")
        for table in tables:
            file = Path(source).name if isinstance(source, str | os.PathLike) and len(tables) == 1 else ""
            codes = re.fullmatch("([A-Z]{3})/?([A-Z]{3})", name.upper()) if name else None
            if not (codes := codes or _PAIR.search(f"{name or table.symbol + ' ' + file}".upper())):
                raise InputError(f"{table.source}: name the pair, as in --rate USDZAR=FILE for rand per dollar")
            if (close := table.columns["close"]).min() <= 0:
                raise InputError(f"{table.source}: an exchange rate must be above zero, and one is {close.min():g}")
            pairs.append(Pair(table.source, codes[1], codes[2], dates(table.times).astype("datetime64[ns]"), close))
    return pairs
