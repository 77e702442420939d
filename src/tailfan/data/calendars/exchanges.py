"""The exchanges that tailfan knows: their clocks, hours and holidays, and the symbols that name them."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from tailfan.core.errors import InputError

# A calendar that held these closures would tell a backtest of them the day before.
_UNFORESEEN = re.compile(
    "attack|assassinat|hurricane|typhoon|storm|snow|weather|flood|earthquake|blackout|failure|outage", re.IGNORECASE
)


def _time_of_day(text: str) -> int:
    return (int(text[:2]) * 60 + int(text[3:])) * 60 * 10**9


@dataclass(frozen=True)
class Exchange:
    """`code` names its calendar in the `holidays` package, and is empty for a market without holidays.

    `hours` are the regular sessions, and `half_day` is the close on a short day. `once` is a date and the close that
    held before it. `suffixes` end its symbols, and `names` are further spellings for the `exchange` option.
    """

    name: str
    code: str
    zone: str
    hours: str
    suffixes: str = ""
    names: str = ""
    half_day: str | None = None
    once: tuple[str, str] | None = None
    week: str = "1111100"

    @property
    def sessions(self) -> list[tuple[int, int]]:
        """Each session's open and close, in nanoseconds after midnight."""
        return [(_time_of_day(span[:5]), _time_of_day(span[6:])) for span in self.hours.split()]

    def holidays(self, first: np.datetime64, last: np.datetime64, category: str = "public") -> np.ndarray:
        """The holidays, or the "half_day" dates, of at least the years from `first` to `last`."""
        start, stop = (int(day.astype("datetime64[Y]").astype(int) + 1970) // 10 for day in (first, last))
        return np.concatenate([_decade(self.code, decade, category) for decade in range(start, stop + 1)])

    def closes(self, days: np.ndarray) -> np.ndarray:
        """The close on each of `days`, in nanoseconds after midnight."""
        closes = np.full(len(days), self.sessions[-1][1])
        if self.once:
            closes[days < np.datetime64(self.once[0])] = _time_of_day(self.once[1])
        if self.half_day:
            closes[np.isin(days, self.holidays(days.min(), days.max(), "half_day"))] = _time_of_day(self.half_day)
        return closes


@cache
def _decade(code: str, decade: int, category: str) -> np.ndarray:
    if not code:
        return np.array([], "datetime64[D]")
    import holidays

    years = range(10 * decade, 10 * decade + 10)
    listed = holidays.financial_holidays(code, years=years, categories=(category,), language="en_US")
    dates = [str(day) for day, name in listed.items() if not _UNFORESEEN.search(name)]
    if code == "BVMF":  # The package lists Brazil's bank holidays; B3 also shuts on these two days.
        dates += [f"{year}-12-24" for year in years]
        dates += [str(np.busday_offset(f"{year}-12-31", 0, roll="backward")) for year in years]
    return np.unique(np.array(dates, "datetime64[D]"))


WEEKDAYS = Exchange("weekdays", "", "UTC", "00:00-24:00", names="FX FOREX")
EVERY_DAY = Exchange("24/7", "", "UTC", "00:00-24:00", names="CRYPTO", week="1111111")
SUNDAY_TO_FRIDAY = Exchange("Sunday to Friday", "", "UTC", "00:00-24:00", week="1111101")
NYSE = Exchange("NYSE", "XNYS", "America/New_York", "09:30-16:00", "US N O OQ", "NASDAQ XNAS AMEX", "13:00")
EXCHANGES = (
    NYSE,
    Exchange("JSE", "XJSE", "Africa/Johannesburg", "09:00-17:00", "JO J SJ", half_day="12:00"),
    Exchange("NSE", "XNSE", "Asia/Kolkata", "09:15-15:30", "NS BO", "BSE XBOM"),
    Exchange("SSE", "XSHG", "Asia/Shanghai", "09:30-11:30 13:00-15:00", "SS SH SZ BJ XSHG XSHE", "SZSE"),
    Exchange("LSE", "XLON", "Europe/London", "08:00-16:30", "L UK IL LN", half_day="12:30"),
    Exchange("B3", "BVMF", "America/Sao_Paulo", "10:00-18:00", "SA", "BOVESPA"),
    Exchange("Xetra", "XETR", "Europe/Berlin", "09:00-17:30", "DE F", "XFRA"),
    Exchange("Euronext", "XPAR", "Europe/Paris", "09:00-17:30", "PA AS BR", "XAMS XBRU", "14:05"),
    Exchange("SIX", "XSWX", "Europe/Zurich", "09:00-17:30", "SW"),
    Exchange("TSX", "XTSE", "America/Toronto", "09:30-16:00", "TO V", half_day="13:00"),
    Exchange("JPX", "XJPX", "Asia/Tokyo", "09:00-11:30 12:30-15:30", "T JP", once=("2024-11-05", "15:00")),
    Exchange("HKEX", "XHKG", "Asia/Hong_Kong", "09:30-12:00 13:00-16:00", "HK", half_day="12:00"),
    Exchange("ASX", "XASX", "Australia/Sydney", "10:00-16:00", "AX", half_day="14:10"),
    Exchange("KRX", "XKRX", "Asia/Seoul", "09:00-15:30", "KS KQ", once=("2016-08-01", "15:00")),
    Exchange("GPW", "XWAR", "Europe/Warsaw", "09:00-17:00", "WA"),
    Exchange("BME", "XMAD", "Europe/Madrid", "09:00-17:30", "MC", half_day="14:00"),
    Exchange("Milan", "XMIL", "Europe/Rome", "09:00-17:30", "MI"),
    Exchange("Stockholm", "XSTO", "Europe/Stockholm", "09:00-17:30", "ST", half_day="13:00"),
    Exchange("Oslo", "XOSL", "Europe/Oslo", "09:00-16:30", "OL", half_day="13:00"),
    Exchange("BIST", "XIST", "Europe/Istanbul", "10:00-18:00", "IS", half_day="12:30"),
    Exchange("TWSE", "XTAI", "Asia/Taipei", "09:00-13:30", "TW TWO"),
    Exchange("SGX", "XSES", "Asia/Singapore", "09:00-12:00 13:00-17:00", "SI", half_day="12:00"),
    Exchange("NZX", "XNZE", "Pacific/Auckland", "10:00-16:45", "NZ", half_day="12:45"),
    Exchange("BMV", "XMEX", "America/Mexico_City", "08:30-15:00", "MX"),
    Exchange("Tadawul", "XSAU", "Asia/Riyadh", "10:00-15:00", "SR", week="1111001"),
)
# The exchanges that a bare symbol's own history is compared with.
COMMON = EXCHANGES[:15]

_BY_SUFFIX = {suffix: exchange for exchange in EXCHANGES for suffix in exchange.suffixes.split()}
_BY_NAME = _BY_SUFFIX | {
    name.upper(): exchange
    for exchange in (*EXCHANGES, WEEKDAYS, EVERY_DAY)
    for name in f"{exchange.name} {exchange.code} {exchange.names}".split()
}
_INDICES = {
    index: _BY_NAME[name]
    for name, indices in {
        "NYSE": "^GSPC ^SPX ^DJI ^IXIC ^NDX ^RUT ^VIX SPX SP500 SPY QQQ",
        "JSE": "JALSH ALSI TOP40",
        "NSE": "^NSEI ^NSEBANK ^BSESN NIFTY NIFTY50 BANKNIFTY SENSEX",
        "LSE": "^FTSE ^FTMC",
        "B3": "^BVSP IBOV",
        "XETRA": "^GDAXI",
        "EURONEXT": "^FCHI ^AEX",
        "SIX": "^SSMI",
        "TSX": "^GSPTSE",
        "JPX": "^N225",
        "HKEX": "^HSI",
        "ASX": "^AXJO ^AORD",
        "KRX": "^KS11",
    }.items()
    for index in indices.split()
}
_CHINESE = re.compile(r"(SH|SZ|BJ)\.?\d{6}")
_COIN = re.compile(r"\w+[-/]?USD[TC]|(BTC|ETH|SOL|XRP|BNB|ADA|DOGE|LTC)[-/]?(USD|EUR|GBP|ZAR|BTC)")
# As MarketWatch and TradingView name their files, and Bloomberg its securities.
_IN_NAME = re.compile(r"STOCK_[A-Z]{2}_([A-Z]{4})_|^([A-Z]{3,8})_(?:DLY_)?[\w.]+,|^\S+ (US|SJ|LN|HK|SW|JP|KS) EQUITY$")
_BAR_SIZE = re.compile(r"[_ -](\d+ ?(M|MIN|H|D)|DAILY)$")


def named(name: str) -> Exchange:
    """The exchange that the `exchange` option names."""
    if exchange := _BY_NAME.get(name.strip().lstrip(".").upper()):
        return exchange
    known = ", ".join(exchange.name for exchange in (*EXCHANGES, WEEKDAYS, EVERY_DAY))
    raise InputError(f"--exchange {name!r} is not known: choose from {known}")


def of_symbol(symbol: str) -> Exchange | None:
    """The exchange that a symbol's spelling shows, if any."""
    text = _BAR_SIZE.sub("", symbol.strip().upper())
    if _CHINESE.fullmatch(text):
        return _BY_NAME["SSE"]
    if _COIN.fullmatch(text):
        return EVERY_DAY
    if (match := _IN_NAME.search(text)) and (exchange := _BY_NAME.get("".join(match.groups("")))) in EXCHANGES:
        return exchange
    prefix, colon, _ = text.partition(":")
    if colon:
        return _BY_NAME.get(prefix)
    _, dot, suffix = text.rpartition(".")
    return _BY_SUFFIX.get(suffix) if dot else _INDICES.get(text)
