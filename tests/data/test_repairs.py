import numpy as np
import pandas as pd
import pytest
from data.tables import PRICES, bars, day, found, scaled, unadjusted, walk
from numpy.testing import assert_allclose

from tailfan.core.errors import InputError

CLEAN = walk(120)


def assert_restored(result, clean=CLEAN):
    for name in clean:
        assert_allclose(getattr(result, name), clean[name], rtol=1e-9, err_msg=name)


def test_clean_rows_come_through_untouched():
    result = bars(CLEAN, unit="ZAc")
    assert_restored(result)
    assert (result.findings, result.unit) == ((), "ZAc")


@pytest.mark.parametrize("factor", [0.01, 100])
@pytest.mark.parametrize("names", [PRICES, ["close"], ["open"], ["high"], ["low"], ["open", "high", "low"]])
@pytest.mark.parametrize("rows", [[0], [50], [50, 51, 52, 53], [119]])
def test_a_hundredfold_glitch_is_undone(rows, names, factor):
    result = bars(scaled(CLEAN, rows, factor, names))
    assert_restored(result)
    assert_allclose(result.traded, CLEAN.close)
    assert found(result, "unit") == [day(CLEAN, row) for row in rows]


def test_a_lasting_change_of_unit_restates_history_and_withdraws_the_label():
    result = bars(scaled(CLEAN, slice(100), 100), unit="ZAc")
    assert_restored(result)
    assert_allclose(result.traded, CLEAN.close)
    assert result.unit is None


def test_a_collapse_that_trades_all_the_way_down_is_no_unit_flip():
    frame = scaled(scaled(CLEAN, slice(61, None), 0.01), [60], 0.01, ["low", "close"])
    result = bars(scaled(frame, [60], 40, ["volume"]))
    assert_allclose(result.close, frame.close)
    assert_allclose(result.high, frame.high)


def test_a_tenfold_slip_leaves_no_jump():
    for factor in (0.1, 10):
        assert_allclose(bars(scaled(CLEAN, [50], factor)).close, CLEAN.close)


@pytest.mark.parametrize("ratio", [1.5, 2, 3, 7, 20, 1 / 2, 1 / 10])
def test_an_unmarked_split_is_told_from_ratio_and_turnover(ratio):
    raw = unadjusted(CLEAN, 60, ratio)
    result = bars(raw)
    assert_restored(result)
    assert_allclose(result.traded, raw.close)
    assert found(result, "split") == [day(CLEAN, 60)]


@pytest.mark.parametrize(("fall", "surge", "swing"), [(0.5, 20, 1), (0.44, 2, 1), (0.5, 3, 1.6), (2, 8, 1)])
def test_a_real_jump_stays(fall, surge, swing):
    frame = scaled(scaled(scaled(CLEAN, slice(60, None), fall), [60], surge, ["volume"]), [60], swing, ["high"])
    result = bars(frame)
    assert_restored(result, frame)
    assert found(result, "large-move") == [day(CLEAN, 60)]


def test_a_penny_share_that_moves_by_one_tick_has_not_split():
    frame = pd.DataFrame({"close": [0.02] * 30 + [0.01] * 30, "volume": 1000.0}, index=CLEAN.index[:60])
    assert_restored(bars(frame), frame)


@pytest.mark.parametrize("evidence", [["adj_close"], ["prev_close"], ["split"], ["adj_close", "prev_close", "split"]])
def test_the_files_own_evidence_is_applied_once(evidence):
    clean = scaled(CLEAN, [60], 30, ["volume"])
    raw = unadjusted(clean, 60, 1.8)
    columns = {"adj_close": clean.close, "prev_close": raw.close.shift(), "split": pd.Series(0.0, raw.index)}
    columns["prev_close"].iloc[60] /= 1.8
    columns["split"].iloc[60] = 1.8
    assert_restored(bars(raw.assign(**{name: columns[name] for name in evidence})), clean)


def test_splits_and_dividends_that_prices_already_allow_for_are_not_applied():
    frame = CLEAN.assign(split=0.0, dividend=0.0)
    frame.loc[frame.index[[30, 60]], "split"] = 10, 1.02
    frame.loc[frame.index[90], "dividend"] = 1.0
    assert_restored(bars(frame))
    assert_restored(bars(frame.drop(columns="split")))


def test_a_previous_close_equal_to_the_prior_close_is_no_evidence():
    raw = unadjusted(CLEAN, 60, 2)
    assert_restored(bars(raw.assign(prev_close=raw.close.shift())))


def test_a_previous_close_from_a_missing_day_is_no_dividend():
    rows = np.arange(120) % 10 != 7
    assert_restored(bars(CLEAN.assign(prev_close=CLEAN.close.shift())[rows]), CLEAN[rows])


def test_a_dividend_moves_prices_and_leaves_volume():
    raw = scaled(CLEAN, slice(60), 1.03)
    result = bars(raw.assign(adj_close=CLEAN.close))
    assert_restored(result)
    assert_allclose(result.traded, raw.close)
    assert found(result, "dividend") == [day(CLEAN, 60)]


def test_a_dividend_column_beside_prices_in_whole_cents_is_applied():
    frame = pd.DataFrame({"close": [50.0, 50, 49, 49], "dividend": [0, 0, 1, 0]}, index=CLEAN.index[:4])
    assert_allclose(bars(frame).close, 49)


@pytest.mark.parametrize("factor", [0.01, 0.4, np.nan, -1])
def test_a_glitch_in_the_adjusted_close_alone_is_ignored(factor):
    assert_restored(bars(scaled(CLEAN.assign(adj_close=CLEAN.close), [50], factor, ["adj_close"])))


