"""Cutting or rewriting everything after a bar changes nothing up to it, in terms of returns and ratios."""

import numpy as np
import pandas as pd
import pytest
from data.tables import PRICES, bars, scaled, session, unadjusted, walk
from numpy.testing import assert_allclose, assert_array_equal

from tailfan.data.calendars.exchanges import named


def spoil(frame, rng):
    """`frame` with a random mixture of faults, corporate actions and real crashes."""
    adjusted = frame.close
    for _ in range(14):
        row, fault = int(rng.integers(1, len(frame))), rng.integers(10)
        if fault == 0:
            frame = scaled(frame, slice(row, row + rng.choice([1, 2, 5, 10**6])), rng.choice([0.01, 100]))
        elif fault == 1:
            frame = scaled(frame, [row], rng.choice([0, np.nan, 0.01, 0.1, 0.9, 3, 100]), [rng.choice(PRICES)])
        elif fault == 2:
            frame = unadjusted(frame, row, rng.choice([1.5, 2, 5, 0.1]))
        elif fault == 3:
            frame = scaled(scaled(frame, slice(row, None), rng.uniform(0.3, 0.7)), [row], rng.uniform(1, 9), ["volume"])
        elif fault == 4:
            frame = scaled(frame, slice(row), 1.02)
        elif fault == 5:
            frame = scaled(frame, slice(row) if rng.random() < 0.5 else [row], 0, ["volume"])
        else:
            frame = frame.copy()
            frame.iloc[row] = [frame.close.iloc[row - 1]] * 4 + [0]
    extras = {
        "adj_close": adjusted,
        "prev_close": frame.close.shift() * rng.choice([1, 0.98, 0.5], len(frame), p=[0.9, 0.05, 0.05]),
        "split": rng.choice([0, 2, 1.05], len(frame), p=[0.9, 0.05, 0.05]),
    }
    return frame, extras


def assert_same_until(first, second, time):
    first, second = first.until(time), second.until(time)
    assert_array_equal(first.times, second.times)
    assert_allclose(first.returns, second.returns, atol=1e-9)
    for name in ("open", "high", "low"):
        assert_allclose(getattr(first, name) / first.close, getattr(second, name) / second.close, rtol=1e-9)
    volumes = [np.full(len(part), np.nan) if part.volume is None else part.volume for part in (first, second)]
    assert_allclose(*(volume / np.append(volume[volume > 0], 1)[0] for volume in volumes), rtol=1e-9)
    for steps in (1, 7):
        assert_array_equal(first.calendar.shift(first.times, steps), second.calendar.shift(second.times, steps))


def check(times, seed, earliest):
    rng = np.random.default_rng(seed)
    names = [name for name in ("adj_close", "prev_close", "split") if rng.random() < 0.3]
    (whole, extras), (other, more) = spoil(walk(times, seed), rng), spoil(walk(times, seed + 999), rng)
    whole, other = whole.assign(**{n: extras[n] for n in names}), other.assign(**{n: more[n] for n in names})
    result = bars(whole)
    for row in rng.integers(earliest, len(times) - 1, 4):
        past, time = whole.iloc[: row + 1], times.to_numpy()[row]
        assert_same_until(result, bars(past), time)
        assert_same_until(result, bars(pd.concat([past, other.iloc[row + 1 :].sample(frac=0.7, random_state=0)])), time)


@pytest.mark.parametrize("seed", range(30))
def test_daily_bars(seed):
    days = pd.date_range("2021-01-04", periods=500)
    holidays = named(("JSE", "NYSE", "NSE")[seed % 3]).holidays(*days.to_numpy()[[0, -1]])
    check(days if seed % 5 == 0 else days[np.is_busday(days.to_numpy("datetime64[D]"), holidays=holidays)], seed, 2)


@pytest.mark.parametrize("seed", range(6))
def test_intraday_bars_once_seven_days_have_settled_the_timetable(seed):
    times = session("2023-11-01", "2023-12-08", [("10:00", "16:00"), ("04:00", "19:30"), ("07:00", "12:00")][seed % 3])
    check(times, seed, len(times) // 4)
