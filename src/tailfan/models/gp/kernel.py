"""The covariance that every Gaussian process here uses: RBF plus white noise."""

from dataclasses import dataclass

import numpy as np

from tailfan.models.gp.linalg import squared_distances

# Smaller correlations are lost in rounding anyway, and their products are subnormal numbers, which are very slow.
LEAST_EXPONENT = -60.0


@dataclass(frozen=True, eq=False)
class Kernel:
    """k(a, b) = signal · exp(-½ Σ ((aᵢ - bᵢ) / lengthᵢ)²) + noise · δ(a, b), where signal and noise are variances.

    `lengths` holds one length for all inputs, or one for each: automatic relevance determination (ARD).
    """

    lengths: np.ndarray
    signal: float
    noise: float

    def covariance(
        self, rows: np.ndarray, others: np.ndarray | None = None, out: np.ndarray | None = None
    ) -> np.ndarray:
        """The covariance of the latent function, without noise. Among `rows` alone, its lower triangle."""
        distances = squared_distances(rows / self.lengths, None if others is None else others / self.lengths, out)
        return self.at_distances(distances)

    def at_distances(self, distances: np.ndarray) -> np.ndarray:
        """The latent covariance at squared distances that are measured in lengths. It overwrites them."""
        distances *= -0.5
        np.clip(distances, LEAST_EXPONENT, 0.0, out=distances)
        np.exp(distances, out=distances)
        distances *= self.signal
        return distances
