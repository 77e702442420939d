from dataclasses import replace

import numpy as np
import pytest
from arch import arch_model
from arch.data import sp500
from arch.univariate import SkewStudent
from scipy.optimize import approx_fprime

import tailfan
from tailfan.core.quantiles import COLUMNS, REPORTED
from tailfan.core.recipe import Recipe
from tailfan.models.baselines import garch, skewt
from tailfan.recipes.catalogue import named

CLOSES = sp500.load()["Close"]
RETURNS = 100 * np.log(CLOSES).diff().dropna()
SPEC = {"p": 1, "o": 1, "q": 1, "dist": "skewt"}
PARAMETERS = np.array([0.03, 0.02, 0.02, 0.12, 0.9, 6.5, -0.15])


def test_skewed_t_matches_arch():
    z, oracle = np.linspace(-6, 5, 41), SkewStudent()
    assert skewt.log_likelihood(z, 5, -0.3)[0] == pytest.approx(oracle.loglikelihood([5, -0.3], z, np.ones(41)))
    np.testing.assert_allclose(skewt.quantile(REPORTED, 5, -0.3), oracle.ppf(REPORTED, [5, -0.3]), atol=1e-9)


def test_gradient_matches_finite_differences():
    returns = RETURNS.to_numpy()[:400]
    numerical = approx_fprime(PARAMETERS, lambda point: garch.log_likelihood(returns, point, 1.3)[0], 1e-7)
    np.testing.assert_allclose(garch.log_likelihood(returns, PARAMETERS, 1.3)[1], numerical, rtol=1e-3)


def test_fit_and_forecast_match_arch():
    (member,) = named("garch").members
    recipe = Recipe("garch", (replace(member, model=garch.Garch(paths=100_000)),))
    result = tailfan.forecast(CLOSES.to_frame(), model=recipe)
    fit = arch_model(RETURNS[:-1], **SPEC).fit(disp="off")
    ours = result.run.fits[-1].diagnostics
    np.testing.assert_allclose([ours[name] for name in garch.NAMES[2:]], fit.params[2:], rtol=0.02, atol=0.003)

    rng = np.random.default_rng(0)
    errors = SkewStudent(seed=rng).simulate(fit.params[-2:].to_numpy())
    fixed = arch_model(RETURNS, **SPEC).fix(fit.params)
    paths = fixed.forecast(horizon=20, method="simulation", simulations=100_000, rng=errors).simulations.values[0]
    expected = np.quantile(paths.cumsum(axis=1)[:, [0, 4, 19]] / 100, REPORTED, axis=0).T
    table = result.to_frame()
    errors = (np.log(table[COLUMNS].div(table["last"], axis=0)) - expected).div(table["volatility"], axis=0)
    assert errors.abs().to_numpy().max() < 0.06
