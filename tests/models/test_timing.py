import numpy as np
from support import prices

import tailfan
from tailfan.features.calendar import Timing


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
