"""Expectation propagation (EP) for a Gaussian vector of which each element is known only to lie beyond a limit.

The vector is the latent function plus noise, so the Tobit likelihood of an element is a step. EP replaces each step by
a Gaussian pseudo-observation, its site, such that the element's mean and variance are those that the step would give.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr

from tailfan.core.errors import FitError
from tailfan.models.gp import linalg

SWEEPS = 300
TOLERANCE = 1e-6
# A site removes at least this share of its cavity's variance, and leaves at least as much, so it stays finite.
LEAST_SHARE = 1e-7


class PropagationError(FitError):
    """Expectation propagation did not converge."""


@dataclass(frozen=True, eq=False)
class Sites:
    """Pseudo-observations. Their Gaussian log likelihood plus `correction` is EP's log probability of the steps."""

    means: np.ndarray
    variances: np.ndarray
    correction: float = 0.0
    sweeps: int = 0


def match(mean: np.ndarray, variance: np.ndarray, limits: np.ndarray, sides: np.ndarray) -> Sites:
    """The sites that give each cavity N(mean, variance) the moments that it has when cut off at its limit.

    With z = side · (mean - limit) / √variance and r = φ(z) / Φ(z), what is left has the mass Φ(z), the mean
    mean + side · r · √variance and the variance variance · (1 - r (z + r)).
    """
    deviation = np.sqrt(variance)
    z = sides * (mean - limits) / deviation
    r = np.sqrt(2 / np.pi) / erfcx(-np.minimum(z, 30.0) / np.sqrt(2))
    share = np.where(z < -1e4, 1.0, r * (z + r)).clip(LEAST_SHARE, 1 - LEAST_SHARE)
    correction = log_ndtr(z) + 0.5 * (np.log(2 * np.pi * variance / share) + r**2 / share)
    return Sites(mean + sides * deviation * r / share, variance * (1 - share) / share, float(correction.sum()))


def propagate(
    mean: np.ndarray, covariance: np.ndarray, limits: np.ndarray, sides: np.ndarray, start: Sites | None = None
) -> Sites:
    """The converged sites of N(mean, covariance) given that it lies above (side +1) or below (-1) each limit.

    All sites move at once, so a sweep is one factorisation. Steps are shortened while the sweeps overshoot.
    """
    sites = start or match(mean, covariance.diagonal(), limits, sides)
    precision, shift = 1 / sites.variances, sites.means / sites.variances
    step, last_move = 1.0, np.zeros(2 * len(mean))
    for sweep in range(1, SWEEPS + 1):
        means, variances = shift / precision, 1 / precision
        factor = linalg.cholesky(covariance.copy(order="F"), variances)
        weights = linalg.solve(factor, means - mean)
        left_out = 1 / linalg.inverse_diagonal(factor)
        # Rounding can swallow the difference for a site that is far too weak. The next sweep strengthens that site.
        cavity_mean, cavity_variance = means - weights * left_out, np.maximum(left_out - variances, 1e-14 * left_out)
        sites = match(cavity_mean, cavity_variance, limits, sides)
        held, wanted = cavity_variance / left_out, cavity_variance / (cavity_variance + sites.variances)
        pull = wanted * (sites.means - cavity_mean) - held * (means - cavity_mean)
        move = np.concatenate([pull / np.sqrt(cavity_variance), wanted - held])
        if np.abs(move).max() < TOLERANCE:
            return Sites(sites.means, sites.variances, sites.correction, sweep)
        overshot = move @ last_move < -0.3 * (last_move @ last_move)
        step, last_move = (0.7 * step if overshot else min(1.0, 1.1 * step)), move
        precision = (1 - step) * precision + step / sites.variances
        shift = (1 - step) * shift + step * sites.means / sites.variances
    raise PropagationError(f"expectation propagation did not converge on {len(mean)} censored rows in {SWEEPS} sweeps")
