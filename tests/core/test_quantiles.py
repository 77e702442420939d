import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tailfan.core import quantiles
from tailfan.core.filters import recur, smooth

NORMAL = quantiles.gaussian(np.array([1.0]), np.array([2.0]))


def test_a_gaussian_table_is_exact():
    levels = np.array([0.001, 0.025, 0.5, 0.93])
    np.testing.assert_allclose(quantiles.at_levels(NORMAL, levels)[0], stats.norm.ppf(levels, 1, 2))
    assert quantiles.cdf(NORMAL, np.array([-1.3])) == pytest.approx(stats.norm.cdf(-1.3, 1, 2))
    assert quantiles.mean(NORMAL) == pytest.approx(1)
    assert quantiles.deviation(NORMAL) == pytest.approx(2, rel=1e-3)


def test_a_student_table_is_close():
    table = stats.t.ppf(quantiles.LEVELS, 4)
    expected = stats.t.ppf(quantiles.REPORTED, 4)
    np.testing.assert_allclose(quantiles.at_levels(table, quantiles.REPORTED), expected, rtol=2e-3, atol=1e-3)


def test_each_table_can_be_read_at_its_own_scores():
    tables = quantiles.gaussian(np.array([[0.0], [10.0]]), np.array([[1.0], [2.0]]))
    read = quantiles.at_scores(tables, np.array([[[-5.0, 0.33]], [[1.0, 4.5]]]))
    np.testing.assert_allclose(read[:, 0], [[-5, 0.33], [12, 19]])


def test_a_sample_gives_its_quantiles_and_tails_beyond_them():
    sample = stats.norm.ppf(np.arange(1, 1001) / 1001)
    np.testing.assert_allclose(quantiles.from_sample(sample), quantiles.SCORES, atol=0.01)


def test_filters_match_a_loop_and_pandas():
    values = np.random.default_rng(0).normal(size=50)
    np.testing.assert_allclose(recur(values, 0.9)[-1], values @ 0.9 ** np.arange(50)[::-1])
    values[[0, 7, 8]] = np.nan
    np.testing.assert_allclose(smooth(values, 5), pd.Series(values).ewm(halflife=5).mean())
