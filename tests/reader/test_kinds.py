"""The same two bars as each kind of vendor writes them."""

import numpy as np
import pytest

from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices

BARS = {"open": [1010.5, 1020], "high": [1030, 1040], "low": [1000, 1015], "close": [1020.25, 1035.5]}
BARS["volume"] = [1_200_000, 3400]
A, B = "1010.5,1030,1000,1020.25", "1020,1040,1015,1035.5"
PLAIN = f"2024-01-15,{A},1200000\n2024-01-16,{B},3400\n"
EUROPEAN = (
    '"16.01.2024","1.035,50","1.020,00","1.040,00","1.015,00","3,40K","1,49%"\n'
    '"15.01.2024","1.020,25","1.010,50","1.030,00","1.000,00","1,20M","-0,10%"\n'
)
KINDS = {
    "lines in one cell": "".join(f'"{line}"\r\n' for line in f"Date,Open,High,Low,Close,Volume\n{PLAIN}".split()),
    "quoted lines in one cell": "Date,Price,Open,High,Low,Vol.,Change %\n"
    + "".join('"' + line.replace('"', '""') + '"\n' for line in EUROPEAN.split()),
    "lines beside empty cells": f"Date,Open,High,Low,Close,Volume\n{PLAIN}".replace("\n", ";;\r\n"),
    "yfinance saved again": ",Price,Open,High,Low,Close,Volume\n0,Ticker,ABC,ABC,ABC,ABC,ABC\n1,Date,,,,,\n"
    f"2,2024-01-15,{A},1200000\n3,2024-01-16,{B},3400\n",
    "yahoo in french": f"Date,Ouverture,Élevé,Faible,Clôture*,Volume\n{PLAIN}",
    "tonghuashun": f'时间,开盘,最高,最低,收盘,总手\n"2024-01-15,一",{A},1200000\n"2024-01-16,二",{B},3400\n',
    "marketwatch": 'Date,Open,High,Low,Close,Volume\n01/16/2024,"1,020.00","1,040.00","1,015.00","1,035.50","3,400"\n'
    '01/15/2024,"1,010.50","1,030.00","1,000.00","1,020.25","1,200,000"',
    "wsj": f"Date,Open,High,Low,Close,Volume\n01/16/24,{B},3400\n01/15/24,{A},1200000".replace(",", ", "),
    "google finance": f"\ufeffDate,Open,High,Low,Close,Volume\n16-Jan-24,{B},3400\n15-Jan-24,{A},1200000\n",
    "google sheets": f"Date,Open,High,Low,Close,Volume\n1/15/2024 16:00:00,{A},1200000\n1/16/2024 16:00:00,{B},3400",
    "alpha vantage": "timestamp,open,high,low,close,adjusted_close,volume,dividend_amount,split_coefficient\n"
    f"2024-01-16,{B},1035.5,3400,0.0,1.0\n2024-01-15,{A},1020.25,1200000,0.0,1.0\n",
    "alpha vantage numbered": "date,1. open,2. high,3. low,4. close,5. volume\n" + PLAIN,
    "yahoo page": 'Date,Open,High,Low,Close*,Volume\n"Jan 16, 2024",' + f'{B},3400\n"Jan 15, 2024",{A},1200000\n',
    "yfinance two rows": "Price,Open,High,Low,Close,Volume\nTicker,ABC,ABC,ABC,ABC,ABC\n" + PLAIN,
    "yfinance unlabelled": "Date,Open,High,Low,Close,Volume\n,ABC,ABC,ABC,ABC,ABC\n" + PLAIN,
    "quantmod": '"ABC.Open" "ABC.High" "ABC.Low" "ABC.Close" "ABC.Volume"\n' + PLAIN.replace(",", " "),
    "nasdaq": "Date,Close/Last,Volume,Open,High,Low\n01/16/2024,$1035.50,3400,$1020,$1040,$1015\n"
    "01/15/2024,$1020.25,1200000,$1010.5,$1030,$1000\n",
    "spanish": '"Fecha","Último","Apertura","Máximo","Mínimo","Vol.","% var."\n' + EUROPEAN,
    "french": '"Date","Dernier","Ouv."," Plus Haut","Plus Bas","Vol.","Variation %"\n' + EUROPEAN,
    "german": '"Datum","Zuletzt","Eröffn.","Hoch","Tief","Vol.","+/- %"\n' + EUROPEAN,
    "polish": '"Data","Ostatnio","Otwarcie","Max.","Min.","Wol.","Zmiana%"\n' + EUROPEAN,
    "ariva": "Datum;Erster;Hoch;Tief;Schlusskurs;Stuecke;Volumen\n2024-01-15;1.010,5;1.030;1.000;1.020,25;1.200.000;9\n"
    "2024-01-16;1.020;1.040;1.015;1.035,5;3.400;9\n",
    "chinese": f"日期,开盘,高,低,收盘,交易量\n2024年1月15日,{A},120万\n2024年1月16日,{B},0.34万\n",
    "stooq": "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\n"
    f"ABC,D,20240115,000000,{A},1200000\nABC,D,20240116,000000,{B},3400\n",
    "metatrader": f"2024.01.15,00:00,{A},1200000\n2024.01.16,00:00,{B},3400\n",
    "tradingview east": f"time,open,high,low,close,Volume,Volume MA\n1705273200,{A},1200000,1\n1705359600,{B},3400,1",
    "letters": f"t,o,h,l,c,v\n1705294800000,{A},1200000\n1705381200000,{B},3400\n",
    "offsets": f"Date,Open,High,Low,Close,Volume\n2024-01-15 00:00:00+09:00,{A},1200000\n"
    f"2024-01-16T00:00+0900,{B},3400",
    "serial days": f"Date,Open,High,Low,Close,Volume\n45306,{A},1200000\n45307,{B},3400\n",
    "split dates": f"Year,Month,Day,Open,High,Low,Close,Volume\n2024,1,15,{A},1200000\n2024,1,16,{B},3400\n",
    "titles": "ABC Ltd\nSymbol,ABC\nDate,2024-02-01\n\nDate,Open,High,Low,Close,Volume\n,ZAR,ZAR,ZAR,ZAR,\n" + PLAIN,
    "bloomberg": "Security,ABC SJ Equity\nPeriod,D\n\nDates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME\n" + PLAIN,
    "longer names": "Fecha de cotización,Precio de apertura,Precio máximo,Precio mínimo,Precio de cierre,"
    "Volumen negociado\n" + PLAIN,
    "french names": "Date,Cours d'ouverture,Cours le plus haut,Cours le plus bas,Cours de clôture,Nombre de titres\n"
    + PLAIN,
    "polish names": "Data,Kurs otwarcia,Kurs max,Kurs min,Kurs zamknięcia,Wolumen\n" + PLAIN,
    "nse index": "Index Date,Open Index Value,High Index Value,Low Index Value,Closing Index Value,Volume\n" + PLAIN,
    "nse codes": "CH_TIMESTAMP,CH_OPENING_PRICE,CH_TRADE_HIGH_PRICE,CH_TRADE_LOW_PRICE,CH_CLOSING_PRICE,"
    "CH_TOT_TRADED_QTY,CH_LAST_TRADED_PRICE\n" + PLAIN.replace("\n", ",9\n"),
    "two languages": "日期Date,开盘Open,最高High,最低Low,收盘价(元)_Clpr,成交量(股)Volume\n" + PLAIN,
    "crsp": "date,OPENPRC,ASKHI,BIDLO,PRC,VOL\n" + PLAIN,
    "refinitiv fields": "Date,OPEN_PRC,HIGH_1,LOW_1,TRDPRC_1,ACVOL_UNS\n" + PLAIN,
    "adjusted only": "Date,Adj. Open,Adj. High,Adj. Low,Adj. Close,Adj. Volume\n" + PLAIN,
    "volume in money": "Data,Abertura,Máximo,Mínimo,Fechamento,Quantidade,Volume\n" + PLAIN.replace("\n", ",9\n"),
    "turkish": '"Tarih","Şimdi","Aç\u0131l\u0131ş","Yüksek","Düşük","Hac.","Fark %"\n' + EUROPEAN,
    "header with tabs": "600000 日线\n  日期\t 开盘\t 最高\t 最低\t 收盘\t 成交量\n" + PLAIN,
    "numbered columns": f",0,1,2,3,4,5\n0,1705276800000,{A},1200000\n1,1705363200000,{B},3400\n",
    "unnamed last column": f"Date,Open,High,Low,Close,Volume\n{PLAIN}".replace("00\n", "00,5\n").replace(",", ";"),
    "unnamed clock": f"Date,Open,High,Low,Close,Volume\n2024.01.15,00:00,{A},1200000\n2024.01.16,00:00,{B},3400\n",
    "time of download": "date,open,high,low,close,volume,time\n" + PLAIN.replace("\n", ",2024-03-01 10:11:12\n"),
    "volume in words": f"Date,Open,High,Low,Close,Volume\n2024-01-15,{A},1.2 Million\n2024-01-16,{B},3400 Stk.\n",
    "yfinance flattened": "Date,Open ABC,High ABC,Low ABC,Close ABC,Volume ABC\n" + PLAIN,
    "date twice": f"Date,Open,High,Low,Close,Date.1,Volume\n2024-01-15,{A},2024-01-15,1200000\n"
    f"2024-01-16,{B},2024-01-16,3400\n",
    "accounting": "Date,Open,High,Low,Close,Volume\n" + PLAIN.replace(",10", ", $   10"),
    "nse series": "SYMBOL,SERIES,TIMESTAMP,OPEN,HIGH,LOW,CLOSE,LAST,TOTTRDQTY,\nABC,N1,15-JAN-2024,9,9,9,9,9,9,\n"
    f"ABC,EQ,15-JAN-2024,{A},1,1200000,\nABC,EQ,16-JAN-2024,{B},1,3400,\n",
}


