"""Which column is the symbol, the date or the close, where the names alone do not say."""

import numpy as np
import pytest

from tailfan.core.errors import InputError
from tailfan.data.load import load
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_series

DAYS = ("2024-01-15", "2024-01-16", "2024-01-17")
WEEKDAYS = np.busday_offset("2024-01-15", np.arange(30))


def closes(tables):
    return {symbol: table.columns["close"].tolist() for symbol, table in tables.items()}


def stamps(table):
    return np.datetime_as_string(table.times, "auto").tolist()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date,series,value", "{day},{code},{close}"),
        ("date,variable,value", "{day},{code},{close}"),
        ("Index,Date,Close", "{code},{day},{close}"),
        ("Currency,Date,Close", "{code},{day},{close}"),
        ("RowId,Date,Empresa,Close", "{day}_{code},{day},{code},{close}"),
        ("Sector,Issuer,Date,Close", "{sector},{code},{day},{close}"),
        ("T,t,o,h,l,c", "{code},{day},1,9,1,{close}"),
        ("Asset_ID,date,close,bid", "{close},{day},{close},{close}"),
    ],
)
def test_the_column_that_tells_rows_apart_holds_the_symbols(read, header, row):
    shares = (("LOW", "x", 1), ("NAV", "x", 2), ("C", "y", 3))
    rows = [row.format(day=day, code=code, sector=sector, close=n) for day in DAYS for code, sector, n in shares]
    expected = {str(n) if "_ID" in header else code: [n] * 3 for code, _, n in shares}
    assert closes(read("\n".join([header, *rows]))) == expected


@pytest.mark.parametrize(
    ("header", "row", "fields"),
    [
        ("date,symbol,variable,value", "{day},{code},{field},{value}", ("close", "volume")),
        (",date,ticker,field,unit,value", "{value},{day},{code},{field},{field}s,{value}", ("PX_LAST", "PX_VOLUME")),
        ("Date,Price,Ticker,0", "{day},{field},{code},{value}", ("Close", "Volume")),
        ("fecha,codigo,name,valor", "{day},{code},{field},{value}.0001e0", ("Cierre", "Volumen")),
        ("Index,Series,Value", "{day},{code}.{field},{value}", ("Close", "Volume")),
    ],
)
def test_a_melted_table(read, header, row, fields):
    cells = [(field, code, day) for field in fields for code in ("000001", "000002") for day in DAYS]
    rows = [row.format(field=field, code=code, day=day, value=n) for n, (field, code, day) in enumerate(cells, 1)]
    tables = read("\n".join([header, *rows[:-2], rows[-1]]))
    assert (list(tables), stamps(tables["000002"])) == (["000001", "000002"], list(DAYS))
    np.testing.assert_allclose(tables["000002"].columns["close"], [4, 5, 6], atol=0.001)
    np.testing.assert_allclose(tables["000002"].columns["volume"], [10, np.nan, 12], atol=0.001)


def test_a_melted_table_keeps_its_faults_in_view(read, write):
    text = "date,variable,value\n2024-01-15,open,1\n2024-01-15,close,2\n2024-01-16,Close,x\n2024-01-17,close,3\n"
    assert "'x' in row 4" in read(text)["ABC"].findings[0].message
    with pytest.raises(InputError, match="conflict: close is 3 and 4"):
        load([write(text + "2024-01-17,close,4\n")])


def test_a_row_of_dashes_is_no_row_of_symbols(read):
    assert closes(read("Date,Open,Close\n,-,-\n2024-01-15,1,2\n")) == {"ABC": [2]}


def test_dotted_dates_under_an_unknown_name(read):
    assert stamps(read("Schluss,Stand\n1,15.01.2024\n")["ABC"]) == ["2024-01-15"]


def test_a_note_is_no_field(read):
    assert closes(read("Date,Price,Note\n2024-01-15,1,\n2024-01-16,2,close\n")) == {"ABC": [1, 2]}


@pytest.mark.parametrize(
    ("header", "found"),
    [
        ("BAS.DE,TAG.DE", {"BAS.DE": [1], "TAG.DE": [2]}),
        ("Close_DE,Close_AAPL", {"DE": [1], "AAPL": [2]}),
        ("DE.Close,DE.Open", {"DE": [1]}),
        ("SP500,Daily Return", {"ABC": [1]}),
        ("OBS_VALUE,DECIMALS", {"ABC": [1]}),
        ("Asset Price,Daily Change", {"ABC": [1]}),
        ("Close,Index Close", {"ABC": [1]}),
    ],
)
def test_words_of_a_name_do_not_hide_a_symbol(read, header, found):
    assert closes(read(f"Date,{header}\n2024-01-15,1,2\n")) == found


@pytest.mark.parametrize("header", ["Stock Price,Oil Price", "Price,Index Close"])
def test_words_of_a_name_do_not_settle_two_closes(read, header):
    with pytest.raises(InputError, match="--close"):
        read(f"Date,{header}\n2024-01-15,1,2\n")


