import numpy as np
import pytest
from scipy import stats

from tailfan.calibration import Calibrator
from tailfan.core import quantiles
from tailfan.core.bars import Bars
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Calibration

DAYS = 3000


def calibrated(outcomes, horizon=1, pieces=1):
    """Standard normal forecasts for a symbol per column of `outcomes`, after calibration."""
    times = np.arange(DAYS + horizon).astype("datetime64[D]").astype("datetime64[ns]")
    bars, calibrator, tables = (
        Bars("A", times, *np.ones((2, len(times))), None),
        Calibrator.start(Calibration(), (horizon,)),
        [],
    )
    for rows in np.array_split(np.arange(DAYS), pieces):
        table = np.tile(quantiles.SCORES, (len(rows), 1, 1))
        forecasts = [Forecast(bars, rows, (horizon,), table, table[..., 0])] * outcomes.shape[1]
        calibrator, done = calibrator.observe(forecasts, list(outcomes[rows].T[..., None])).apply(forecasts)
        tables.append(done[0].quantiles[:, 0])
    return np.concatenate(tables)


def test_it_mends_a_wrong_shape_at_every_level():
    truth = stats.t(6, scale=1.2)
    table = calibrated(truth.rvs((DAYS, 100), random_state=0))[-1]
    reached = truth.cdf(quantiles.at_levels(table, quantiles.REPORTED))
    np.testing.assert_allclose(stats.norm.ppf(reached), stats.norm.ppf(quantiles.REPORTED), atol=0.06)


def test_it_leaves_a_right_model_alone():
    table = calibrated(np.random.default_rng(0).normal(size=(DAYS, 10)))[-1]
    np.testing.assert_allclose(table[15:-15], quantiles.SCORES[15:-15], atol=0.08)


@pytest.mark.parametrize("horizon", [1, 20])
def test_an_outcome_counts_only_after_its_target_date(horizon):
    outcomes = np.random.default_rng(0).normal(size=(DAYS, 1))
    shocked = outcomes.copy()
    shocked[1000] = -50
    changed = (calibrated(outcomes, horizon) != calibrated(shocked, horizon)).any(axis=1)
    assert changed.argmax() == 1000 + horizon + 1


def test_folds_do_not_change_the_result():
    outcomes = np.random.default_rng(0).normal(0, 1.5, (DAYS, 2))
    np.testing.assert_allclose(calibrated(outcomes, 20, pieces=7), calibrated(outcomes, 20), atol=1e-6)
