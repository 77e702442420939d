"""The real yfinance runs against a stand-in for its requests, so nothing here reaches a network."""

import json
import sys
import time
from types import SimpleNamespace

import pandas as pd
import pytest

from tailfan.api.fetch import fetch
from tailfan.core.errors import InputError
from tailfan.data import yahoo
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices

yfinance = pytest.importorskip("yfinance")

ZONE = "Africa/Johannesburg"
OPENS = [int(pd.Timestamp(f"2024-01-{day} 09:00", tz=ZONE).timestamp()) for day in (15, 16, 17)]


class Yahoo:
    """Answers chart requests for FSR.JO alone, or raises `error`."""

    def __init__(self):
        self.requests, self.pauses, self.error, self.stamps = [], [], None, OPENS
        self.now = OPENS[-1] + 86_400

    def get(self, url, params=None, **_):
        self.requests.append(params)
        if self.error:
            raise self.error
        body = {"chart": {"result": None, "error": {"description": "No data found, symbol may be delisted"}}}
        if url.endswith("FSR.JO"):
            stamps = [s for s in self.stamps if params.get("period1", 0) <= s < params.get("period2", 2**40)]
            body = {"chart": {"result": [self.chart(stamps)], "error": None}}
        return SimpleNamespace(text=json.dumps(body), json=lambda: body)

    def chart(self, stamps):
        session = {"start": OPENS[-1], "end": OPENS[-1] + 8 * 3600, "timezone": "SAST", "gmtoffset": 7200}
        meta = {"currency": "ZAc", "instrumentType": "EQUITY", "exchangeTimezoneName": ZONE, "validRanges": ["max"]}
        meta["currentTradingPeriod"] = {name: dict(session) for name in ("pre", "regular", "post")}
        prices = [6500.5 + index for index in range(len(stamps))]
        quote = dict.fromkeys(("open", "high", "low", "close"), prices) | {"volume": [100] * len(stamps)}
        adjusted = [{"adjclose": [price / 2 for price in prices]}]
        return {"meta": meta, "timestamp": stamps, "indicators": {"quote": [quote], "adjclose": adjusted}}


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path):
    service = Yahoo()
    for method in ("get", "cache_get", "post", "_make_request"):
        monkeypatch.setattr(yfinance.data.YfData, method, lambda _, *args, **kwargs: service.get(*args, **kwargs))
    no_zones = SimpleNamespace(lookup=lambda symbol: None, store=lambda symbol, zone: None)
    monkeypatch.setattr(yfinance.cache, "get_tz_cache", lambda: no_zones)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(yahoo, "time", SimpleNamespace(time=lambda: service.now, sleep=service.pauses.append))
    return service


def bars(source):
    (table,), _ = read_prices(source, ReadOptions())
    return table


def test_the_whole_history_comes_unadjusted_and_in_its_own_unit(service):
    table = bars("yahoo:fsr.jo")
    assert (table.symbol, table.unit, str(table.times[0])[:16]) == ("FSR.JO", "ZAc", "2024-01-15T00:00")
    assert (table.columns["close"][0], table.columns["adj_close"][0]) == (6500.5, 3250.25)
    assert service.requests[-1]["period1"] < 0
    assert yfinance.config.debug.hide_exceptions


def test_a_fetched_file_includes_the_end_and_reads_back(tmp_path):
    result = fetch(["FSR.JO", "NOPE"], tmp_path / "out", end="2024-01-16")
    assert [(file.bars, file.last) for file in result.files] == [(2, "2024-01-16")]
    assert [failure.symbol for failure in result.failures] == ["NOPE"]
    table = bars(tmp_path / "out")
    assert (table.symbol, table.unit, table.columns["close"].tolist()) == ("FSR.JO", "ZAc", [6500.5, 6501.5])


def test_a_bar_still_trading_is_left_out(service):
    service.now = OPENS[-1] + 3600
    assert len(bars("yahoo:FSR.JO").times) == 2


def test_intraday_bars_keep_the_exchange_clock(service, tmp_path):
    start = pd.Timestamp.now(ZONE).normalize() - pd.Timedelta(days=3) + pd.Timedelta(hours=9)
    service.stamps = [int(start.timestamp()) + 900 * step for step in range(6)]
    table = bars(fetch("FSR.JO", tmp_path, interval="30min").files[0].path)
    assert (len(table.times), table.times[0], table.zone) == (3, start.tz_localize(None), "+02:00")


def test_a_recent_download_is_reused(service):
    service.now = time.time() + 60
    bars("yahoo:FSR.JO")
    service.requests.clear()
    assert len(bars("yahoo:FSR.JO").times) == 3
    assert not service.requests
    service.now += 3600
    bars("yahoo:FSR.JO")
    assert service.requests


@pytest.mark.parametrize(
    ("error", "message", "pauses"),
    [
        (yfinance.exceptions.YFRateLimitError(), "rate limit", 2),
        (ConnectionError("no route"), "cannot reach Yahoo", 2),
        (None, "unknown symbol", 0),
    ],
)
def test_failures_differ_and_leave_nothing(service, tmp_path, error, message, pauses):
    service.error = error
    with pytest.raises(InputError, match=f"NOPE: .*{message}"):
        fetch(["NOPE", "NIL"], tmp_path / "out")
    assert len(service.pauses) == pauses
    assert not list(tmp_path.iterdir())


def test_only_its_own_files_are_replaced(tmp_path):
    fetch("FSR.JO", tmp_path, end="2024-01-15")
    (file,) = fetch("FSR.JO", tmp_path).files
    assert file.bars == 3
    file.path.write_text("mine")
    with pytest.raises(InputError, match="not written by tailfan"):
        fetch("FSR.JO", tmp_path)
    assert file.path.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"symbols": "../FSR"}, "not a Yahoo symbol"),
        ({"start": "yesterday"}, "--start must be a date"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "is after"),
        ({"start": "2020-01-01", "interval": "30m"}, "only 60 days"),
        ({"interval": "7m"}, "--interval must be"),
    ],
)
def test_bad_requests_are_refused_before_asking(service, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        fetch(**{"symbols": "FSR.JO", "out": tmp_path} | arguments)
    assert not service.requests


def test_without_yfinance(monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    with pytest.raises(InputError, match=r'pip install "\.\[yahoo\]"'):
        bars("yahoo:FSR.JO")
