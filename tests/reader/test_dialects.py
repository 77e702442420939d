"""Any table, written in any supported dialect, reads back equal; and damaged text never crashes the reader."""

import csv
import gzip
import io
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices

FIELDS = ("open", "high", "low", "close", "volume")
HEADERS = (
    "Date,Symbol,Open,High,Low,Close,Volume",
    "<DATE>,<TICKER>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
    "Fecha,Símbolo,Apertura,Máximo,Mínimo,Cierre,Volumen",
    "Data,Ativo,Abertura,Máxima,Mínima,Fechamento,Volume",
    "Date,Symbole,Ouverture,Plus haut,Plus bas,Clôture,Volume",
    "Datum,Symbol,Eröffnung,Hoch,Tief,Schlusskurs,Stück",
    "Data,Walor,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen",
    "日期,股票代码,开盘价,最高价,最低价,收盘价,成交量",
)
DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%y"),
    *("%b %d, %Y", "%A, %d %B %Y", "%d%b%Y", "seconds", "milliseconds"),
)


def stamp(time, style, clock):
    if style.endswith("seconds"):
        return str(int(time.replace(tzinfo=UTC).timestamp()) * (1 if style == "seconds" else 1000))
    return time.strftime(style + clock)


def sample(seed):
    """A random table as bytes in a random dialect, and its columns by symbol."""
    rng = random.Random(seed)
    intraday = rng.random() < 0.3
    start = datetime(rng.randint(1985, 2024), rng.randint(1, 12), rng.randint(1, 28))
    days = [day for step in range(rng.randint(35, 50)) if (day := start + timedelta(step)).weekday() < 5]
    times = [day + timedelta(minutes=minutes) for day in days for minutes in ((570, 810) if intraday else (0,))]
    style = rng.choice(DATES)
    clock = rng.choice([" %H:%M", " %H:%M:%S", " %I:%M %p", "T%H:%M:%S+02:00"] if intraday else ["", "", " 16:00"])
    decimal = rng.choice(".,")
    group = rng.choice(["", "", " ", "\xa0", "'", ",."[decimal == ","]])
    sign = rng.choice(["{}", "{}", "${}", "{} €", "R {}"])
    null = rng.choice(["", "null", "N/A", "-", ".", "#N/A"])
    symbols = rng.choice([["ABC"], ["ABC"], ["NA", "000001", "FSR.JO"]])
    fields = rng.choice([FIELDS, FIELDS, ("close",), ("close", "volume"), FIELDS[:4]])
    columns = ["date", *(["symbol"] if len(symbols) > 1 else []), *fields]
    rng.shuffle(columns)

    def written(value, field):
        if np.isnan(value):
            return null
        text = f"{value:,.{0 if field == 'volume' else 2}f}".translate({ord(","): group, ord("."): decimal})
        return text if field == "volume" else sign.format(text)

    def value(field, scale):
        return np.nan if rng.random() < 0.03 else round(rng.uniform(1, 9) * scale, 0 if field == "volume" else 2)

    scales = {field: 10.0 ** rng.randint(0, 7) for field in fields}
    truth = {symbol: {field: [value(field, scales[field]) for _ in times] for field in fields} for symbol in symbols}
    rows = [
        {"date": stamp(time, style, clock), "symbol": symbol}
        | {field: written(truth[symbol][field][index], field) for field in fields}
        for index, time in enumerate(times)
        for symbol in symbols
    ][:: rng.choice([1, -1])]
    names = dict(zip(("date", "symbol", *FIELDS), rng.choice(HEADERS).split(","), strict=True))
    lines = [[row[column] for column in columns] for row in (names, *rows)]
    lines.insert(rng.randint(1, len(lines)), rng.choice([[], [""] * len(columns)]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).writerows(rng.choice([[], [["Price history"], [], ["Exported", "2025-01-31"]]]) + lines)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return gzip.compress(data) if rng.random() < 0.2 else data, times, truth


@pytest.mark.parametrize("block", range(8))
def test_any_dialect_reads_back_equal(read, block):
    for seed in range(500 + 25 * block, 525 + 25 * block):
        data, times, truth = sample(seed)
        tables = read(data)
        assert set(tables) == set(truth), seed
        for symbol, table in tables.items():
            assert table.times.astype("datetime64[s]").tolist() == times, seed
            np.testing.assert_equal(dict(table.columns), {k: np.array(v) for k, v in truth[symbol].items()}, str(seed))


def test_damaged_files_are_read_or_refused(write):
    for seed in range(150):
        rng = random.Random(seed)
        data = bytearray(sample(seed)[0][: rng.randint(1, 900)])
        for _ in range(rng.randint(0, 12)):
            data[rng.randrange(len(data))] = rng.choice(b'",;\n\r 0-9e.:/\x00\xff')
        with suppress(InputError):
            for table in read_prices(write(bytes(data)), ReadOptions())[0]:
                assert (table.times[1:] >= table.times[:-1]).all(), seed
                assert {len(column) for column in table.columns.values()} == {len(table.times)}, seed