def days(table):
    return np.datetime_as_string(table.times, "auto").tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_the_same_bars(read, kind):
    (table,) = read(KINDS[kind]).values()
    assert (table.symbol, days(table), table.zone) == ("ABC", ["2024-01-15", "2024-01-16"], None)
    assert {name: table.columns[name].tolist() for name in BARS} == BARS
    assert not [finding for finding in table.findings if finding.kind == "unreadable"]


@pytest.mark.parametrize(
    ("kind", "encoding"),
    [
        ("polish names", "cp1250"),
        ("german", "cp1252"),
        ("spanish", "cp1252"),
        ("chinese", "gbk"),
        ("french", "utf-16"),
        ("wsj", "utf-16-le"),
    ],
)
def test_encodings(read, kind, encoding):
    assert read(KINDS[kind].encode(encoding))["ABC"].columns["open"].tolist() == BARS["open"]


ROWS = "2024-01-15,1,5,2,6\n2024-01-16,3,7,4,8\n"
PANELS = {
    "by field": "Price,Close,Close,Open,Open\nTicker,NA,000001,NA,000001\nDate,,,,\n" + ROWS,
    "merged cells": ",Close,,Open,\n,NA,000001,NA,000001\nDate,,,,\n" + ROWS,
    "by ticker": "Ticker,NA,NA,000001,000001\nPrice,Close,Open,Close,Open\nDate,,,,\n"
    "2024-01-15,1,2,5,6\n2024-01-16,3,4,7,8\n",
    "two rows": ",NA,NA,000001,000001\nDate,Close,Open,Close,Open\n2024-01-15,1,2,5,6\n2024-01-16,3,4,7,8\n",
    "joined": "Date,Close_NA,Close_000001,Open_NA,Open_000001\n" + ROWS,
    "closes": "Date,NA,000001\n2024-01-12,,\n2024-01-15,1,5\n2024-01-16,3,7\n",
    "closes of yfinance": "Ticker,NA,000001\nDate,,\n2024-01-15,1,5\n2024-01-16,3,7\n",
    "unnamed dates": ",NA,000001\n2024-01-15,1,5\n2024-01-16,3,7\n",
    "side by side": "NA,,,000001,\nDate,PX_LAST,,Date,PX_LAST\n"
    "2024-01-15,1,,2024-01-16,7\n2024-01-16,3,,2024-01-15,5\n",
    "long": "unique_id,ds,y\nNA,2024-01-16,3\n000001,2024-01-15,5\nNA,2024-01-15,1\n000001,2024-01-16,7\n",
    "pasted pairs": "Date,NA,,Date,000001\n2024-01-15,1,,2024-01-16,7\n2024-01-16,3,,2024-01-15,5\n",
    "symbols over dates": "NA,,000001,\n2024-01-15,1,2024-01-16,7\n2024-01-16,3,2024-01-15,5\n",
    "described fields": ",NA,,000001,\n,Last Price,Open Price,Last Price,Open Price\n"
    "Dates,PX_LAST,PX_OPEN,PX_LAST,PX_OPEN\n2024-01-15,1,2,5,6\n2024-01-16,3,4,7,8\n",
    "by ticker saved again": "Ticker,NA,NA.1,000001,000001.1\nPrice,Close,Open,Close,Open\nDate,,,,\n"
    "2024-01-15,1,2,5,6\n2024-01-16,3,4,7,8\n",
    "by ticker with more columns": "Ticker,Date,NA,NA,NA,000001,000001,000001,Remarks\n"
    "Price,,Close,Open,Low,Close,Open,Low,seen\n0,45306,1,2,1,5,6,5,yes\n1,45307,3,4,3,7,8,7,yes\n",
    "joined with volumes": "Date_,Close_NA,Close_000001,Volume_NA,Volume_000001\n" + ROWS,
    "by field saved again": "Unnamed: 0,Close,Close.1,Open,Open.1\n,NA,000001,NA,000001\n" + ROWS,
    "numbered rows": "Sr No,Date,Year,NA,000001\n1,2024-01-15,2024,1,5\n2,2024-01-16,2024,3,7\n",
    "symbol once": "symbol,date,close\nNA,2024-01-15,1\n,2024-01-16,3\n000001,2024-01-15,5\n,2024-01-16,7\n",
}


