from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.tables import found, walk
from numpy.testing import assert_allclose

from tailfan.core.errors import InputError
from tailfan.data.load import load
from tailfan.data.options import ReadOptions

SHARED = Path(__file__).parents[3] / "shared" / "data"
real_data = pytest.mark.skipif(not SHARED.is_dir(), reason="no real data here")


def write(path, **frames):
    pd.concat([frame.assign(symbol=symbol) for symbol, frame in frames.items()]).to_csv(path)
    return path


def test_a_bad_symbol_is_named_and_the_rest_go_on(tmp_path):
    clash = pd.concat([walk(9), walk(9, seed=1).iloc[[3]]])
    path = write(tmp_path / "p.csv", Z=walk(1), C=clash, N=-walk(9), A=walk(9) * 0 + 5)
    panel, failures = load([path])
    assert [(bars.symbol, len(bars)) for bars in panel] == [("A", 9), ("Z", 1)]
    assert [(failure.symbol, failure.reason[:29]) for failure in failures] == [
        ("C", "duplicate rows for 2021-01-07"),
        ("N", "no close is a positive number"),
    ]


def test_nothing_left_is_one_line_with_file_and_cause(tmp_path):
    with pytest.raises(InputError, match=r"^\S+p\.csv: N: no close is a positive number$"):
        load([write(tmp_path / "p.csv", N=-walk(9))])


def test_one_symbol_in_two_files_is_joined_or_refused(tmp_path):
    whole = walk(30)
    early, late = write(tmp_path / "a.csv", A=whole[:20]), write(tmp_path / "b.csv", A=whole[15:])
    assert_allclose(load([late, early])[0][0].close, whole.close)
    with pytest.raises(InputError, match=r"a\.csv and \S+c\.csv: A: duplicate rows"):
        load([early, write(tmp_path / "c.csv", A=walk(30, seed=1))])


@pytest.mark.parametrize("options", [{"interval": "fast"}, {"interval": "2d"}, {"stamps": "mid"}, {"exchange": "?"}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=f"^--{next(iter(options))} "):
        load([walk(9)], ReadOptions(**options))


def test_the_callers_frame_is_left_alone():
    frame = walk(30)
    frame.iloc[10, :4] /= 100
    before = frame.copy()
    load([frame])
    pd.testing.assert_frame_equal(frame, before)


@real_data
@pytest.mark.parametrize(
    ("name", "exchange"),
    [("jse", "JSE"), ("us", "NYSE"), ("india", "NSE"), ("china", "SSE"), ("us_30min", "NYSE"), ("india_30min", "NSE")],
)
def test_clean_panels_keep_every_row_and_close(name, exchange):
    path = SHARED / "panels" / f"{name}.csv.gz"
    closes = pd.read_csv(path).groupby("symbol").close
    panel, _ = load([path])
    assert [bars.symbol for bars in panel] == list(closes.groups)
    for bars in panel:
        assert_allclose(bars.close, closes.get_group(bars.symbol), rtol=1e-12)
        assert bars.calendar.name == exchange


@real_data
@pytest.mark.parametrize(
    ("name", "splits", "crash", "largest"),
    [
        ("raw/AAPL.csv", 4, "2000-09-29", 0.731),
        ("raw/SNH_investing.csv", 0, "2017-12-06", 0.953),
        ("formats/refinitiv.xlsx", 0, "2023-03-20", 0.815),
        ("raw/RELIANCE.csv.gz", 2, None, 0.29),
        ("raw/sz.000957.csv.gz", 2, None, 0.22),
        ("raw/DSY.JO.csv", 0, None, 0.17),
    ],
)
def test_real_splits_go_and_real_crashes_stay(name, splits, crash, largest):
    (bars,), _ = load([SHARED / name])
    assert len(found(bars, "split")) == splits
    assert found(bars, "large-move")[:1] == ([crash] if crash else [])
    assert np.abs(bars.returns).max() == pytest.approx(largest, abs=0.01)
