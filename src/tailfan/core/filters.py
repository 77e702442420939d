"""First-order recursions over time, which look only backwards."""

import numpy as np
from scipy.linalg.blas import dtbsv


def recur(values: np.ndarray, decay: float) -> np.ndarray:
    """y[t] = values[t] + decay * y[t - 1], solved as a banded triangular system."""
    band = np.full((2, len(values)), -decay, order="F")
    return dtbsv(1, band, values, trans=1, diag=1)


def smooth(values: np.ndarray, half_life: float) -> np.ndarray:
    """The exponentially weighted mean of the values so far, passing over NaNs; NaN until there is one."""
    decay, known = 0.5 ** (1 / half_life), np.isfinite(values)
    weight = recur(known.astype(float), decay)
    return recur(np.where(known, values, 0.0), decay) / np.where(weight > 1e-100, weight, np.nan)


def lagged(values: np.ndarray, steps: int = 1) -> np.ndarray:
    """The value `steps` rows earlier; NaN where there is none."""
    return np.concatenate([np.full(steps, np.nan), values])[: len(values)]