@pytest.mark.parametrize("kind", PANELS)
def test_each_panel_gives_the_same_symbols(read, kind):
    closes = {symbol: table.columns["close"].tolist() for symbol, table in read(PANELS[kind]).items()}
    assert closes == {"NA": [1, 3], "000001": [5, 7]}


def test_symbols_that_spell_a_field(read):
    assert set(read("Date,AAPL,LOW,C\n2024-01-15,1,2,3\n")) == {"AAPL", "LOW", "C"}
    assert set(read("Date,DIA,SPY\n2024-01-15,1,2\n")) == {"DIA", "SPY"}
    assert set(read("Date,Close_LOW,Close_OPEN,Low_LOW,Low_OPEN\n2024-01-15,1,2,1,2\n")) == {"LOW", "OPEN"}
    joined = "Date,Close_BTC-USD,Close_SAP.DE,Volume_BTC-USD,Volume_SAP.DE\n2024-01-15,1,2,3,4\n"
    assert {name: table.columns["volume"][0] for name, table in read(joined).items()} == {"BTC-USD": 3, "SAP.DE": 4}
    assert set(read("Date,Gold Price,Volume USD\n2024-01-15,1,2\n")) == {"ABC"}
    assert set(read("Date,Close,Close\n,R,C\n2024-01-15,1,2\n")) == {"R", "C"}
    for symbol in ("DIA", "NA"):
        assert len(read(f"symbol,date,close\n{symbol},2024-01-15,1\n{symbol},2024-01-16,2\n")[symbol].times) == 2


