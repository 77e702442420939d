"""Hansen's (1994) skewed Student-t distribution, with mean 0 and variance 1."""

import math

import numpy as np
from scipy.special import digamma, stdtrit


def _constants(nu: float, skew: float) -> tuple[float, float, float]:
    c = math.exp(math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2)) / math.sqrt(math.pi * (nu - 2))
    a = 4 * skew * c * (nu - 2) / (nu - 1)
    return a, math.sqrt(1 + 3 * skew**2 - a**2), c


def quantile(levels: np.ndarray, nu: float, skew: float) -> np.ndarray:
    """Each side of the mode is half a Student-t, stretched by 1 - skew on the left and 1 + skew on the right."""
    a, b, _ = _constants(nu, skew)
    stretch = np.where(levels < (1 - skew) / 2, 1 - skew, 1 + skew)
    student = stdtrit(nu, 0.5 + (levels - (1 - skew) / 2) / stretch)
    return (student * stretch * math.sqrt(1 - 2 / nu) - a) / b


def log_likelihood(z: np.ndarray, nu: float, skew: float) -> tuple[float, np.ndarray, float, float]:
    """The log likelihood of `z`, and its derivatives in each z, in nu and in skew.

    log p(z) = log(b c) - (nu + 1) / 2 * log(1 + u^2 / (nu - 2)), where u = (b z + a) / (1 + skew * sign(b z + a)).
    """
    a, b, c = _constants(nu, skew)
    centred = b * z + a
    side = np.sign(centred)
    shrink = 1 / (1 + skew * side)
    u = centred * shrink
    spread = 1 + u * u / (nu - 2)
    logs = np.log(spread).sum()
    by_u = -(nu + 1) / (nu - 2) * u / spread
    by_centred = by_u * shrink
    by_b = len(z) / b + by_centred @ z
    by_a = by_centred.sum() - by_b * a / b
    log_c_by_nu = (digamma((nu + 1) / 2) - digamma(nu / 2) - 1 / (nu - 2)) / 2
    by_nu = len(z) * log_c_by_nu + by_a * a * (log_c_by_nu + 1 / (nu - 2) - 1 / (nu - 1))
    by_nu -= (logs + by_u @ u / (nu - 2)) / 2
    by_skew = by_a * 4 * c * (nu - 2) / (nu - 1) + by_b * 3 * skew / b - by_centred @ np.abs(u)
    return len(z) * math.log(b * c) - (nu + 1) / 2 * logs, by_centred * b, by_nu, by_skew
