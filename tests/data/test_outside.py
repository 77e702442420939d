import numpy as np
import pandas as pd
import pytest
from data.tables import found, session, walk
from numpy.testing import assert_array_equal

from tailfan.core.errors import InputError
from tailfan.data.load import load
from tailfan.data.options import ReadOptions
from tailfan.data.outside import read_dated

PRICES = walk(400)


def series(times):
    """A series whose value is its position."""
    return pd.DataFrame({"rate": np.arange(len(times), dtype=float)}, index=pd.DatetimeIndex(times, name="date"))


def attached(outside, prices=PRICES):
    (bars,), _ = load([prices], outside=[outside])
    (values,) = bars.outside.values()
    return bars, pd.Series(values, bars.times)


@pytest.mark.parametrize(
    ("frequency", "dated", "first_used"),
    [
        ("B", "2021-06-04", "2021-06-07"),
        ("D", "2021-06-08", "2021-06-09"),
        ("W-MON", "2021-06-07", "2021-06-21"),
        ("MS", "2021-05-01", "2021-07-16"),
        ("ME", "2021-05-31", "2021-07-16"),
        ("QS", "2021-04-01", "2021-09-29"),
        ("QE", "2021-06-30", "2021-09-29"),
        ("YS", "2020-01-01", "2021-09-28"),
    ],
)
def test_the_default_lag_waits_for_publication(frequency, dated, first_used):
    outside = series(pd.date_range("2015-01-01", "2022-12-31", freq=frequency))
    bars, values = attached(outside)
    assert values.index[values >= outside.rate[dated]][0] == pd.Timestamp(first_used)
    assert values.notna().all()
    assert [finding.repaired for finding in bars.findings if finding.kind == "outside-lag"] == [False]


def test_a_lag_can_be_stated(tmp_path):
    outside = series(pd.date_range("2020-01-01", "2022-12-31", freq="MS"))
    outside.to_csv(tmp_path / "cpi.csv")
    for source, date in ((f"{tmp_path}/cpi.csv@6w", "2021-07-13"), ((outside, "0"), "2021-06-01")):
        values = attached(source)[1]
        assert values.index[values == outside.rate["2021-06-01"]][0] == pd.Timestamp(date)
    with pytest.raises(InputError, match=r"cpi\.csv: the lag '-1d' is not a span"):
        attached(f"{tmp_path}/cpi.csv@-1d")


def test_a_series_is_empty_before_it_starts_and_soon_after_it_ends():
    bars, values = attached(series(pd.bdate_range("2021-03-01", "2021-06-30")))
    assert values.dropna().index[[0, -1]].tolist() == [pd.Timestamp("2021-03-03"), pd.Timestamp("2021-07-23")]
    assert found(bars, "outside-stale")[0] == "2021-07-26"


def test_intraday_bars_get_a_daily_value_on_the_next_day():
    outside = series(pd.date_range("2023-01-01", "2023-04-01"))
    values = attached(outside, walk(session("2023-03-01", "2023-03-24", ("10:00", "16:00"))))[1]
    assert_array_equal(values, outside.rate[values.index.normalize() - pd.Timedelta("1D")])


def test_new_york_bars_reach_india_only_once_they_have_ended():
    times = session("2023-03-01", "2023-03-24", ("09:30", "15:30"))
    prices = walk(session("2023-03-06", "2023-03-24", ("09:15", "15:15")))
    for outside in (series(times), series(times.tz_localize("America/New_York"))):
        values = attached(outside, prices)[1]
        assert set(values["2023-03-15"]) == {times.get_loc("2023-03-14 15:30")}


@pytest.mark.parametrize("seed", range(5))
def test_later_values_and_dates_change_nothing(seed):
    rng = np.random.default_rng(seed)
    gaps = np.repeat(rng.choice([1, 7, 30], 12), 8)
    outside = series(pd.Timestamp("2020-12-01") + pd.to_timedelta(np.cumsum(gaps), "D"))
    cut = outside.index[rng.integers(10, 40)]
    assert_array_equal(attached(outside)[1][:cut], attached(outside[:cut])[1][:cut])


def test_two_series_may_not_share_a_name():
    with pytest.raises(InputError, match="also named"):
        load([PRICES], outside=[series(PRICES.index)] * 2)


def test_a_series_can_be_read_without_a_lag(tmp_path):
    (tmp_path / "r.csv").write_text("DATE,R\n2024-01-02,-0.5\n2024-01-03,.\n2024-01-04,0\n2024-01-04,0\n")
    (table,) = read_dated(tmp_path / "r.csv", ReadOptions(close="Last"))
    assert_array_equal(table.times, np.array(["2024-01-02", "2024-01-04"], "datetime64[ns]"))
    assert_array_equal(table.columns["close"], [-0.5, 0])
