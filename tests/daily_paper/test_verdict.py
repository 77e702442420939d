import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from tailfan.metrics.daily_study import holm, significance
from tailfan.report import daily_study_verdict as words


def scores(**models):
    """Two shares with the same (MAE ratio, PICP, interval score) for each model."""
    rows = [(symbol, name, *figures) for symbol in "AB" for name, figures in models.items()]
    return pd.DataFrame(rows, columns=["symbol", "model", "mae_ratio", "picp", "interval_score"])


def test_holm_matches_statsmodels():
    p = np.array([0.04, np.nan, 0.001, 0.6, 0.011, 0.012, 0.7])
    np.testing.assert_allclose(holm(p)[~np.isnan(p)], multipletests(p[~np.isnan(p)], method="holm")[1])
    assert np.isnan(holm(p)[1])


def test_accuracy_goes_to_the_lowest_error_among_models_that_ran_on_every_share():
    table = scores(naive=(1, 0.98, 9), good=(0.99, 0.95, 8), partial=(0.5, 0.95, 8)).iloc[:-1]
    assert words.accuracy(table).startswith("Accuracy: good has the lowest MAE, 1.0% under")
    assert "use yesterday's close" in words.accuracy(scores(naive=(1, 0.98, 9), poor=(1.3, 0.95, 8)))


def test_risk_limits_go_to_the_sharpest_range_that_held():
    table = scores(wide=(1, 0.99, 12), sound=(1, 0.955, 9), narrow=(1, 0.93, 8), broken=(1, 0.4, 90))
    line = words.risk_limits(table)
    assert line.startswith("Conservative risk limits: sound.")
    assert line.endswith("narrow scores better, but held 93.0%. Unfit for limits: broken (40.0%).")
    assert "no model's 95% range held" in words.risk_limits(table[table["picp"] < 0.95])


def test_only_a_real_gain_is_called_significant():
    rng = np.random.default_rng(0)
    actual = rng.normal(size=500)
    medians = {"naive": 0 * actual, "seer": actual / 2, "noise": rng.normal(0, 0.01, 500), "worse": -actual}
    key = {"symbol": "A", "horizon": 1, "origin": np.arange(500), "actual": actual}
    table = pd.concat(
        pd.DataFrame(key | {"model": name, "q0.5": median, "crps_return": abs(actual - median)})
        for name, median in medians.items()
    )
    line = words.significance(significance(table))
    assert "better in MAE: seer on A (by 50.0%, p <0.001) (Diebold" in line
    assert "no model has a significantly" in words.significance(significance(table[table["model"] != "seer"]))