def test_outside_series_keep_their_own_names_and_dates(write):
    path = write("DATE,Stock Price,DATE,Jobs\n2024-01-15,1,2023-12-01,2\n")
    found = {table.symbol: stamps(table) for table in read_series(path, ReadOptions())}
    assert found == {"Stock Price": ["2024-01-15"], "Jobs": ["2023-12-01"]}


def test_bars_in_an_unknown_language_are_not_four_symbols(read):
    text = "Ngày,Cuối,Mở,Cao,Thấp\n" + "".join(
        f"{day},{100 + n % 2},{101 - n % 2},102,99\n" for n, day in enumerate(WEEKDAYS)
    )
    with pytest.raises(InputError, match=r"one share's prices.*--close"):
        read(text)
    assert closes(read(text, close="Cuối"))["ABC"][:2] == [100, 101]
    assert len(read(text.replace(",102,", ",300,"))) == 4


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("date,datetime", "2024-01-15,2024-01-15 {hour}:30"),
        ("Date,Timestamp", "20240115,{hour}:30:00"),
        ("Exchange Date,Exchange Time,Local Time", "15-Jan-2024,{hour}:30,{short}:30"),
        ("Año,Mes,Día,Hour,Minute", "2024,1,15,{hour},30"),
        ("Date", "Mon Jan 15 2024 {hour}:30:00 GMT+0530 (India Standard Time)"),
        ("Date", "Mon Jan 15 {hour}:30:00 UTC 2024"),
        ("Date", "2024-01-15T{hour}:30-05:00[America/New_York]"),
        ("Date", "15JAN2024:{hour}:30:00"),
        ("Date", "15/01/2024 {hour}.30.00"),
        ("Date", "15.01.2024 {hour}:30 Uhr"),
        ("Date", "15/01/2024 {short}:30:00 p. m."),
        ("Date", "2024/1/15 下午 {short}:30:00"),
        ("Date", "2024-01-15 Mon {hour}:30"),
        ("Date", "segunda-feira 15/01/2024 {hour}:30"),
    ],
)
def test_times_of_day(read, header, stamp):
    rows = [stamp.format(hour=hour, short=hour - 12) + ",1\n" for hour in (13, 14)]
    assert stamps(read(f"{header},Close\n" + "".join(rows))["ABC"]) == ["2024-01-15T13:30", "2024-01-15T14:30"]


@pytest.mark.parametrize(
    ("written", "days"),
    [
        (WEEKDAYS.astype(int), WEEKDAYS),
        (WEEKDAYS.astype(int) + 25_569, WEEKDAYS),
        ([f"{day - 1} 18:30:00" for day in WEEKDAYS], WEEKDAYS),
        ([f"{day - 1} 17:25:00" for day in WEEKDAYS], WEEKDAYS - 1),
        ([f"{day} 23:59:59+00:00" for day in WEEKDAYS[0] + np.arange(-1, 15)], WEEKDAYS[0] + np.arange(-1, 15)),
    ],
    ids=["days since 1970", "serial", "india without its zone", "a market that trades on sundays", "seven days"],
)
def test_weekends_show_which_day_is_meant(read, written, days):
    table = read("Date,Close\n" + "".join(f"{stamp},1\n" for stamp in written))["ABC"]
    assert stamps(table) == days.astype(str).tolist()


def test_dotted_dates_go_with_a_decimal_comma(read):
    assert closes(read("Datum;Schluss\n15.01.2024;40,490\n16.01.2024;40,125\n")) == {"ABC": [40.49, 40.125]}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Adj Close,Index Close,Change", {"ABC": [10.5] * 3}),
        ("Share Price,Market Index,Gold", {"Share Price": [10.5] * 3, "Market Index": [20.5] * 3, "Gold": [30.5] * 3}),
    ],
)
def test_without_a_range_a_loose_name_displaces_no_other_series(read, header, expected):
    assert closes(read("\n".join([f"date,{header}", *(f"{day},10.5,20.5,30.5" for day in DAYS)]))) == expected


def test_named_prices_in_a_long_table_are_symbols(read):
    rows = [f"{day},{name} Price,{close}" for day in DAYS for name, close in (("Gold", 1.5), ("Silver", 2.5))]
    assert closes(read("\n".join(["date,name,price", *rows]))) == {"Gold Price": [1.5] * 3, "Silver Price": [2.5] * 3}


@pytest.mark.parametrize(("week", "time"), [("Sun", "23:00"), ("Sun Mon Tue Wed Thu", "23:59:59")])
def test_the_end_of_a_week_or_day_keeps_its_date(read, week, time):
    days = np.busday_offset("2024-01-14", np.arange(30), weekmask=week)
    (table,) = read("\n".join(["date,close", *(f"{day} {time},10.5" for day in days)])).values()
    assert stamps(table) == days.astype(str).tolist()
