import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from tailfan.models.gp import inducing
from tailfan.models.gp.kernel import Kernel

RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.normal(size=(60, 3))
LABELS = np.sin(INPUTS[:, 0]) + 0.3 * RANDOM.normal(size=60)
POINT = np.log([1.0, 2.0, 1.5, 0.8, 0.2])


def kernel(point):
    return Kernel(np.exp(point[:-2]), *np.exp(point[-2:]))


def test_with_every_row_an_anchor_it_is_the_exact_process():
    peer = ConstantKernel(0.8) * RBF([1.0, 2.0, 1.5]) + WhiteKernel(0.2)
    exact = GaussianProcessRegressor(peer, optimizer=None).fit(INPUTS, LABELS)
    evidence = exact.log_marginal_likelihood_value_
    assert inducing.bound(kernel(POINT), INPUTS, INPUTS, LABELS)[0] == pytest.approx(evidence, abs=1e-3)
    assert inducing.bound(kernel(POINT), INPUTS[:10], INPUTS, LABELS)[0] < evidence
    basis, new = inducing.Basis.at(kernel(POINT), INPUTS), INPUTS[:9] + 0.3
    values = basis(INPUTS)
    weights = np.linalg.solve(values @ values.T + 0.2 * np.eye(60), values @ LABELS)
    np.testing.assert_allclose(inducing.mean(basis.arrays(weights), new), exact.predict(new), atol=1e-4)


def test_the_gradient_matches_finite_differences():
    numeric = approx_fprime(POINT, lambda point: inducing.bound(kernel(point), INPUTS[:10], INPUTS, LABELS)[0], 1e-7)
    np.testing.assert_allclose(inducing.bound(kernel(POINT), INPUTS[:10], INPUTS, LABELS)[1], numeric, atol=1e-3)


def test_repeated_rows_with_their_overlap_give_the_same_kernel():
    once = inducing.learn(INPUTS[:10], INPUTS, LABELS, 1.0, 30)
    thrice = inducing.learn(INPUTS[:10], np.tile(INPUTS, (3, 1)), np.tile(LABELS, 3), 3.0, 30)
    np.testing.assert_allclose([*thrice.lengths, thrice.noise], [*once.lengths, once.noise], rtol=1e-3)
