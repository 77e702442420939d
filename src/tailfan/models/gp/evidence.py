"""The log marginal likelihood (evidence) of a kernel, with its gradient and curvature.

Censored rows come last. The trailing block of the Cholesky factor is then their covariance given all other rows, and
EP runs on that block alone. Its sites stand in for the censored labels, and from there on the process is an exact one
with more noise on those rows. Since EP's evidence is stationary in the sites, the exact gradient holds as well.
"""

from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.errors import FitError
from tailfan.models.gp import linalg
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.propagation import Sites, propagate


@dataclass(frozen=True, eq=False)
class Solution:
    """A kernel conditioned on data: `weights` is A⁻¹y, for A = covariance(inputs) + diag(noises)."""

    kernel: Kernel
    evidence: float
    inputs: np.ndarray
    weights: np.ndarray
    noises: np.ndarray
    sweeps: int


class Evidence:
    """Evaluates kernels on one set of rows, and hands distances, sites and memory from one evaluation to the next."""

    def __init__(self, inputs: np.ndarray, labels: np.ndarray, censored: np.ndarray) -> None:
        order = np.argsort(censored != 0, kind="stable")
        self.inputs, self.labels = inputs[order], labels[order]
        self.sides = censored[censored != 0]
        self._covariance, self._factor = (np.zeros((len(labels), len(labels)), order="F") for _ in range(2))
        self._distances: np.ndarray | None = None
        self._sites: Sites | None = None

    def solve(self, kernel: Kernel, rescale: bool = False) -> Solution:
        """log p(y) = -½ yᵀA⁻¹y - ½ log |A| - ½ n log 2π.

        With `rescale`, signal and noise are first multiplied by the factor that maximises it, yᵀA⁻¹y / n. That holds
        only where no row is censored.
        """
        size = len(self.labels)
        if len(kernel.lengths) > 1:
            covariance = kernel.covariance(self.inputs, out=self._covariance)
        else:
            covariance = kernel.at_distances(
                np.multiply(self._unit_distances(), kernel.lengths**-2.0, self._covariance)
            )
        self._factor[...] = covariance
        factor = linalg.cholesky(self._factor, kernel.noise)
        labels, noises, correction, sweeps = self.labels.copy(), np.full(size, kernel.noise), 0.0, 0
        if len(self.sides):
            known = size - len(self.sides)
            mean = np.einsum("ij,j->i", factor[known:, :known], linalg.whiten(factor, labels)[:known])
            block = linalg.gram(factor[known:, known:])
            start, self._sites = self._sites, None
            sites = self._sites = propagate(mean, block, labels[known:], self.sides, start)
            factor[known:, known:] = linalg.cholesky(block, sites.variances)
            labels[known:], correction, sweeps = sites.means, sites.correction, sites.sweeps
            noises[known:] += sites.variances
        weights = linalg.solve(factor, labels)
        if rescale:
            scale = float(labels @ weights) / size
            if not scale > 0:
                raise FitError("the labels do not vary")
            kernel = replace(kernel, signal=kernel.signal * scale, noise=kernel.noise * scale)
            covariance *= scale
            factor *= np.sqrt(scale)
            weights, noises = weights / scale, noises * scale
        evidence = correction - 0.5 * (labels @ weights + size * np.log(2 * np.pi)) - np.log(factor.diagonal()).sum()
        return Solution(kernel, float(evidence), self.inputs, weights, noises, sweeps)

    def derivatives(self, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and information in the logs of the lengths, signal and noise; once, for the latest solution.

        With w = A⁻¹y and Aᵢ the derivative of A, the gradient is ½ (wᵀAᵢw - tr A⁻¹Aᵢ). The average information
        ½ wᵀAᵢA⁻¹Aⱼw estimates the negative Hessian, and needs no further cubic work.
        """
        kernel, weights, covariance = solution.kernel, solution.weights, self._covariance
        precision = linalg.inverse(self._factor)
        diagonal, fitted = precision.diagonal(), linalg.times(covariance, weights)
        if len(kernel.lengths) == 1:
            covariance *= self._unit_distances()
            pushes = linalg.times(covariance, weights)[:, None] / kernel.lengths**2
            traces = 2 * np.einsum("ij,ij->", precision, covariance) / kernel.lengths**2
        else:
            # Each Aᵢ is the covariance times (a - b)² = a² - 2ab + b², so no matrix per input is ever formed.
            x = (self.inputs - self.inputs.mean(axis=0)) / kernel.lengths
            first, second = np.hsplit(linalg.times(covariance, np.hstack([x, x**2]) * weights[:, None]), 2)
            pushes = x**2 * fitted[:, None] - 2 * x * first + second
            covariance *= precision
            sums = linalg.times(covariance, np.column_stack([x, np.ones(len(x))]))
            traces = 2 * (x * (x * sums[:, -1:] - sums[:, :-1])).sum(axis=0)
        pushes = np.column_stack([pushes, fitted, kernel.noise * weights])
        traces = np.append(traces, [len(weights) - solution.noises @ diagonal, kernel.noise * diagonal.sum()])
        gradient = 0.5 * (np.einsum("i,ij->j", weights, pushes) - traces)
        return gradient, 0.5 * np.einsum("ij,ik->jk", pushes, linalg.times(precision, pushes))

    def _unit_distances(self) -> np.ndarray:
        if self._distances is None:
            self._distances = linalg.squared_distances(self.inputs)
        return self._distances
