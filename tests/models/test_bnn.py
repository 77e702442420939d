import numpy as np
import pytest
from scipy import stats

from tailfan.core import quantiles
from tailfan.core.windows import Examples, History, Windows
from tailfan.models.neural import johnson
from tailfan.models.neural.bnn import BayesianNetwork

OUTPUTS = np.array([2.0, 0.4, -0.3, -1.0], np.float32)


def scipy_twin(outputs):
    centre, log_width, tail, skew = map(float, johnson._parameters(outputs))
    scale = np.exp(log_width) / (tail * np.cosh(skew))
    return stats.johnsonsu(-skew / tail, 1 / tail, centre - scale * np.sinh(skew), scale)


def test_likelihood_and_quantiles_match_scipy():
    labels, twin = np.linspace(-9, 9, 19, dtype=np.float32), scipy_twin(OUTPUTS)
    np.testing.assert_allclose(johnson.log_density(OUTPUTS, labels), twin.logpdf(labels), atol=1e-4)
    np.testing.assert_allclose(johnson.predictive(OUTPUTS[None])[:-1], twin.ppf(quantiles.LEVELS), atol=1e-4)


def test_the_predictive_table_is_close_to_the_mixture_of_draws():
    draws = OUTPUTS + np.random.default_rng(0).normal(0, [2, 0.1, 0.1, 0.1], (50, 4)).astype(np.float32)
    twins, summary = [scipy_twin(draw) for draw in draws], np.asarray(johnson.predictive(draws))
    between, within = np.var([twin.mean() for twin in twins]), np.mean([twin.var() for twin in twins])
    assert summary[-1] == pytest.approx(between / (between + within), rel=1e-3)
    reached = np.mean([twin.cdf(summary[:-1]) for twin in twins], axis=0)
    np.testing.assert_allclose(reached, quantiles.LEVELS, atol=0.005)


def fitted(count):
    """Student-t noise whose log width is 0.2 times the first input."""
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(count, 3)).astype(np.float32)
    labels = 0.8 * np.exp(0.2 * inputs[:, :1]) * rng.standard_t(5, (count, 1))

    def windows(rows):
        return Windows((History("A", np.arange(len(rows)), rows, np.arange(len(rows))),), ("a", "b", "c"), (1,))

    state = BayesianNetwork().fit(Examples(windows(inputs), labels, np.zeros_like(labels)), None, 0)
    return BayesianNetwork().predict(state, windows(np.array([[-1.5, 0, 0], [1.5, 0, 0]], np.float32)), 0)


def test_it_learns_a_known_distribution():
    truth = 0.8 * np.exp([[-0.3], [0.3]]) * stats.t.ppf([0.025, 0.2, 0.8, 0.975], 5)
    np.testing.assert_allclose(
        quantiles.at_levels(fitted(40_000).quantiles[:, 0], [0.025, 0.2, 0.8, 0.975]), truth, rtol=0.08
    )


def test_model_uncertainty_shrinks_as_data_grows():
    assert fitted(40_000).model_share.mean() < fitted(100).model_share.mean() / 3
