import numpy as np
import pytest
from scipy import stats

from tailfan.core import quantiles
from tailfan.exposure import dependence, measures, scenarios


def estimated(returns, clocks=None, blank=None):
    """The correlation from (series, times) of returns. Prices that are `blank` keep their last value."""
    prices = np.exp(0.01 * np.cumsum(returns, axis=1))
    if blank is not None:
        latest = np.maximum.accumulate(np.where(blank, 0, np.arange(prices.shape[1])), axis=1)
        prices = np.take_along_axis(prices, latest, axis=1)
    hours = np.full(len(prices), np.nan) if clocks is None else np.array(clocks, float)
    return dependence.correlation(dependence.shocks(prices), hours)


def correlated(size, length, correlation, seed=0):
    rng = np.random.default_rng(seed)
    return np.sqrt(correlation) * rng.normal(size=length) + np.sqrt(1 - correlation) * rng.normal(size=(size, length))


def average(matrix):
    return matrix[np.triu_indices(len(matrix), 1)].mean()


def test_more_shares_than_days_with_ragged_histories_give_a_sound_matrix():
    prices = np.exp(0.01 * np.cumsum(correlated(300, 150, 0.4), axis=1))
    prices[np.arange(150) < np.arange(300)[:, None] % 100] = np.nan
    matrix = dependence.correlation(dependence.shocks(prices), np.full(300, np.nan))
    assert np.diag(matrix) == pytest.approx(1)
    assert average(matrix) == pytest.approx(0.4, abs=0.07)
    assert np.linalg.eigvalsh(matrix)[0] > 0.1  # No portfolio looks free of risk; the truth is 0.6.


@pytest.mark.parametrize("young", [0, 210])
def test_sectors_survive_shrinkage_so_that_bets_between_them_keep_their_risk(young):
    sectors, rng = np.arange(300) % 10, np.random.default_rng(0)
    truth = 0.3 + 0.15 * (sectors[:, None] == sectors) + 0.55 * np.eye(300)
    prices = np.exp(0.01 * np.cumsum(np.linalg.cholesky(truth) @ rng.normal(size=(5, 300, 800)), axis=-1))
    prices[:, :young][np.arange(800) < rng.integers(500, 700, (5, young, 1))] = np.nan
    matrix = np.mean([dependence.correlation(dependence.shocks(one), np.full(300, np.nan)) for one in prices], axis=0)
    bets = np.diff(np.eye(10), axis=0)[:, sectors]
    assert np.sqrt(np.trace(bets @ matrix @ bets.T) / np.trace(bets @ truth @ bets.T)) == pytest.approx(1, abs=0.03)


def test_stale_closes_do_not_lower_the_correlation():
    returns = correlated(10, 900, 0.6)
    stale = estimated(returns, blank=np.random.default_rng(1).random(returns.shape) < 0.4)
    assert average(stale) == pytest.approx(average(estimated(returns)), abs=0.05)


@pytest.mark.parametrize(("correlation", "clocks"), [(0.7, None), (0.2, [7] * 6 + [21] * 6)])
def test_markets_that_close_at_different_hours_keep_their_correlation(correlation, clocks):
    halves = correlated(12, 1801, correlation) / np.sqrt(2)
    early, late = halves[:6, :-1].reshape(6, -1, 2).sum(axis=2), halves[6:, 1:].reshape(6, -1, 2).sum(axis=2)
    assert estimated(np.vstack([early, late]), clocks)[:6, 6:].mean() == pytest.approx(correlation, rel=0.2)


def test_the_correlation_follows_a_change_and_keeps_close_hedges():
    calm, crisis = correlated(8, 700, 0.1), correlated(8, 100, 0.8, seed=1)
    returns = np.hstack([calm, crisis])
    assert average(estimated(returns)) > 2 * average(np.corrcoef(returns))
    matrix = estimated(np.vstack([returns, -returns[0] + 0.05 * np.random.default_rng(2).normal(size=800)]))
    assert matrix[0, -1] < -0.99


def test_series_that_never_overlap_are_not_taken_as_independent():
    prices = np.exp(0.01 * np.cumsum(correlated(2, 400, 0.0), axis=1))
    prices[0, 200:], prices[1, :200] = np.nan, np.nan
    assert dependence.correlation(dependence.shocks(prices), np.full(2, np.nan))[0, 1] > 0.3


def test_scenarios_keep_each_marginal_and_crash_together():
    matrix = np.array([[1, 0.6, -0.5], [0.6, 1, -0.3], [-0.5, -0.3, 1]])
    scores = scenarios.Copula(3, 400_000, 0).scores(matrix, np.array([1.0, 1.0, 0.0]))
    tables = np.float32(np.outer([0.01, 0.02, 0.03], stats.t(4).ppf(quantiles.LEVELS)))
    for table, returns in zip(tables, scenarios.returns(tables, scores), strict=True):
        for level, side in ((0.9, 1), (0.99, 1), (0.99, -1)):
            exact = measures.value_at_risk(table, level, side)
            assert measures.tail(-side * returns, level)[0] == pytest.approx(exact, rel=0.015)
    assert np.corrcoef(scores) == pytest.approx(matrix, abs=0.025)
    edge = stats.norm.ppf(0.01)
    gaussian = stats.multivariate_normal(cov=matrix[:2, :2]).cdf([edge, edge])
    falls, rises = (scores[:2] < edge).all(axis=0).mean(), (scores[:2] > -edge).all(axis=0).mean()
    assert falls > 1.4 * gaussian
    assert falls > rises
