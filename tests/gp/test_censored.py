import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.gaussian_process.kernels import RBF

from tailfan.core.errors import InputError
from tailfan.models.gp import posterior, propagation
from tailfan.models.gp.evidence import Evidence
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.tobit import Limits, Tobit

KERNEL = Kernel(np.array([0.8]), 1.5, 0.1)
NEW = np.array([[-2.0], [0.1], [1.4]])


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    inputs = random.uniform(-3, 3, size=(rows, 1))
    return inputs, np.sin(inputs[:, 0]) + 0.3 * random.normal(size=rows)


def given_the_rest(inputs, labels, sides):
    """The known labels' log likelihood, and given them the law of the censored labels and then the function at NEW."""
    joint = KERNEL.signal * RBF(KERNEL.lengths)(np.vstack([inputs, NEW]))
    joint += np.diag([KERNEL.noise] * len(inputs) + [0] * len(NEW))
    known = np.append(sides == 0, [False] * len(NEW))
    gain = np.linalg.solve(joint[known][:, known], joint[known][:, ~known]).T
    likelihood = stats.multivariate_normal(cov=joint[known][:, known]).logpdf(labels[sides == 0])
    return likelihood, gain @ labels[sides == 0], joint[~known][:, ~known] - gain @ joint[known][:, ~known]


def at_new(mean, covariance, cut_mean, cut_covariance):
    """The function's moments at NEW, from those that the censored labels have once they are cut off."""
    size = len(cut_mean)
    gain = np.linalg.solve(covariance[:size, :size], covariance[:size, size:]).T
    change = gain @ (cut_covariance - covariance[:size, :size]) @ gain.T
    return mean[size:] + gain @ (cut_mean - mean[:size]), np.diag(covariance[size:, size:] + change)


@pytest.mark.parametrize(("side", "limit"), [(1, 1.0), (-1, -0.5), (1, 9.0), (1, -9.0)])
def test_one_censored_point_is_exact(side, limit):
    (inputs, labels), sides = sample(15), np.zeros(15)
    labels[4], sides[4] = limit, side
    likelihood, mean, covariance = given_the_rest(inputs, labels, sides)
    deviation = np.sqrt(covariance[0, 0])
    score = (limit - mean[0]) / deviation
    cut = stats.truncnorm(*sorted([score, side * np.inf]), mean[0], deviation)
    fitted = posterior.condition(KERNEL, inputs, labels, sides)
    assert fitted.evidence == pytest.approx(likelihood + stats.norm.logsf(side * score), abs=1e-6)
    expected = at_new(mean, covariance, np.array([cut.mean()]), np.array([[cut.var()]]))
    np.testing.assert_allclose(fitted.predict(NEW), expected, atol=1e-6)


def test_evidence_of_a_few_censored_points_is_an_orthant_probability():
    inputs, labels = sample(25)
    limits = Limits(*np.sort(labels)[[1, -3]])
    labels, sides = limits.clip(labels), limits.sides(labels)
    likelihood, mean, covariance = given_the_rest(inputs, labels, sides)
    flip = -sides[sides != 0]
    law = stats.multivariate_normal(flip * mean[:5], np.outer(flip, flip) * covariance[:5, :5], seed=0, abseps=1e-7)
    expected = likelihood + np.log(law.cdf(flip * labels[sides != 0]))
    assert posterior.condition(KERNEL, inputs, labels, sides).evidence == pytest.approx(expected, abs=5e-3)


def test_many_censored_points_match_gibbs_sampling():
    inputs, labels = sample(70)
    limits = Limits(-0.7, 0.7)
    labels, sides = limits.clip(labels), limits.sides(labels)
    _, mean, covariance = given_the_rest(inputs, labels, sides)
    bounds, signs, size = labels[sides != 0], sides[sides != 0], np.count_nonzero(sides)
    assert size > 25
    precision, random = np.linalg.inv(covariance[:size, :size]), np.random.default_rng(0)
    draws = np.tile(bounds, (4000, 1))
    for i in np.tile(np.arange(size), 40):
        centre = draws[:, i] - (draws - mean[:size]) @ precision[i] / precision[i, i]
        spread = signs[i] / np.sqrt(precision[i, i])
        tail = stats.norm.sf((bounds[i] - centre) / spread)
        draws[:, i] = centre + spread * stats.norm.isf(tail * random.uniform(size=len(draws)))
    expected_mean, expected_variance = at_new(mean, covariance, draws.mean(axis=0), np.cov(draws.T))
    found_mean, found_variance = posterior.condition(KERNEL, inputs, labels, sides).predict(NEW)
    np.testing.assert_allclose(found_mean, expected_mean, atol=0.015)
    np.testing.assert_allclose(found_variance, expected_variance, rtol=0.1)


