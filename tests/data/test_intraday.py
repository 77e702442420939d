import pickle

import numpy as np
import pandas as pd
import pytest
from data.tables import after, bars, found, scaled, session, unadjusted, walk
from numpy.testing import assert_allclose, assert_array_equal

from tailfan.core.bars import IntradayCalendar
from tailfan.core.errors import InputError


def assert_predicts(result, times=None):
    """The calendar names the stamps that really follow."""
    times = result.times if times is None else times
    for steps in (1, 5, 30):
        assert_array_equal(result.calendar.shift(times[:-steps], steps), times[steps:])


def in_utc(times, zone):
    return times.tz_localize(zone).tz_convert("UTC").tz_localize(None)


@pytest.mark.parametrize(
    ("spans", "every", "name", "first_end"),
    [
        ([("09:30", "15:30")], "30min", "NYSE", "10:00"),
        ([("10:00", "16:00")], "30min", "NYSE", "10:00"),
        ([("09:30", "15:30")], "1h", "NYSE", "10:30"),
        ([("09:31", "16:00")], "1min", "NYSE", "09:31"),
        ([("09:15", "15:25")], "5min", "NSE", "09:20"),
        ([("09:45", "15:15"), ("15:30", "15:30")], "30min", "NSE", "09:45"),
        ([("09:45", "15:45")], "30min", "NSE", "09:45"),
        ([("09:45", "11:30"), ("13:15", "15:00")], "15min", "SSE", "09:45"),
        ([("09:00", "16:30")], "30min", "weekdays", "09:30"),
        ([("06:00", "08:30"), ("11:00", "12:30")], "30min", "weekdays", "06:30"),
    ],
)
def test_the_timetable_is_found_from_the_stamps(spans, every, name, first_end):
    times = session("2023-03-08", "2023-03-24", *spans, every=every)
    result = bars(walk(times, sigma=0.002))
    calendar = pickle.loads(pickle.dumps(result.calendar))
    assert isinstance(calendar, IntradayCalendar)
    assert (len(result), calendar.name, result.interval) == (len(times), name, pd.Timedelta(every))
    assert_array_equal(calendar.slots(result.times), np.tile(np.arange(calendar.slot_count), 13))
    assert_array_equal(calendar.days(result.times), result.days)
    assert calendar.ends(result.times)[0] == np.datetime64(f"2023-03-08T{first_end}")
    assert_predicts(result)


@pytest.mark.parametrize("zone", ["UTC", None])
@pytest.mark.parametrize("symbol", ["X", "IBM.US"])
def test_utc_stamps_follow_the_exchanges_daylight_saving(symbol, zone):
    local = session("2023-03-01", "2023-03-24", ("09:30", "15:30"))
    result = bars(walk(in_utc(local, "America/New_York")), symbol, zone)
    assert (len(result), result.zone) == (len(local), zone)
    assert after(result, "2023-03-10T20:30") == "2023-03-13T13:30"
    assert_array_equal(result.calendar.ends(result.times), local + pd.Timedelta("30min"))
    assert_predicts(result)


def test_a_session_that_spans_midnight_in_utc_is_one_trading_day():
    local = session("2023-02-01", "2023-02-24", ("10:00", "15:30"))
    result = bars(walk(in_utc(local, "Australia/Sydney")), "BHP.AX", "UTC")
    assert_array_equal(result.calendar.days(result.times), local.to_numpy("datetime64[D]"))
    assert_predicts(result)


def test_targets_skip_holidays_and_the_afternoon_of_a_half_day():
    result = bars(walk(session("2023-11-01", "2023-11-22", ("10:00", "16:00"))))
    assert after(result, "2023-11-22T16:00") == "2023-11-24T10:00"
    assert after(result, "2023-11-22T16:00", 7) == "2023-11-24T13:00"
    assert after(result, "2023-11-22T16:00", 8) == "2023-11-27T10:00"


def extended(first, last):
    frame = walk(session("2023-11-01", "2023-11-28", (first, last), closed=["2023-11-23"]), sigma=0.002)
    starts = frame.index - (pd.Timedelta(f"{first}:00") - pd.Timedelta("4h"))
    return scaled(frame, starts.indexer_between_time("09:30", "15:30"), 20, ["volume"])


