import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tailfan.core.errors import InputError
from tailfan.models.gp.estimator import CensoredGPRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-3, 3, size=(150, 2))
TRUTH = 10 + np.sin(X[:, 0])
Y = TRUTH + 0.1 * RANDOM.normal(size=150)


def test_without_censoring_it_equals_scikit_learn():
    model = CensoredGPRegressor(0, 20).fit(X, Y)
    kernel = model.kernel_.signal * RBF(model.kernel_.lengths) + WhiteKernel(model.kernel_.noise)
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, Y - Y.mean())
    mean, deviation = peer.predict(X / 2, return_std=True)
    np.testing.assert_allclose(model.predict(X / 2, return_std=True), [mean + Y.mean(), deviation], atol=1e-6)
    assert model.log_marginal_likelihood_value_ == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-6)


def test_it_works_with_clone_pipeline_and_cross_validation():
    model = clone(CensoredGPRegressor(upper=11).set_params(upper=10.6, ard=False))
    assert model.get_params()["upper"] == 10.6
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert cross_val_score(make_pipeline(StandardScaler(), model), X, Y.clip(max=10.6), cv=3).min() > 0.9


def test_limits_may_differ_by_row():
    upper = np.where(np.arange(150) % 2, 10.3, 10.8)
    model = CensoredGPRegressor(lower=9.2).fit(X, Y.clip(9.2, upper), upper=upper)
    assert np.abs(model.predict_latent(X)[0] - TRUTH).max() < 0.15
    assert model.relevances_[0] > 10 * model.relevances_[1]
    table = model.predict_quantiles(X, [0.01, 0.99], upper=upper)
    assert table.min() == 9.2
    assert (table[:, 1] <= upper).all()
    assert (table[TRUTH > 10.9, 1] == upper[TRUTH > 10.9]).all()


def test_bad_limits_and_levels_are_refused():
    with pytest.raises(InputError, match="crossed"):
        CensoredGPRegressor(11, 9).fit(X, Y)
    with pytest.raises(InputError, match="each of the 150 rows"):
        CensoredGPRegressor().fit(X, Y, upper=[11, 12])
    with pytest.raises(InputError, match="between 0 and 1"):
        CensoredGPRegressor().fit(X[:20], Y[:20]).predict_quantiles(X, [95])
