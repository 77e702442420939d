import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from tailfan.core.errors import FitError, InputError
from tailfan.models.gp import posterior
from tailfan.models.gp.evidence import Evidence
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.posterior import Posterior
from tailfan.models.gp.search import Search

LENGTHS = [[1.3], [0.7, 2.0, 5.0]]


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, 3))
    return inputs, np.sin(2 * inputs[:, 0]) + 0.4 * inputs[:, 1] + 0.2 * random.normal(size=rows)


def peer(lengths, signal=1.0, noise=1.0, **options):
    return GaussianProcessRegressor(ConstantKernel(signal) * RBF(lengths) + WhiteKernel(noise), alpha=0, **options)


@pytest.mark.parametrize("lengths", LENGTHS)
def test_mean_variance_and_likelihood_match_scikit_learn(lengths):
    (inputs, labels), new = sample(150), sample(posterior.BATCH + 5, 1)[0]
    expected = peer(lengths, 1.7, 0.05, optimizer=None).fit(inputs, labels)
    fitted = posterior.condition(Kernel(np.array(lengths), 1.7, 0.05), inputs, labels, np.zeros(150))
    mean, variance = fitted.predict(new)
    expected_mean, expected_deviation = expected.predict(new, return_std=True)
    np.testing.assert_allclose([mean, fitted.mean(new)], [expected_mean] * 2, atol=1e-9)
    np.testing.assert_allclose(variance + 0.05, expected_deviation**2, atol=1e-9)
    assert fitted.evidence == pytest.approx(expected.log_marginal_likelihood_value_, abs=1e-8)


@pytest.mark.parametrize("limit", [np.inf, 1.2, 0.5])
@pytest.mark.parametrize("lengths", LENGTHS)
def test_gradient_matches_finite_differences(lengths, limit):
    inputs, labels = sample(80)
    evidence = Evidence(inputs, labels.clip(-limit, limit), np.sign(labels) * (np.abs(labels) > limit))

    def solve(point):
        return evidence.solve(Kernel(np.exp(point[:-2]), *np.exp(point[-2:])))

    point = np.log([*lengths, 1.7, 0.05])
    expected = [(solve(point + h).evidence - solve(point - h).evidence) / 2e-4 for h in 1e-4 * np.eye(len(point))]
    np.testing.assert_allclose(evidence.derivatives(solve(point))[0], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("ard", [False, True])
def test_optimum_is_as_good_as_scikit_learns(ard):
    inputs, labels = sample(200)
    expected = peer(np.ones(3) if ard else 1.0, n_restarts_optimizer=1, random_state=0).fit(inputs, labels)
    fitted = posterior.fit(inputs, labels, search=Search(ard=ard, restart_rows=60))
    assert fitted.evidence > expected.log_marginal_likelihood_value_ - 1e-3
    kernel = fitted.kernel
    checked = peer(kernel.lengths, kernel.signal, kernel.noise, optimizer=None).fit(inputs, labels)
    assert fitted.evidence == pytest.approx(checked.log_marginal_likelihood_value_, abs=1e-6)


@pytest.mark.parametrize("limit", [np.inf, 1.2])
def test_estimated_gradients_reach_the_same_optimum(limit, monkeypatch):
    inputs, labels = sample(300)
    data, search = (inputs, labels.clip(max=limit), labels > limit), Search(restart_rows=40)
    expected = posterior.fit(*data, search=search).evidence
    monkeypatch.setattr("tailfan.models.gp.evidence.ESTIMATE_FROM", 100)
    assert posterior.fit(*data, search=search).evidence == pytest.approx(expected, abs=1e-3)


def test_relevances_rank_the_inputs_whatever_their_units():
    inputs, labels = sample(200)
    inputs = np.column_stack([inputs, np.full(200, 0.1)])
    plain = posterior.fit(inputs, labels, search=Search(ard=True)).relevances()
    scaled = posterior.fit(inputs * [1e6, 1e-4, 1, 1] + 7, labels * 1e-5, search=Search(ard=True)).relevances()
    assert plain[0] > 3 * plain[1] > 10 * plain[2] > plain[3]
    np.testing.assert_allclose(scaled, plain, atol=0.01)


def test_a_search_on_a_sample_still_conditions_on_every_row_and_survives_saving():
    inputs, labels = sample(300)
    fitted = posterior.fit(inputs, labels + 5, search=Search(rows=100), offset=5.0)
    expected = posterior.condition(fitted.kernel, inputs, labels).predict(inputs[:9])
    mean, variance = Posterior.from_arrays(fitted.arrays()).predict(inputs[:9])
    np.testing.assert_allclose([mean - 5, variance], expected, atol=1e-9)


def test_labels_without_noise_are_interpolated():
    inputs = np.linspace(0, 6, 400)[:, None]
    fitted = posterior.fit(inputs, np.sin(inputs[:, 0]))
    np.testing.assert_allclose(fitted.mean(np.array([[1.234]])), np.sin(1.234), atol=1e-5)


def test_failures_are_named():
    inputs, labels = sample(20)
    with pytest.raises(FitError, match="not positive definite"):
        posterior.condition(Kernel(np.ones(1), 1.0, 0.0), np.zeros((20, 3)), labels)
    with pytest.raises(FitError, match="do not vary"):
        posterior.fit(inputs, np.zeros(20))
    with pytest.raises(InputError, match="missing or infinite"):
        posterior.fit(inputs, np.append(labels[1:], np.nan))
    with pytest.raises(InputError, match="not at a limit"):
        posterior.fit(inputs, labels, np.ones(20))
