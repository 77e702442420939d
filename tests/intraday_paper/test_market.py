from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support import prices

from tailfan.core.errors import InputError
from tailfan.core.limits import bounds
from tailfan.core.quantiles import SCORES
from tailfan.data.load import load
from tailfan.features.nmp import market, missing, seasonal
from tailfan.features.nmp.inputs import NmpOutput, Observed
from tailfan.features.nmp.outlook import outlook
from tailfan.models.chain import diffusion


def read(frame):
    return load([frame])[0][0]


@pytest.fixture(scope="module")
def frame():
    return prices(days=60, intraday=True, start="2018-06-04")


def test_without_limits_the_diffusion_is_gaussian():
    table = diffusion.solve(np.array([-np.inf]), np.array([np.inf]))
    np.testing.assert_allclose(table[0], SCORES, atol=1e-4)


def test_one_barrier_matches_the_reflection_principle():
    points, below = diffusion.distribution(np.array([-np.inf]), np.array([0.8]))
    np.testing.assert_allclose(below, norm.cdf(points) - norm.cdf(points - 1.6), atol=1e-8)
    table = diffusion.solve(np.array([-np.inf]), np.array([0.8]))[0]
    assert ((table == np.float32(0.8)) == (norm.sf(SCORES) < 2 * norm.sf(0.8))).all()


def test_two_barriers_match_the_method_of_images():
    points, below = diffusion.distribution(np.array([-1.0]), np.array([1.5]))
    shifts = 5.0 * np.arange(-5, 6)[:, None]
    alive = (norm.cdf(points - shifts) - norm.cdf(points - 3.0 - shifts)).sum(axis=0)
    np.testing.assert_allclose(below[0] - below[0, 0], alive - alive[0], atol=1e-9)
    mean = -below[0, 0] + 1.5 * (1 - below[0, -1]) + np.diff(below[0]) @ (points[0, 1:] + points[0, :-1]) / 2
    assert mean == pytest.approx(0, abs=1e-4)


def test_har_learns_an_autoregression():
    logs, shocks = np.zeros(3000), np.random.default_rng(0).normal(0, 0.5, 3000)
    for day in range(1, 3000):
        logs[day] = 0.8 * logs[day - 1] + shocks[day]
    following, *_, spread = seasonal.har(logs)
    assert np.std(following[1000:] - 0.8 * logs[1000:]) < 0.05
    assert spread[-1] == pytest.approx(0.25, rel=0.2)


def test_a_steady_day_is_predicted_exactly():
    day, cycles = np.array([9.0, 1, 2, 4]), np.arange(40).repeat(4)
    forecast = seasonal.seasonal(np.tile(day, 40), cycles, np.tile(np.arange(4), 40), 4)
    np.testing.assert_allclose(forecast.total(np.array([39])) * forecast.shares[39], day, rtol=0.02)


def test_parkinsons_estimate(frame):
    expected = np.sqrt(np.log(frame["high"] / frame["low"]) ** 2 / (4 * np.log(2)))
    np.testing.assert_allclose(market.realised(read(frame)), expected)


def test_ranges_that_copy_the_close_count_as_none(frame):
    bars = read(frame.assign(**dict.fromkeys(("open", "high", "low"), frame["close"])))
    np.testing.assert_allclose(market.realised(bars)[1:], np.log(frame["close"]).diff().abs()[1:])


def test_the_prediction_is_issued_by_four_and_a_missing_bar_is_seen_only_afterwards(frame):
    bars = read(frame.assign(date=frame["date"] + pd.Timedelta("1h")))
    rows, _ = market.issues(bars)
    ends = pd.DatetimeIndex(bars.calendar.ends(bars.times[rows])).strftime("%H:%M")
    assert len(rows) == 60 and set(ends) == {"16:00"} and rows[0] < 12
    bars = read(frame.drop(index=13 * 20 + 12))
    rows, latest = market.issues(bars)
    assert rows[20] == 13 * 20 + 11 and list(latest[rows[20] : rows[20] + 2]) == [19, 20]


def test_the_night_is_a_step_of_its_own(frame):
    bars = read(frame)
    (step,) = outlook(bars, (1,)).steps
    assert ((step.gap[26:] > 0) == (step.slots[26:] == 0)).all()
    assert step.closed[13 * 10 - 1] == 2 and step.closed[13 * 11 - 1] == 0


def test_columns_do_not_change_when_later_bars_are_cut(frame):
    bars = read(frame.assign(volume=frame["volume"].mask(frame.index % 7 == 0)).drop(index=[300, 311, 500]))
    for feature in (NmpOutput(), Observed()):
        whole = feature.columns(replace(bars, limit=0.1), (1, 9))
        for end in (300, 310, 505):
            for name, column in feature.columns(replace(bars.until(bars.times[end]), limit=0.1), (1, 9)).items():
                np.testing.assert_allclose(column, whole[name][: end + 1], atol=1e-9, err_msg=name)


def test_filling_takes_the_nearest_earlier_rows_only():
    context = np.array([0.0, 9] * 10)[:, None]
    values = np.where(np.arange(20) > 14, 1000.0, context[:, 0] + 1)
    values[[0, 13, 14]] = np.nan
    np.testing.assert_array_equal(missing.fill(values, context)[[0, 12, 13, 14]], [0, 1, 10, 1])


def test_more_than_thirty_percent_missing_is_refused(frame):
    chance = np.random.default_rng(0).random(len(frame)) + (frame.index < 130)
    assert missing.absent_share(read(frame[chance > 0.2])) == pytest.approx(np.mean(chance <= 0.2), abs=0.01)
    with pytest.raises(InputError, match="bars of its trading hours are missing"):
        Observed().columns(read(frame[chance > 0.45]), (1,))
    with pytest.raises(InputError, match="values of volume are missing"):
        Observed().columns(read(frame.assign(volume=frame["volume"].where(chance > 0.45))), (1,))


def test_a_limit_counts_from_the_previous_close_and_compounds(frame):
    bars = replace(read(frame), limit=0.1)
    lower, upper = (bars.close[:, None] * np.exp(bound) for bound in bounds(bars, (1, 13, 26)))
    np.testing.assert_allclose(upper[30], bars.close[25] * 1.1 ** np.array([1, 2, 3]))
    np.testing.assert_allclose(lower[38], bars.close[38] * 0.9 ** np.array([1, 1, 2]))
