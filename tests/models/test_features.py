import numpy as np
import pytest
from support import prices

import tailfan
from tailfan.features.calendar import Timing
from tailfan.features.events import Recurrence
from tailfan.features.season import Clock


def columns(frame, **options):
    (bars,) = tailfan.inspect(frame, **options).panel
    return bars.days, Timing().columns(bars, (1,))


def test_the_bars_on_either_side_of_a_holiday_are_marked_from_the_bar_before():
    frame = prices(days=60, start="2024-05-01")
    days, made = columns(
        frame[~frame["date"].isin(np.array(["2024-05-27", "2024-06-19", "2024-07-04"], "M8[ns]"))], exchange="NYSE"
    )
    assert days[made["after a holiday"] > 2].astype(str).tolist() == ["2024-05-24", "2024-06-18", "2024-07-03"]
    assert days[made["before a holiday"] > 2].astype(str).tolist() == ["2024-05-23", "2024-06-17", "2024-07-02"]


def test_weekly_bars_have_no_holidays():
    _, made = columns(prices(days=2000).iloc[::5])
    assert np.abs(made["after a holiday"][-200:]).max() < 0.1


def a_year_after(wild_days):
    """The largest input for the anniversary of some days with moves and volumes ten times the usual."""
    frame = prices(days=600)[["date", "close", "volume"]]
    wild = frame.index.isin(wild_days)
    moves = np.where(wild, 0.14 * (-1.0) ** frame.index, 0.014 * (-1.0) ** frame.index)
    frame = frame.assign(close=100 * np.exp(moves.cumsum()), volume=frame["volume"] * np.where(wild, 10, 1))
    (bars,) = tailfan.inspect(frame).panel
    made = Recurrence().columns(bars, (1,))
    return {name: made[name][530:].max() for name in ("yearly day", "eventful week", "eventful month")}


def test_a_crash_is_not_expected_again_on_its_anniversary():
    alone, run = a_year_after([300]), a_year_after(range(295, 310))
    assert alone["yearly day"] > 4
    assert all(run[name] < 0.5 * alone[name] for name in alone)


def test_horizons_that_span_a_half_day_follow_the_timetable():
    frame = prices(days=40, intraday=True, start="2023-05-22")
    day, hour = frame["date"].dt.strftime("%m-%d"), frame["date"].dt.strftime("%H:%M")
    frame = frame[~day.isin(["05-29", "06-19", "07-04"]) & ~((day == "07-03") & (hour > "13:00"))]
    (bars,) = tailfan.inspect(frame, exchange="NYSE").panel
    clock, horizons = Clock.of(bars), (1, 2, 5, 13, 30)
    profile = np.tile(np.arange(1.0, 14), (clock.day[-1] + 1, 1))
    squares = (clock.slot + 1.0) ** 2
    expected = [[squares[row + 1 : row + 1 + steps].mean() for steps in horizons] for row in range(len(bars) - 30)]
    np.testing.assert_allclose(clock.ahead(profile, horizons)[:-30] ** 2, expected)


@pytest.mark.parametrize(("eve", "reopening"), [("2001-09-10", "2001-09-17"), ("2012-10-26", "2012-10-31")])
def test_a_closure_that_nobody_foresaw_is_not_known_the_day_before(eve, reopening):
    frame = prices(days=30, start=np.datetime64(eve) - 14)
    days, made = columns(frame[~frame["date"].between(eve, reopening, "neither")], exchange="NYSE")
    row = days.searchsorted(np.datetime64(eve))
    assert made["after a holiday"][row] <= 0 and made["before a holiday"][row - 1] <= 0
    assert np.exp(made["days to next bar"][row]).round() in (1, 3)
