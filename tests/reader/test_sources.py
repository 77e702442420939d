"""Folders, archives, workbooks, frames, outside series, plain tables and limits."""

import csv
import gzip
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import limits, read_prices, read_series, read_table

DEFAULTS = ReadOptions()
TEXT = "Date,Close\n2024-01-15,1\n2024-01-16,3\n"
DAYS = pd.to_datetime(["2024-01-15", "2024-01-16"])
SAMPLES = Path(__file__).parents[3] / "shared" / "data"


def closes(source):
    tables, failures = read_prices(source, DEFAULTS)
    assert not failures
    assert all((table.times == DAYS.to_numpy()).all() for table in tables)
    return {table.symbol: table.columns["close"].tolist() for table in tables}


def test_a_folder_goes_on_past_a_bad_file(write, tmp_path):
    write(gzip.compress(TEXT.encode()), "FSR.JO.CSV.gz")
    write(TEXT, "deeper/000001.txt")
    write("nothing here", "broken.csv")
    write("not prices", ".hidden.csv")
    write("not prices", "notes.md")
    tables, failures = read_prices(tmp_path, DEFAULTS)
    assert {table.symbol for table in tables} == {"FSR.JO", "000001"}
    assert [Path(failure.source).name for failure in failures] == ["broken.csv"]


def test_daily_files_in_an_archive_join_into_histories(tmp_path):
    with zipfile.ZipFile(tmp_path / "days.zip", "w") as archive:
        archive.writestr("a.csv", "symbol,date,close\nA,2024-01-16,3\nB,2024-01-16,7\n")
        archive.writestr("b.csv", "symbol,date,close\nA,2024-01-15,1\nB,2024-01-15,5\n")
    assert closes(tmp_path / "days.zip") == {"A": [1, 3], "B": [5, 7]}


def test_missing_sources(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: no such file"):
        read_prices(tmp_path / "none.csv", DEFAULTS)
    with pytest.raises(InputError, match="holds no CSV"):
        read_prices(tmp_path, DEFAULTS)
    with pytest.raises(InputError, match="not int"):
        read_prices(3, DEFAULTS)


def test_a_workbook_with_notes_summaries_and_a_sheet_a_symbol(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported from a terminal"])
    summary = [["Price", "Volume"], ["0 - 10", 5], ["High", 3.0, date(2024, 1, 16)], []]
    for name, first, second in (("A", 1.125, "3,5"), ("B", 5, 7)):
        sheet = book.create_sheet(name)
        for row in (*summary, ["Exchange Date", "Close"], [date(2024, 1, 16), second], [date(2024, 1, 15), first]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert closes(tmp_path / "book.xlsx") == {"A": [1.125, 3.5], "B": [5, 7]}


WIDE = pd.DataFrame([[1, 5, 2, 6], [3, 7, 4, 8]], DAYS, pd.MultiIndex.from_product([["Close", "Open"], ["A", "B"]]))
LONG = pd.DataFrame({"unique_id": list("ABAB"), "ds": DAYS.repeat(2), "y": [1.0, 5, 3, 7]})
FRAMES = {
    "by field": WIDE,
    "by ticker": WIDE.swaplevel(axis=1),
    "closes": WIDE["Close"],
    "zoned": WIDE.tz_localize("Asia/Tokyo"),
    "periods": WIDE["Close"].to_period("D"),
    "date column": WIDE.rename_axis("Date").reset_index(),
    "stacked": WIDE.stack(),
    "long": LONG,
    "categories": LONG.astype({"unique_id": "category", "ds": str}),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames_and_their_parquet_files(kind, tmp_path):
    assert closes(FRAMES[kind]) == {"A": [1, 3], "B": [5, 7]}
    FRAMES[kind].to_parquet(tmp_path / "panel.parquet")
    assert closes(tmp_path / "panel.parquet") == {"A": [1, 3], "B": [5, 7]}


def test_series_and_polars():
    assert closes(pd.Series([1, 3], DAYS, name="LOW")) == {"LOW": [1, 3]}
    assert closes(pd.Series([1, 3], DAYS.date)) == {"frame": [1, 3]}
    frame = pl.from_pandas(LONG).with_columns(pl.col("ds").cast(pl.Date), pl.col("unique_id").cast(pl.Categorical))
    assert closes(frame) == closes(frame.lazy()) == {"A": [1, 3], "B": [5, 7]}


@pytest.mark.parametrize("name", ["News Sentiment", "Change", "Volume", "Rate (%)", "value"])
def test_a_series_may_have_any_name_and_sign(write, name):
    (table,) = read_series(write(f"DATE,{name}\n2024-01-15,-0.5\n2024-01-16,0\n2024-01-17,.\n"), DEFAULTS)
    np.testing.assert_equal(dict(table.columns), {"close": [-0.5, 0, np.nan]})


def test_plain_tables_with_amounts_and_numeric_names(write):
    frame = read_table(write('symbol,value\nA,"10,000"\nB,"-5,000"\n'), DEFAULTS, amounts=("value",))
    assert frame["value"].tolist() == [10_000, -5000]
    frame = read_table(write("origin,0.05,0.95\n2024-01-15,1,2\n"), DEFAULTS)
    assert frame.to_dict("list") == {"origin": [DAYS[0]], "0.05": [1], "0.95": [2]}


def test_a_plain_table(write):
    text = "My positions\n\nSymbol;Value;\n000001;R 1.234,50;\n;;\nNA;(200,25);\n"
    frame = read_table(write(text), DEFAULTS)
    assert frame.to_dict("index") == {4: {"symbol": "000001", "value": 1234.5}, 6: {"symbol": "NA", "value": -200.25}}
    with pytest.raises(InputError, match="'lots' in column 'value', row 4"):
        read_table(write("symbol,value\nA,1\nB,2\nC,lots\n"), DEFAULTS)


@pytest.mark.parametrize(("limit", "what"), [("BYTES", "bytes"), ("ROWS", "rows"), ("COLUMNS", "columns")])
def test_limits(monkeypatch, read, limit, what):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=f"limit of 1 {what}"):
        read(TEXT)


def test_the_limits_admit_a_large_market():
    rows = 5000 * 20 * 261
    limits.check_shape(rows, 10)
    limits.check_shape(20 * 261, 5000 * 8 + 1)
    assert 150 * rows < limits.BYTES


def test_a_small_file_that_unpacks_into_a_huge_one_is_refused(read):
    with pytest.raises(InputError, match="after decompression"):
        read(gzip.compress(b"0" * 2**24) * 400)


def test_a_far_off_cell_in_a_workbook_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="cells in a worksheet"):
        read_prices(tmp_path / "book.xlsx", DEFAULTS)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs real exports")
def test_real_exports():
    for row in csv.DictReader((SAMPLES / "formats" / "expected.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
        tables, failures = read_prices(SAMPLES / "formats" / row["file"], DEFAULTS)
        table = next(table for table in tables if row["symbol"] in ("", table.symbol))
        usable = table.columns["close"] > 0
        assert (len(tables), usable.sum(), failures) == (int(row["n_symbols"]), int(row["usable_bars"]), []), row
        for end, place in (("first", 0), ("last", -1)):
            assert table.times[usable][place] == np.datetime64(row[f"{end}_date"].rstrip("Z")), row
            assert table.columns["close"][usable][place] == pytest.approx(float(row[f"{end}_close"])), row
        if row["last_volume"]:
            assert table.columns["volume"][usable][-1] == pytest.approx(float(row["last_volume"])), row
    for path in (SAMPLES / "outside").iterdir():
        assert [table.findings for table in read_series(path, DEFAULTS)] == [()], path
