"""Gaussian-process regression, exact or censored: fit, predict, and the fitted state as plain arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tailfan.core.errors import InputError
from tailfan.models.gp import linalg
from tailfan.models.gp.evidence import Evidence, Solution
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.search import Search, learn

# Three matrices of this size take 0.9 GB.
MOST_ROWS = 6000
BATCH = 2048


@dataclass(frozen=True, eq=False)
class Posterior:
    """A fitted process. `offset` is its prior mean, `evidence` its log marginal likelihood, `sweeps` those of EP."""

    kernel: Kernel
    inputs: np.ndarray
    weights: np.ndarray
    noises: np.ndarray
    offset: float
    evidence: float
    sweeps: int

    def mean(self, inputs: np.ndarray) -> np.ndarray:
        """μ = k*ᵀA⁻¹y, the mean of the latent function. Alone, it needs no factorisation."""
        return np.concatenate([self._mean(cross) for cross in self._crosses(inputs)])

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The latent function's mean, and its variance k** - k*ᵀA⁻¹k*. An observation adds `kernel.noise`."""
        means, explained = [], []
        for cross in self._crosses(inputs):
            means.append(self._mean(cross))
            explained.append(linalg.column_squares(linalg.whiten(self._factor, cross)))
        return np.concatenate(means), np.maximum(self.kernel.signal - np.concatenate(explained), 0.0)

    def relevances(self) -> np.ndarray:
        """Each input's deviation over its length: how many lengths it spans, whatever its unit. 0 is irrelevant."""
        return self.inputs.std(axis=0) / self.kernel.lengths

    def arrays(self) -> dict[str, np.ndarray]:
        """The state, for `from_arrays`. It holds no matrix of rows by rows."""
        numbers = [self.kernel.signal, self.kernel.noise, self.offset, self.evidence, self.sweeps]
        rows = {"inputs": self.inputs, "weights": self.weights, "noises": self.noises}
        return {"lengths": self.kernel.lengths, "numbers": np.array(numbers), **rows}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Posterior":
        signal, noise, offset, evidence, sweeps = arrays["numbers"].tolist()
        kernel = Kernel(arrays["lengths"], signal, noise)
        return cls(kernel, arrays["inputs"], arrays["weights"], arrays["noises"], offset, evidence, int(sweeps))

    @cached_property
    def _factor(self) -> np.ndarray:
        return linalg.cholesky(self.kernel.covariance(self.inputs), self.noises)

    def _mean(self, cross: np.ndarray) -> np.ndarray:
        return self.offset + np.einsum("ij,i->j", cross, self.weights)

    def _crosses(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        for first in range(0, max(len(inputs), 1), BATCH):
            yield self.kernel.covariance(self.inputs, np.asarray(inputs[first : first + BATCH], dtype=float))


def fit(
    inputs: np.ndarray,
    labels: np.ndarray,
    censored: np.ndarray | None = None,
    *,
    search: Search | None = None,
    offset: float = 0.0,
    seed: int = 0,
) -> Posterior:
    """Learn the kernel from the evidence and condition on every row, or raise `FitError`.

    `censored` is +1 where the outcome lay at or above its label, -1 where at or below, and 0 where it is the label.
    """
    data = _checked(inputs, labels, censored, offset)
    if np.count_nonzero(data[2] == 0) < 2:
        raise InputError("a Gaussian process needs at least 2 rows that are not at a limit to learn its settings")
    solution = learn(*data, search or Search(), seed)
    if len(solution.weights) < len(labels):
        solution = Evidence(*data).solve(solution.kernel)
    return _posterior(solution, offset)


def condition(
    kernel: Kernel, inputs: np.ndarray, labels: np.ndarray, censored: np.ndarray | None = None, *, offset: float = 0.0
) -> Posterior:
    """As `fit`, with the kernel given."""
    return _posterior(Evidence(*_checked(inputs, labels, censored, offset)).solve(kernel), offset)


def _posterior(found: Solution, offset: float) -> Posterior:
    return Posterior(found.kernel, found.inputs, found.weights, found.noises, offset, found.evidence, found.sweeps)


def _checked(
    inputs: np.ndarray, labels: np.ndarray, censored: np.ndarray | None, offset: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if not 0 < len(labels) <= MOST_ROWS:
        raise InputError(f"an exact Gaussian process takes 1 to {MOST_ROWS:,} rows, and was given {len(labels):,}")
    inputs, labels = np.asarray(inputs, dtype=float), np.asarray(labels, dtype=float) - offset
    if not (np.isfinite(inputs).all() and np.isfinite(labels).all()):
        raise InputError("a Gaussian process takes no missing or infinite inputs or labels")
    return inputs, labels, np.zeros(len(labels)) if censored is None else np.asarray(censored, dtype=float)