def with_filler(frame, rows):
    frame = frame.copy()
    for row in rows:
        frame.iloc[row] = [frame.close.iloc[row - 1]] * 4 + [0]
    return frame


def test_filler_and_suspensions_are_dropped_unless_asked_for():
    rows = [10, 50, 51, 52]
    frame = with_filler(CLEAN, rows)
    assert_restored(bars(frame), CLEAN.drop(CLEAN.index[rows]))
    assert found(bars(frame), "filler") == [day(CLEAN, row) for row in rows]
    assert_restored(bars(frame, keep_zero_volume=True), frame)


def test_an_index_without_volume_keeps_its_rows():
    result = bars(with_filler(CLEAN, [10]).assign(volume=0.0))
    assert (len(result), result.volume) == (120, None)


def test_real_moves_stay_on_no_volume_on_holidays_and_at_a_limit():
    frame = walk(pd.date_range("2024-03-01", periods=40))
    frame.iloc[20, 4] = 0
    frame.iloc[30, :4] = frame.close.iloc[30]
    result = bars(frame, "FSR.JO")
    assert_allclose(result.close, frame.close)
    assert np.isnan(result.volume[20])


def test_closes_carried_over_weekends_are_dropped():
    closes = CLEAN[["close"]]
    assert_restored(bars(closes.asfreq("D", method="ffill")), closes)


def test_ranges_are_mended():
    frame = scaled(scaled(scaled(CLEAN, [30], 2.3, ["high"]), [40], 0.4, ["low"]), [50], 10, ["open", "high"])
    frame = scaled(scaled(frame, [60], 0.95, ["open"]), [70], 0.1, ["close"])
    frame.iloc[80, :3] = 0
    result = bars(frame)
    assert (result.high >= np.maximum(result.open, result.close)).all()
    assert (result.low <= np.minimum(result.open, result.close)).all()
    assert (result.high / result.low).max() < 1.1
    assert_allclose(result.close, CLEAN.close, rtol=0.02)
    assert found(result, "absurd-range") == [day(CLEAN, row) for row in (30, 40, 50)]
    assert [found(result, kind) for kind in ("outside-range", "absurd-close", "no-range")] == [
        [day(CLEAN, row)] for row in (60, 70, 80)
    ]


def test_empty_and_repeated_rows_are_dropped():
    frame = scaled(scaled(CLEAN, [20], 0), [119], np.nan)
    result = bars(pd.concat([frame, frame.iloc[[5]].assign(volume=np.nan)]).sort_index())
    assert_restored(result, CLEAN.drop(CLEAN.index[[20, 119]]))
    assert found(result, "no-price") == [day(CLEAN, 20), day(CLEAN, 119)]
    assert found(result, "repeated") == [day(CLEAN, 5)]


def test_conflicting_rows_are_refused():
    with pytest.raises(InputError, match="duplicate rows for 2021-01-11 conflict"):
        bars(pd.concat([CLEAN, CLEAN.iloc[[5]] * 1.01]).sort_index())


@pytest.mark.parametrize(
    ("symbol", "now", "dropped"),
    [
        ("FSR.JO", "2021-06-18T14:59", True),
        ("FSR.JO", "2021-06-18T15:01", False),
        ("IBM.US", "2021-06-18T19:59", True),
        ("BTC-USD", "2021-06-18T23:00", True),
        ("BTC-USD", "2021-06-19T00:01", False),
        ("X", "2021-06-18T12:00", False),
    ],
)
def test_the_last_bar_is_unfinished_only_while_its_market_is_open(symbol, now, dropped):
    assert len(bars(CLEAN, symbol, now=now)) == 120 - dropped


def test_repairs_can_be_turned_off():
    frame = with_filler(scaled(CLEAN, [50], 0.01), [10])
    assert_restored(bars(frame, repair=False), frame)


def test_small_moves_stay_where_every_bar_is_flat_and_volume_stops():
    frame = scaled(walk(60, sigma=0.001), slice(20, None), 0, ["volume"])
    frame = frame.assign(open=frame.close, high=frame.close, low=frame.close)
    assert_allclose(bars(frame).close, frame.close)


@pytest.mark.parametrize("fall", [1 / 3, 0.5, 0.6, 2 / 3])
@pytest.mark.parametrize("columns", [list(CLEAN), list(PRICES)])
def test_a_fall_at_a_simple_ratio_stays_if_the_day_swings_widely(fall, columns):
    frame = scaled(scaled(CLEAN, slice(60, None), 1 - fall), [60], 2.5, ["volume"])
    frame = scaled(frame, [60], 1.12, ["high"])[columns]
    assert_restored(bars(frame), frame)


@pytest.mark.parametrize("columns", [list(CLEAN), ["close"]])
def test_a_placeholder_price_is_no_crash(columns):
    result = bars(scaled(CLEAN, [60], 0.0037)[columns])
    assert_allclose(np.delete(result.close, 60), np.delete(CLEAN.close, 60))
    assert_allclose(result.close[60], CLEAN.close.iloc[59])
    assert found(result, "absurd-jump") == [day(CLEAN, 60), day(CLEAN, 61)]


@pytest.mark.parametrize("left", [0.01, 0.0037])
def test_a_collapse_after_a_halt_stays(left):
    frame = scaled(scaled(CLEAN, slice(70, None), left), [70], 50, ["volume"]).drop(CLEAN.index[60:70])
    assert_restored(bars(frame), frame)
