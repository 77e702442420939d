import pickle

import numpy as np
import pandas as pd
import pytest
from data.tables import after, bars, walk

from tailfan.core.errors import InputError
from tailfan.data.calendars.exchanges import EXCHANGES, named, of_symbol


def history(exchange, first="2021-01-01", last="2024-03-20"):
    days = np.arange(first, np.datetime64(last) + np.timedelta64(1, "D"), dtype="datetime64[D]")
    return walk(days[np.is_busday(days, holidays=named(exchange).holidays(days[0], days[-1]))])


@pytest.mark.parametrize(
    ("symbol", "origin", "target"),
    [
        ("FSR.JO", "2024-03-20", "2024-03-22"),
        ("FSR.JO", "2024-05-28", "2024-05-30"),
        ("FSR.JO", "2026-11-03", "2026-11-05"),
        ("^GSPC", "2025-01-08", "2025-01-10"),
        ("AAPL.US", "2019-12-31", "2020-01-02"),
        ("sz.000957", "2023-09-28", "2023-10-09"),
        ("TCS.NS", "2024-08-14", "2024-08-16"),
        ("PETR4.SA", "2024-12-30", "2025-01-02"),
        ("VOD.L", "2024-03-28", "2024-04-02"),
        ("BTC-USD", "2024-03-22", "2024-03-23"),
        ("BRK.B", "2024-03-22", "2024-03-25"),
    ],
)
def test_the_symbol_names_the_holidays(symbol, origin, target):
    assert after(bars(walk(5), symbol), origin) == target


def test_the_option_overrides_the_symbol():
    assert after(bars(walk(5), "FSR.JO", exchange="nyse"), "2024-03-20") == "2024-03-21"
    with pytest.raises(InputError, match=r"'Narnia' is not known: choose from NYSE, JSE"):
        named("Narnia")


def test_symbol_spellings():
    names = {"JSE:FSR": "JSE", "600519.SH": "SSE", "SH600000": "SSE", "ETHUSDT": "24/7", "fsr.jo_30min": "JSE"}
    assert {symbol: of_symbol(symbol).name for symbol in names} == names
    assert [of_symbol(symbol) for symbol in ("AAPL", "EURUSD", "L", "prices.v2")] == [None] * 4


def test_every_exchange_has_holidays_and_a_close():
    days = np.arange("2025-01-01", "2026-01-01", dtype="datetime64[D]")
    for exchange in EXCHANGES:
        assert np.isin(days, exchange.holidays(days[0], days[-1])).sum() >= 5
        assert exchange.closes(days).min() > exchange.sessions[0][0]


@pytest.mark.parametrize("exchange", ["JSE", "NYSE", "NSE", "SSE", "LSE", "JPX"])
def test_a_bare_symbol_shows_its_exchange_by_the_days_that_it_lacks(exchange):
    assert bars(history(exchange)).calendar.name == exchange


def test_days_missing_at_random_or_in_a_suspension_show_no_exchange():
    frame = walk(800)
    for rows in (frame, frame.sample(frac=0.8, random_state=0).sort_index(), frame.drop(frame.index[200:500])):
        assert bars(rows).calendar.name == "weekdays"


def test_weekend_markets_keep_their_days():
    assert after(bars(walk(pd.date_range("2024-01-01", periods=12))), "2024-01-12", 2) == "2024-01-14"
    gulf = pd.bdate_range("2024-01-01", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu")
    assert after(bars(walk(gulf)), "2024-03-28") == "2024-03-31"


def test_one_special_saturday_does_not_open_the_rest():
    result = bars(walk(pd.bdate_range("2024-01-01", periods=60).union([pd.Timestamp("2024-03-02")])))
    assert (after(result, "2024-03-02"), after(result, "2024-03-22")) == ("2024-03-04", "2024-03-25")


@pytest.mark.parametrize("frequency", ["W-MON", "W-FRI", "MS", "ME", "QS", "QE"])
def test_slower_bars_keep_their_own_spacing(frequency):
    times = pd.date_range("2015-01-01", periods=40, freq=frequency).as_unit("ns").to_numpy()
    calendar = bars(walk(times), "FSR.JO").calendar
    np.testing.assert_array_equal(calendar.shift(times[3:-5], 5), times[8:])


def test_calendars_are_shared_and_can_be_sent_to_workers():
    first, second = (bars(history("JSE"), symbol) for symbol in "AB")
    assert first.calendar is second.calendar
    copy = pickle.loads(pickle.dumps(first.calendar))
    assert copy.shift(first.times[-1:], 1)[0] == np.datetime64("2024-03-22")