def test_a_renamed_share_is_one_history(read):
    tables = read("Date,Symbol,Prev Close,Close\n2024-01-15,OLD,9,10\n2024-01-16,NEW,10,11\n")
    assert tables["NEW"].columns["close"].tolist() == [10, 11]


@pytest.mark.parametrize(
    ("stamps", "zone"),
    [
        (["2024-03-08 10:00:00-05:00", "2024-03-08 10:30:00-05:00", "2024-03-11 10:00:00-04:00"], "America/New_York"),
        (["2024-03-08T10:00+05:30", "2024-03-08T10:30+05:30", "2024-03-11T10:00+05:30"], "+05:30"),
        (["1709892000", "1709893800", "1710151200"], "UTC"),
        (["Mar 8 2024 10:00 AM", "Mar 8 2024 10:30 AM", "Mar 11 2024 10:00 AM"], None),
        (["20240308100000000", "20240308103000000", "20240311100000000"], None),
        (["202403081000", "202403081030", "202403111000"], None),
    ],
)
def test_intraday_stamps_keep_their_wall_clock(read, stamps, zone):
    table = read("time,close\n" + "".join(f"{stamp},1\n" for stamp in stamps))["ABC"]
    assert (days(table), table.zone) == (["2024-03-08T10:00", "2024-03-08T10:30", "2024-03-11T10:00"], zone)


