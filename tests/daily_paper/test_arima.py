import numpy as np
import pytest
from daily_paper.examples import examples, only
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.model import State
from tailfan.models.baselines.arima import Arima


def series(ar, ma, count):
    returns = lfilter([1, *ma], [1, *(-term for term in ar)], np.random.default_rng(1).normal(0, 0.01, count))
    returns[0] = 0
    return examples(returns[:, None], np.zeros((count, 3)), names=("return",), horizons=(1, 2, 7))


@pytest.mark.parametrize(("ar", "ma"), [([], []), ([0.6], []), ([], [-0.6])])
def test_the_order_and_terms_of_a_known_process_are_found(ar, ma):
    train = series(ar, ma, 600)
    state = Arima().fit(train, None, 0)
    assert state.diagnostics["order"] == f"({len(ar)}, 1, {len(ma)})"
    np.testing.assert_allclose(state.arrays["parameters"][:-1], ar + ma, atol=0.08)
    assert Arima().predict(state, train.windows, 0).quantiles[-1, 0].std() / quantiles.SCORES.std() == pytest.approx(
        0.01, rel=0.1
    )


@pytest.mark.parametrize(("ar", "ma"), [([], []), ([0.5, -0.2], [0.3]), ([], [0.4, 0.2])])
def test_daily_updates_match_forecasts_of_the_level_from_each_origin(ar, ma):
    windows, origins = series(ar, ma, 120).windows, [30, 77, 119]
    arrays = {"order": np.array([len(ar), len(ma)]), "parameters": np.array([*ar, *ma, 1.3]), "unit": np.array(0.01)}
    tables = Arima().predict(State(arrays), only(windows, origins), 0).quantiles / 0.01
    level = np.cumsum(windows.histories[0].features[:, 0], dtype=float) / 0.01
    for origin, table in zip(origins, tables, strict=True):
        forecast = SARIMAX(level[: origin + 1], order=(len(ar), 1, len(ma))).filter([*ar, *ma, 1.3]).get_forecast(7)
        expected = quantiles.gaussian(forecast.predicted_mean - level[origin], forecast.se_mean)[[0, 1, 6]]
        np.testing.assert_allclose(table, expected, atol=1e-5)


@pytest.mark.parametrize("returns", [np.full(150, 0.01), np.resize([0.01, -0.01], 150), np.eye(150)[70]])
def test_a_price_that_is_all_trend_or_bounce_or_one_jump_gives_finite_forecasts(returns):
    train = examples(returns[:, None], np.zeros((150, 1)), names=("return",))
    assert np.isfinite(Arima().predict(Arima().fit(train, None, 0), train.windows, 0).quantiles).all()


def test_a_still_price_is_refused():
    with pytest.raises(FitError, match="had not moved"):
        Arima().fit(examples(np.zeros((50, 1)), np.zeros((50, 1)), names=("return",)), None, 0)