@pytest.mark.parametrize(("first", "last", "opening"), [("04:00", "19:30", "09:30"), ("04:30", "20:00", "10:00")])
@pytest.mark.parametrize("thin", [False, True])
def test_extended_hours_are_dropped_unless_asked_for(first, last, opening, thin):
    frame = extended(first, last)
    frame = frame.between_time("07:00", "19:00") if thin else frame
    result = bars(frame)
    assert (len(result), result.times[0]) == (18 * 13 + 7, np.datetime64(f"2023-11-01T{opening}"))
    assert found(result, "extended-hours")
    assert_predicts(result)
    kept = bars(frame, extended_hours=True)
    assert (len(kept), kept.calendar.slot_count) == (len(frame), len(frame) // 19)
    assert_predicts(kept, kept.times[:300])


def test_the_option_settles_stamps():
    assert bars(extended("04:00", "19:30"), "IBM.US", stamps="end").times[0] == np.datetime64("2023-11-01T10:00")


def test_a_late_bar_on_a_half_day_stays_in_a_file_of_regular_hours():
    frame = walk(session("2023-11-01", "2023-11-24", ("10:00", "16:00"))).loc[:"2023-11-24 13:30"]
    result = bars(frame)
    assert (len(result), after(result, "2023-11-24T13:30")) == (len(frame), "2023-11-27T10:00")


@pytest.mark.parametrize("stamps", [None, "end"])
def test_round_the_clock_markets(stamps):
    result = bars(walk(pd.date_range("2024-01-01 05:00", periods=400, freq="h")), zone="UTC", stamps=stamps)
    assert (result.calendar.name, result.calendar.slot_count) == ("24/7", 24)
    assert_predicts(result)


def test_currencies_shut_from_friday_evening_to_sunday_evening():
    times = pd.date_range("2024-01-03", periods=700, freq="h")
    assert_predicts(bars(walk(times[(times + pd.Timedelta("2h")).day_of_week < 5]), zone="UTC"))


def test_the_hour_that_repeats_in_autumn_is_no_conflict():
    times = pd.date_range("2023-10-25", periods=400, freq="h", tz="America/New_York").tz_localize(None)
    result = bars(walk(times), zone="America/New_York")
    assert (len(result), found(result, "clock-change")) == (399, ["2023-11-05T01:00:00"])


@pytest.mark.parametrize("end", [False, True])
def test_resampling_counts_from_the_open_and_leaves_no_unfinished_bar(end):
    fine = walk(session("2023-03-08", "2023-03-24", ("09:15", "15:25"), every="5min"), sigma=0.002).iloc[:-5]
    rules = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}
    given = fine.shift(freq="5min") if end else fine
    for interval, rule, offset in (("1d", "D", None), ("30min", "30min", "15min")):
        expected = fine.resample(rule, offset=offset).agg(rules).dropna().iloc[:-1]
        result = bars(given, interval=interval)
        for name in rules:
            assert_allclose(getattr(result, name), expected[name])
        assert len(found(result, "unfinished")) == 1
        assert_predicts(result)
    stamps = ["2023-03-08T09:45", "2023-03-08T15:30"] if end else ["2023-03-08T09:15", "2023-03-08T15:15"]
    assert_array_equal(result.times[[0, 12]], np.array(stamps, "datetime64[ns]"))


def test_resampled_bars_do_not_span_lunch():
    fine = walk(session("2023-03-08", "2023-03-24", ("09:45", "11:30"), ("13:15", "15:00"), every="15min"))
    times = pd.DatetimeIndex(bars(fine, interval="1h").times[:4])
    assert list(times.strftime("%H:%M")) == ["10:30", "11:30", "14:00", "15:00"]


def test_bars_cannot_be_made_finer():
    with pytest.raises(InputError, match="45min is not a whole multiple of its 30min bars"):
        bars(extended("04:00", "19:30"), interval="45min")
    with pytest.raises(InputError, match="not intraday"):
        bars(walk(30), interval="30min")


def test_a_split_is_judged_against_other_mornings():
    clean = scaled(walk(session("2023-03-01", "2023-03-24", ("10:00", "16:00"))), slice(0, None, 13), 10, ["volume"])
    assert_allclose(bars(unadjusted(clean, 130, 2)).close, clean.close)


def test_a_bar_still_forming_is_dropped():
    frame = walk(session("2023-03-01", "2023-03-10", ("09:30", "15:30")))
    assert [len(frame) - len(bars(frame, now=now)) for now in ("2023-03-10T20:45", "2023-03-10T21:00")] == [1, 0]


@pytest.mark.parametrize(
    ("symbol", "span"),
    [
        ("IBM.US", ("08:30", "14:30")),
        ("IBM.US", ("16:30", "22:30")),
        ("X", ("08:00", "17:30")),
        ("X", ("09:00", "17:30")),
    ],
)
def test_hours_that_fit_no_exchange_lose_no_bar(symbol, span):
    times = session("2023-03-01", "2023-03-24", span)
    result = bars(walk(times), symbol)
    assert len(result) == len(times)
    assert_predicts(result)


def test_extended_hours_in_unmarked_utc_are_told_by_their_volume():
    frame = extended("04:00", "19:30")
    result = bars(frame.set_axis(in_utc(frame.index, "America/New_York")), "IBM.US")
    assert_allclose(result.close, bars(frame).close)


def test_a_special_evening_session_is_not_merged_into_the_afternoon():
    times = session("2023-03-01", "2023-03-24", ("09:15", "15:25"), every="5min")
    frame = walk(times.union(pd.date_range("2023-03-22 18:00", periods=12, freq="5min")), sigma=0.002)
    result = bars(frame, interval="30min", extended_hours=True).until(np.datetime64("2023-03-23"))
    assert list(pd.DatetimeIndex(result.times[-3:]).strftime("%H:%M")) == ["15:15", "18:00", "18:30"]
    assert_allclose(result.close[-3:], frame.close[["2023-03-22 15:25", "2023-03-22 18:25", "2023-03-22 18:55"]])