@pytest.mark.parametrize("share", [0.05, 0.4])
def test_the_latent_function_is_recovered_better_than_by_ignoring_or_dropping(share):
    grid, errors = np.linspace(-3, 3, 200)[:, None], []
    for seed in range(4):
        inputs, latent = sample(250, seed)
        limits = Limits(upper=np.quantile(latent, 1 - share))
        labels, sides = limits.clip(latent), limits.sides(latent)
        ways = [(inputs, labels, sides), (inputs, labels), (inputs[sides == 0], labels[sides == 0])]
        errors.append([np.mean((posterior.fit(*way).mean(grid) - np.sin(grid[:, 0])) ** 2) for way in ways])
    censored, ignored, dropped = np.mean(errors, axis=0)
    assert censored < min(ignored, dropped)


def test_propagation_converges_on_a_long_censored_stretch_with_little_noise():
    inputs = np.linspace(-3, 3, 200)[:, None]
    latent, limits = np.sin(inputs[:, 0]), Limits(upper=-0.2)
    fitted = posterior.condition(Kernel(np.ones(1), 1.0, 1e-6), inputs, limits.clip(latent), limits.sides(latent))
    assert (fitted.mean(inputs)[latent > -0.2] > -0.2).all()


def test_sites_of_a_very_different_kernel_are_a_safe_start():
    inputs, labels = sample(40)
    data = inputs, labels.clip(max=0.5), labels > 0.5
    evidence = Evidence(*data)
    for kernel in (Kernel(np.ones(1), 1e8, 1e3), Kernel(np.ones(1), 1e-6, 1e-12), KERNEL):
        assert evidence.solve(kernel).evidence == pytest.approx(posterior.condition(kernel, *data).evidence, rel=1e-6)


def test_propagation_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(propagation, "SWEEPS", 2)
    inputs, labels = sample(60)
    with pytest.raises(propagation.PropagationError, match="did not converge on"):
        posterior.fit(inputs, labels.clip(max=0.3), labels > 0.3)


def test_the_predictive_distribution_has_its_mass_at_the_limits():
    tobit = Tobit(np.array([0.3, 0.3]), np.array([2.0, 2.0]), Limits(np.array([-1.0, -np.inf]), 1.5))
    law = stats.norm(0.3, 2.0)
    below, above = law.cdf(-1), law.sf(1.5)
    np.testing.assert_allclose(tobit.masses(), [[below, 0], [above, above]])
    np.testing.assert_allclose(tobit.quantiles([0.1, 0.5, 0.9]), [[-1, 0.3, 1.5], [law.ppf(0.1), 0.3, 1.5]])
    np.testing.assert_allclose(tobit.log_score(np.array([-1.0, -1.0])), [np.log(below), law.logpdf(-1)])
    np.testing.assert_allclose(tobit.log_score(np.array([1.5, 4.0])), np.log(above))
    for row, lower in enumerate([-1, -30]):
        first, second = (
            integrate.quad(lambda x, k=k: x**k * law.pdf(x), lower, 1.5)[0] + lower**k * law.cdf(lower) + 1.5**k * above
            for k in (1, 2)
        )
        np.testing.assert_allclose(np.array(tobit.moments())[:, row], [first, np.sqrt(second - first**2)])


@pytest.mark.parametrize("lower", [2.0, 1.0, np.nan, np.array([0.0, 3.0])])
def test_crossed_limits_are_refused(lower):
    with pytest.raises(InputError, match="limits are crossed"):
        Limits(lower, 1.0)
