"""What lies beside the prices, or is mistyped among them, must not change them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from data.tables import unadjusted, walk
from numpy.testing import assert_allclose

from tailfan.core.errors import InputError
from tailfan.data.calendars.exchanges import of_symbol
from tailfan.data.events import attach_events
from tailfan.data.load import load
from tailfan.data.options import ReadOptions
from tailfan.data.positions import read_positions

CLEAN = walk(60)


@pytest.fixture
def write(tmp_path):
    def write(text, name="A.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("prices", [CLEAN, CLEAN[["close"]]])
@pytest.mark.parametrize("heading", ["value", "price"])
def test_holdings_and_notes_in_a_folder_are_not_prices(write, prices, heading):
    write(f"date,symbol,{heading}\n2022-03-01,A,90\n", "held.csv")
    write("Prices, as saved on 2024-01-15.\n", "README.txt")
    (bars,), (failure,) = load([write(prices.to_csv()).parent])
    assert_allclose(bars.close, CLEAN.close)
    assert failure.source.endswith("held.csv")


@pytest.mark.parametrize("year", ["2031", "2012"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_mistyped_year_does_not_become_an_end_of_the_history(write, year, step):
    (bars,), _ = load([write(CLEAN[::step].to_csv().replace("2021-02-01", f"{year}-02-01"))])
    assert_allclose(bars.close, CLEAN.close.drop("2021-02-01"))
    assert f"{year}-02-01" in bars.findings[0].message


def test_a_row_that_is_only_out_of_place_stays(write):
    (bars,), _ = load([write(CLEAN.iloc[np.r_[:30, 59, 30:59]].to_csv())])
    assert_allclose(bars.close, CLEAN.close)


@pytest.mark.parametrize(("text", "ratio"), [("5:4", 1.25), ("5/4", 1.25), ("4-for-5", 0.8), ("05:04:00", 1.25)])
def test_a_split_written_as_a_ratio(write, text, ratio):
    frame = unadjusted(CLEAN, 30, ratio).assign(split=[""] * 30 + [text] + [""] * 29)
    (bars,), _ = load([write(frame.to_csv())])
    assert_allclose(bars.close, CLEAN.close)


def test_the_range_is_in_the_currency_of_the_chosen_close(write):
    frame = pd.concat([(7 * CLEAN).add_suffix(" (CNY)"), CLEAN.add_suffix(" (USD)")], axis=1)
    (bars,), _ = load([write(frame.to_csv())], ReadOptions(close="close (USD)"))
    assert_allclose(bars.high, CLEAN.high)


def test_a_workbook_with_each_line_in_one_cell(tmp_path):
    book = openpyxl.Workbook()
    for line in CLEAN.to_csv().split():
        book.active.append([line])
    book.save(tmp_path / "A.xlsx")
    assert_allclose(load([tmp_path / "A.xlsx"])[0][0].close, CLEAN.close)


@pytest.mark.parametrize("names", [["rate", "cpi"], ["oil_price", "gold_price"]])
def test_each_column_of_an_outside_file_is_a_series(write, names):
    (bars,), _ = load([CLEAN], outside=[write(CLEAN[["high", "low"]].set_axis(names, axis=1).to_csv())])
    assert_allclose([bars.outside[name][-1] for name in names], CLEAN[["high", "low"]].iloc[-2])


@pytest.mark.parametrize("symbol", ["Download Data - STOCK_ZA_XJSE_FSR", "JSE_DLY_FSR, 1D", "FSR SJ Equity"])
def test_the_exchange_in_a_vendors_name(symbol):
    assert of_symbol(symbol).name == "JSE"


@pytest.mark.parametrize(
    "text",
    [
        "Jan 5, 2021\nMar 17, 2021\n",
        "date,name,symbol,eps\n2021-01-05,Acme,A,1.2\n2021-03-17,Acme,A,TBA\n2021-03-18,Bolt,B,1\n",
    ],
)
def test_events_as_people_list_them(write, text):
    panel, _ = load([write(CLEAN.to_csv())])
    (bars,) = attach_events(panel, [write(text, "results.csv")], ReadOptions())
    assert bars.events["results"].astype(str).tolist() == ["2021-01-05", "2021-03-17"]


def test_positions_mind_only_the_columns_that_they_use(write):
    text = 'symbol,Value (GBp),pe,note,note\nA,"10,000",12,,\nB,"-5,000",n.m.,,\nC,"2,000",3,,\n'
    _, lots = read_positions(write(text), ReadOptions())
    assert [(lot.value, lot.sign) for lot in lots] == [(10_000, "GBp"), (-5000, "GBp"), (2000, "GBp")]
    with pytest.raises(InputError, match=r"'lots' in column 'value \(gbp\)', row 3"):
        read_positions(write(text.replace('"-5,000"', "lots")), ReadOptions())
