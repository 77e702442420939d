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

ESTIMATE_FROM = 1500
PROBES = 64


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
        self._error = np.zeros(3)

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

    def derivatives(self, solution: Solution, exact: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and information in the logs of the lengths, signal and noise; once, for the latest solution.

        With w = A⁻¹y and Aᵢ the derivative of A, the gradient is ½ (wᵀAᵢw - tr A⁻¹Aᵢ). The average information
        ½ wᵀAᵢA⁻¹Aⱼw estimates the negative Hessian. Only the traces need A⁻¹, which costs twice what `solve` does.
        Unless `exact` is set, a large isotropic process estimates them, less the estimate's last known error.
        """
        kernel, weights, covariance = solution.kernel, solution.weights, self._covariance
        fitted = linalg.times(covariance, weights)
        if len(kernel.lengths) == 1:
            covariance *= self._unit_distances()
            pushes = linalg.times(covariance, weights) / kernel.lengths**2
        else:
            # Each Aᵢ is the covariance times (a - b)² = a² - 2ab + b², so no matrix per input is ever formed.
            x = self._scaled(kernel)
            first, second = np.hsplit(linalg.times(covariance, np.hstack([x, x**2]) * weights[:, None]), 2)
            pushes = x**2 * fitted[:, None] - 2 * x * first + second
        pushes = np.column_stack([pushes, fitted, kernel.noise * weights])
        whitened = linalg.whiten(self._factor, pushes)
        if self.can_estimate(kernel):
            estimate = self._estimated_traces(solution)
            if exact:
                self._error = estimate - self._traces(solution)
            traces = estimate - self._error
        else:
            traces = self._traces(solution)
        return 0.5 * (np.einsum("i,ij->j", weights, pushes) - traces), 0.5 * np.einsum("ij,ik->jk", whitened, whitened)

    def can_estimate(self, kernel: Kernel) -> bool:
        return len(kernel.lengths) == 1 and len(self.labels) >= ESTIMATE_FROM

    def _traces(self, solution: Solution) -> np.ndarray:
        precision, lengths = linalg.inverse(self._factor), solution.kernel.lengths
        if len(lengths) == 1:
            by_length = 2 * np.einsum("ij,ij->", precision, self._covariance) / lengths**2
        else:
            x = self._scaled(solution.kernel)
            self._covariance *= precision
            sums = linalg.times(self._covariance, np.column_stack([x, np.ones(len(x))]))
            by_length = 2 * (x * (x * sums[:, -1:] - sums[:, :-1])).sum(axis=0)
        return _all_traces(solution, by_length, precision.diagonal())

    def _estimated_traces(self, solution: Solution) -> np.ndarray:
        """Hutchinson's estimate. The probes never change, so its error is nearly the same at nearby kernels."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(PROBES, len(self.labels))).T
        probes = linalg.whiten(self._factor, signs / np.sqrt(PROBES), transposed=True)
        by_length = np.einsum("ij,ij->", probes, linalg.times(self._covariance, probes)) / solution.kernel.lengths**2
        return _all_traces(solution, by_length, linalg.column_squares(probes.T))

    def _scaled(self, kernel: Kernel) -> np.ndarray:
        return (self.inputs - self.inputs.mean(axis=0)) / kernel.lengths

    def _unit_distances(self) -> np.ndarray:
        if self._distances is None:
            self._distances = linalg.squared_distances(self.inputs)
        return self._distances


def _all_traces(solution: Solution, by_length: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """tr A⁻¹Aᵢ for the lengths, and then for signal and noise, which need only the diagonal of A⁻¹."""
    return np.append(by_length, [len(diagonal) - solution.noises @ diagonal, solution.kernel.noise * diagonal.sum()])