def closes_on(dates):
    return "Date,Close\n" + "".join(f"{date},1\n" for date in dates.split())


@pytest.mark.parametrize(
    ("dates", "first", "last"),
    [
        ("01/03/2024 01/04/2024 01/05/2024 01/08/2024", "2024-01-03", "2024-01-08"),
        ("01/11/2023 01/12/2023 01/01/2024 01/02/2024", "2023-11-01", "2024-02-01"),
        ("30.12.99 31.12.99 03.01.00", "1999-12-30", "2000-01-03"),
        ("2024-11-01 2024-12-01 15/01/2024 16/01/2024", "2024-01-11", "2024-01-16"),
        ("Jan-24 févr.-24", "2024-01-01", "2024-02-01"),
        ("113/01/15 113/01/16", "2024-01-15", "2024-01-16"),
        ("2023Q4 2024Q1", "2023-10-01", "2024-01-01"),
    ],
)
def test_dates_that_the_data_settles(read, dates, first, last):
    found = days(read(closes_on(dates))["ABC"])
    assert (found[0], found[-1]) == (first, last)


@pytest.mark.parametrize(
    ("text", "option", "value", "day", "close"),
    [
        (closes_on("02/01/2024 03/01/2024 04/01/2024"), "date_order", "dmy", "2024-01-02", 1),
        (closes_on("02/01/2024 03/01/2024 04/01/2024"), "date_order", "mdy", "2024-02-01", 1),
        ("Date;Close\n2024-01-15;1,234\n2024-01-16;1,240\n", "decimal", ",", "2024-01-15", 1.234),
        ("Date;Close\n2024-01-15;1.234\n2024-01-16;1.240\n", "decimal", ",", "2024-01-15", 1234),
        ("Date,Bid,Ask\n2024-01-15,1,2\n", "close", "ask", "2024-01-15", 2),
        ("Date,Price,Last\n2024-01-15,1,2\n", "close", "Last", "2024-01-15", 2),
        ("Date,Close,Close.1\n2024-01-15,1,2\n", "close", "Close.1", "2024-01-15", 2),
        ("Date,Close,Close\n2024-01-15,1,2\n", "close", "3", "2024-01-15", 2),
        ("Date,Close (USD),Close (EUR)\n2024-01-15,1,2\n", "close", "Close (EUR)", "2024-01-15", 2),
        ("Date,Open,High,Low,Fin\n2024-01-15,1,3,1,2\n", "close", "Fin", "2024-01-15", 2),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(read, text, option, value, day, close):
    with pytest.raises(InputError, match=r"ABC\.csv: .*--" + option.replace("_", "-")):
        read(text)
    table = read(text, **{option: value})["ABC"]
    assert (days(table)[0], table.columns["close"][0]) == (day, close)


def test_bare_numbers_give_the_scale(read):
    assert read("Date;Close\n2024-01-15;998\n2024-01-16;1.005\n")["ABC"].columns["close"].tolist() == [998, 1005]
    assert read("Date;Close\n2024-01-15;12\n2024-01-16;12,125\n")["ABC"].columns["close"].tolist() == [12, 12.125]


def test_an_adjusted_close_brings_the_range_with_it(read):
    table = read("Date,High,Close,Adj Close,Dividends\n2024-01-15,12,10,5,1\n", close="Adj Close")["ABC"]
    assert {name: values.tolist() for name, values in table.columns.items()} == {"high": [6], "close": [5]}


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("2024-01-17,1O.5,7", "'1O.5' in row 4"),
        ("2024-02-30,10.5,7", "'2024-02-30' in row 4"),
        ('2024-01-17,"10,5",7', "'10,5' in row 4"),
        ("2024-01-17,inf,7", "'inf' in row 4"),
        ("2024-01-17,1,010.5,7", "line 4"),
        ("2024-01-17,1", "line 4"),
    ],
)
def test_what_cannot_be_read_is_reported(read, line, shown):
    table = read(f"Date,Close,Volume\n2024-01-15,10.1,5\n2024-01-16,10.2,6\n{line}\n2024-01-18,10.3,8\n")["ABC"]
    close = table.columns["close"]
    assert close[~np.isnan(close)].tolist() == [10.1, 10.2, 10.3]
    assert shown in table.findings[0].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("Date,Close\n", "no rows"),
        ("Open,Close\n1,2\n", "no date column"),
        ("Date,Open,Volume\n2024-01-15,1,2\n", "no close column"),
        ("Date,Close\n2024-01-15,soon\n", "holds no numbers"),
        ("Date,Close\n2024-01-15,10,5\n2024-01-16,10,6\n", "needs quotes"),
        ('Date,Close\n2024-01-15,1\n2024-01-16,"1\n2024-01-17,1\n2024-01-18,1\n', "never closed"),
        ("unix,close\n1.64532E+12,1\n1.64523E+12,2\n", "rounded"),
        (closes_on("13/01/2024 14/01/2024 15/01/2024 01/16/2024 01/17/2024"), "mixes"),
        ("<!DOCTYPE html><html></html>", "web page"),
        (b"\x1f\x8b\x08\x00broken", "cannot be read"),
        (b"PAR1 broken", "cannot be read"),
        (b"PK\x03\x04 broken", "cannot be read"),
    ],
)
def test_bad_files_get_one_line(read, content, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*ABC\.csv: [^\n]*{cause}[^\n]*$"):
        read(content)


def test_one_bad_symbol_does_not_stop_a_panel(write):
    tables, failures = read_prices(write("date,symbol,close\n2024-01-15,A,1\n2024-01-15,B,x\n"), ReadOptions())
    assert ([table.symbol for table in tables], [failure.symbol for failure in failures]) == (["A"], ["B"])


def test_a_range_on_another_scale_is_not_used(read):
    table = read("Date,High,Low,Adj Close\n2024-01-15,12,9,5\n")["ABC"]
    assert (list(table.columns), table.findings[0].kind) == (["close"], "range")


def test_any_column_of_words_can_tell_symbols_apart(read):
    assert set(read("Date,Empresa,Close\n2024-01-15,A,1\n2024-01-15,B,2\n")) == {"A", "B"}
    assert set(read("Date,Name,Close\n2024-01-15,Old Ltd,1\n2024-01-16,New Ltd,2\n")) == {"ABC"}


def test_a_late_odd_cell_in_a_large_file(read):
    stamps = np.datetime64("2024-01-01T00:00") + np.arange(200_000)
    table = read("Date,Close\n" + ",10.25\n".join(stamps.astype(str)) + ',"$1,010.5"\n')["ABC"]
    assert (len(table.times), table.columns["close"][[0, -1]].tolist()) == (200_000, [10.25, 1010.5])
