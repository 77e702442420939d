"""An ARD process for tens of thousands of rows, which it sees through a few inducing rows (Titsias, 2009)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from tailfan.models.gp import linalg
from tailfan.models.gp.kernel import Kernel

JITTER = 1e-6
SHORTEST, LONGEST = 1.0, 300.0


@dataclass(frozen=True, eq=False)
class Basis:
    """Functions φ(x) = L⁻¹k(anchors, x), where L Lᵀ is the anchors' covariance. Their weights have a unit prior."""

    kernel: Kernel
    anchors: np.ndarray
    whitener: np.ndarray

    @classmethod
    def at(cls, kernel: Kernel, anchors: np.ndarray) -> "Basis":
        factor = linalg.cholesky(kernel.covariance(anchors), JITTER * kernel.signal)
        return cls(kernel, anchors, linalg.whiten(factor, np.eye(len(anchors))))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """(anchors, rows)."""
        return self.whitener @ self.kernel.covariance(self.anchors, inputs)

    def arrays(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """All that `mean` needs of the function with these weights."""
        weights = self.kernel.signal * self.whitener.T @ weights
        return {"anchors": self.anchors, "lengths": self.kernel.lengths, "weights": weights}


def mean(arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    return arrays["weights"] @ Kernel(arrays["lengths"], 1.0, 0.0).covariance(arrays["anchors"], inputs)


def bound(kernel: Kernel, anchors: np.ndarray, inputs: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """A lower bound on the log evidence, and its gradient in the logs of the lengths, signal and noise.

    With Q = ΦᵀΦ it is log N(y; 0, Q + noise) - tr(K - Q) / (2 noise). It is exact when every row is an anchor.
    """
    whitener, noise, size, eye = Basis.at(kernel, anchors).whitener, kernel.noise, len(labels), np.eye(len(anchors))
    cross = kernel.covariance(anchors, inputs)
    basis = whitener @ cross
    gram = basis @ basis.T / noise
    factor = linalg.cholesky(gram.copy(order="F"), 1.0)
    spread = linalg.solve(factor, eye)
    weights = spread @ (basis @ labels) / noise
    residuals, unexplained = labels - weights @ basis, size * kernel.signal / noise - gram.trace()
    value = -0.5 * (labels @ residuals / noise + size * np.log(2 * np.pi * noise) + unexplained)
    by_cross = (whitener.T @ (eye - spread) / noise) @ basis
    by_cross += np.outer(whitener.T @ weights / noise, residuals)
    by_cross *= cross
    by_anchors = 0.5 * whitener.T @ (eye - spread - np.outer(weights, weights) - gram) @ whitener
    by_anchors *= kernel.covariance(anchors, anchors) + JITTER * kernel.signal * eye
    by_length = _pull(by_cross, anchors, inputs) + _pull(by_anchors, anchors, anchors)
    by_signal = by_cross.sum() + by_anchors.sum() - 0.5 * size * kernel.signal / noise
    by_noise = 0.5 * (residuals @ residuals / noise - size + (spread * gram).sum() + unexplained)
    return value - np.log(factor.diagonal()).sum(), np.append(by_length / kernel.lengths**2, [by_signal, by_noise])


def _pull(weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Σᵢⱼ weightᵢⱼ (leftᵢ - rightⱼ)², for each input."""
    return weights.sum(axis=1) @ left**2 + weights.sum(axis=0) @ right**2 - 2 * (left * (weights @ right)).sum(axis=0)


def learn(anchors: np.ndarray, inputs: np.ndarray, labels: np.ndarray, overlap: float, evaluations: int) -> Kernel:
    """The ARD kernel with the greatest bound, for inputs and labels of about unit size.

    Where `overlap` rows are worth one independent one, the likelihood is taken to the power 1 / `overlap`. That is a
    Gaussian with `overlap` times the noise, and a constant that depends on the noise alone.
    """

    def kernel(point: np.ndarray) -> Kernel:
        return Kernel(np.exp(point[:-2]), np.exp(point[-2]), overlap * np.exp(point[-1]))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = bound(kernel(point), anchors, inputs, labels)
        gradient[-1] += surplus
        return -(value + surplus * point[-1] - offset) / independent, -gradient / independent

    width, independent = inputs.shape[1], len(labels) / overlap
    surplus = (len(labels) - independent) / 2
    offset = -surplus * np.log(2 * np.pi * overlap)
    start = np.log([*[2 * np.sqrt(width)] * width, 0.3, 0.8])
    limits = np.log([*[(SHORTEST, LONGEST)] * width, (1e-4, 30.0), (1e-3, 10.0)])
    options = {"maxfun": evaluations, "ftol": 2e-5}
    found = kernel(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options=options).x)
    return replace(found, noise=found.noise / overlap)
