import numpy as np
import pandas as pd
import pytest
import scoringrules
import statsmodels.api as sm
from scipy import stats
from support import prices

import tailfan
from tailfan.core import quantiles
from tailfan.metrics import scores
from tailfan.metrics.comparison import against_baselines, diebold_mariano

OUTCOMES = np.array([-3.1, -0.2, 0.0, 0.77, 2.5, 9.0])


def test_scores_match_scoringrules():
    table = quantiles.gaussian(np.full(6, 0.3), np.full(6, 1.5))
    np.testing.assert_allclose(scores.crps(table, OUTCOMES), scoringrules.crps_normal(OUTCOMES, 0.3, 1.5), rtol=3e-3)
    student = np.tile(stats.t.ppf(quantiles.LEVELS, 4), (6, 1))
    np.testing.assert_allclose(scores.crps(student, OUTCOMES), scoringrules.crps_t(OUTCOMES, 4), rtol=3e-3)
    expected = scoringrules.interval_score(OUTCOMES, np.full(6, -1.0), np.full(6, 2.0), 0.05)
    np.testing.assert_allclose(scores.interval_score(-1, 2, OUTCOMES, 0.95), expected)
    pinball = scores.pinball(np.ones((6, 1)), OUTCOMES, np.array([0.1]))[:, 0]
    np.testing.assert_allclose(pinball, scoringrules.quantile_score(OUTCOMES, np.ones(6), 0.1))


def test_metrics_follow_from_the_forecast_table():
    result = tailfan.backtest(prices(days=400), model="naive", horizon=5)
    rows, metrics = result.to_frame().dropna(subset="actual"), result.metrics.iloc[0]
    error = rows["actual"] - rows["last"]
    assert metrics["n"] == len(rows) == 115
    assert metrics[["mae", "mse", "rmse"]].tolist() == pytest.approx(
        [error.abs().mean(), *(error**2).mean() ** np.array([1, 0.5])]
    )
    assert metrics["picp"] == rows["actual"].between(rows["q0.025"], rows["q0.975"]).mean()
    assert metrics["mpiw"] == pytest.approx((rows["q0.975"] - rows["q0.025"]).mean())
    assert metrics["pit_ks"] == pytest.approx(stats.kstest(rows["pit"], "uniform").statistic)
    assert metrics["crps"] == pytest.approx((rows["crps_return"] * rows["last"]).mean(), rel=0.03)


def test_diebold_mariano_matches_statsmodels():
    difference = np.random.default_rng(0).normal(0.1, 1, 300)
    oracle = sm.OLS(difference, np.ones(300)).fit(cov_type="HAC", cov_kwds={"maxlags": 8, "use_correction": False})
    correction = np.sqrt((300 + 1 - 10 + 20 / 300) / 300)
    assert diebold_mariano(difference, 5)[0] == pytest.approx(oracle.tvalues[0] * correction)


def test_overlap_and_shared_dates_do_not_inflate_significance():
    rng, rejected = np.random.default_rng(0), []
    index = pd.MultiIndex.from_product(
        [["a", "naive"], list("ABCDEF"), range(600)], names=["model", "symbol", "origin"]
    )
    for _ in range(60):
        shared = np.convolve(rng.normal(size=609), np.ones(10), "valid")
        losses = np.concatenate([np.tile(100 + shared, 6) + rng.normal(size=3600), np.full(3600, 100.0)])
        table = pd.DataFrame({"crps_return": losses, "horizon": 10}, index).reset_index()
        rejected.append(against_baselines(table, by_symbol=False).loc[("a", 10), "p_naive"] < 0.05)
    assert np.mean(rejected) < 0.15
