"""Back from the quantiles that a forecast table reports to a whole quantile table."""

import numpy as np
from scipy.special import ndtri

from tailfan.core.quantiles import REPORTED, SCORES


def widening() -> np.ndarray:
    """The matrix that takes reported log quantiles to a table: linear in normal scores, between them and beyond."""
    known, each = ndtri(REPORTED), np.eye(len(REPORTED))
    below = np.clip(np.searchsorted(known, SCORES) - 1, 0, len(known) - 2)
    fraction = (SCORES - known[below]) / np.diff(known)[below]
    return each[:, below] * (1 - fraction) + each[:, below + 1] * fraction
