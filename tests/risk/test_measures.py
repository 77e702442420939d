import numpy as np
import pytest
from scipy import stats

from tailfan.core import quantiles
from tailfan.exposure import measures
from tailfan.metrics import breaches


@pytest.mark.parametrize("level", [0.9, 0.975, 0.99, 0.999])
@pytest.mark.parametrize("side", [1, -1])
def test_normal_log_returns_give_the_lognormal_closed_forms(level, side):
    mean, deviation, score = 0.01, 0.08, -side * stats.norm.ppf(level)
    table = quantiles.gaussian(np.array(mean), np.array(deviation))
    growth = np.exp(mean + deviation**2 / 2) * stats.norm.cdf(side * (score - deviation)) / (1 - level)
    assert measures.value_at_risk(table, level, side) == pytest.approx(-side * np.expm1(mean + deviation * score))
    assert measures.shortfall(table, level, side)[0] == pytest.approx(side * (1 - growth), rel=3e-3)


@pytest.mark.parametrize(("level", "tolerance"), [(0.975, 0.004), (0.99, 0.006), (0.999, 0.02)])
@pytest.mark.parametrize("side", [1, -1])
def test_student_returns_give_the_closed_forms_less_what_is_cut_off(level, tolerance, side):
    student, scale = stats.t(4), 0.01
    table, edge = np.log1p(scale * student.ppf(quantiles.LEVELS)), student.ppf(level)
    exact = scale * student.pdf(edge) * (4 + edge**2) / (3 * (1 - level))
    assert measures.value_at_risk(table, level, side) == pytest.approx(scale * edge, rel=1e-3)
    assert measures.shortfall(table, level, side)[0] == pytest.approx(exact, rel=tolerance)


def test_a_short_under_fat_tailed_log_returns_has_the_shortfall_of_the_stated_cut_off():
    student = stats.t(3, scale=0.02)
    end = student.isf(measures.CUT_OFF)
    exact = student.expect(np.expm1, lb=student.ppf(0.975), ub=end) + measures.CUT_OFF * np.expm1(end)
    assert measures.shortfall(student.ppf(quantiles.LEVELS), 0.975, -1)[0] == pytest.approx(exact / 0.025, rel=5e-3)


def test_contributions_add_up_and_match_the_gaussian_ones():
    covariance = 1e-4 * np.array([[4, 1, 1.5], [1, 1, 0.3], [1.5, 0.3, 2]])
    weights = np.array([0.5, 0.3, -0.2])
    returns = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 400_000).T
    parts, losses = measures.contributions(returns, weights, [0.99]), -weights @ returns
    euler = weights * (covariance @ weights) / np.sqrt(weights @ covariance @ weights)
    assert parts["var_99"] == pytest.approx(2.326 * euler, rel=0.02, abs=2e-4)
    assert parts["es_99"] == pytest.approx(2.665 * euler, rel=0.04)
    assert parts["var_99"].sum() == pytest.approx(np.quantile(losses, 0.99), rel=1e-3)
    assert parts["es_99"].sum() == pytest.approx(np.sort(losses)[-4000:].mean())


def test_kupiec_and_christoffersen_match_likelihood_ratios_worked_out_by_scipy():
    breached = np.isin(np.arange(500), [10, 11, 12, 90, 200, 201, 350, 420, 470])
    ratio = 2 * (stats.binom.logpmf(9, 500, 9 / 500) - stats.binom.logpmf(9, 500, 0.01))
    runs = stats.chi2_contingency([[484, 6], [6, 3]], correction=False, lambda_="log-likelihood").statistic
    assert breaches.kupiec(breached) == pytest.approx(stats.chi2.sf(ratio, 1))
    assert breaches.christoffersen(breached) == pytest.approx(stats.chi2.sf(ratio + runs, 2))


def test_the_traffic_light_has_the_basel_zones():
    assert [breaches.traffic_light(number, 250) for number in (4, 5, 9, 10)] == ["green", "yellow", "yellow", "red"]
    assert breaches.chance_not_green(250) == pytest.approx(0.108, abs=5e-4)


def rejections(distribution, width, days=1500, runs=1000):
    """The share of simulated histories that each test rejects at the 5% level."""
    table, rng = 0.01 * width * distribution.ppf(quantiles.LEVELS), np.random.default_rng(1)
    columns = {}
    for name, side in measures.SIDES.items():
        columns[f"var_99_{name}"] = measures.value_at_risk(table, 0.99, side)
        columns[f"var_975_{name}"] = measures.value_at_risk(table, 0.975, side)
        columns[f"es_975_{name}"], columns[f"es_spread_{name}"] = measures.shortfall(table, 0.975, side)
    columns = {name: np.full(days, value) for name, value in columns.items()}
    outcomes = np.expm1(0.01 * distribution.rvs((runs, days), random_state=rng))
    results = [breaches.examine(columns | {"return": outcome}, daily=True) for outcome in outcomes]
    rates = {name: np.mean([one[name] < 0.05 for one in results]) for name in results[0] if "_p_" in name}
    return rates, np.mean([one["basel_long"] != "green" for one in results])


@pytest.mark.parametrize("distribution", [stats.norm(), stats.t(4)], ids=["normal", "student"])
def test_each_test_keeps_its_size_and_catches_a_narrow_model(distribution):
    (correct, lit), (narrow, narrow_lit) = rejections(distribution, 1.0), rejections(distribution, 0.8, runs=200)
    assert len(correct) == 6
    assert all(0.02 < rate < 0.075 for rate in correct.values()), correct
    assert all(rate > 0.75 for rate in narrow.values()), narrow
    assert lit == pytest.approx(0.108, abs=0.03)
    assert narrow_lit > 0.45
