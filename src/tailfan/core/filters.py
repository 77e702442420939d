"""First-order recursions over time, which look only backwards."""

from functools import lru_cache

import numpy as np
from scipy.linalg.blas import dtbsv

_CACHED = 32_768  # With no gaps, the weights are the same for every series; those of this many rows are kept.


def recur(values: np.ndarray, decay: float) -> np.ndarray:
    """y[t] = values[t] + decay * y[t - 1], solved as a banded triangular system."""
    return _solve(np.full((2, len(values)), -decay, order="F"), values)


def _solve(band: np.ndarray, values: np.ndarray) -> np.ndarray:
    return dtbsv(1, band[:, : len(values)], values, trans=1, diag=1)


@lru_cache(maxsize=32)
def _system(decay: float) -> tuple[np.ndarray, np.ndarray]:
    """The band and the total weights of a series without gaps."""
    band = np.full((2, _CACHED), -decay, order="F")
    return band, _solve(band, np.ones(_CACHED))


def smooth(values: np.ndarray, half_life: float) -> np.ndarray:
    """The exponentially weighted mean of the values so far, passing over NaNs; NaN until there is one."""
    decay, known = 0.5 ** (1 / half_life), np.isfinite(values)
    first = int(known.argmax())
    if known[first:].all() and len(values) <= _CACHED:
        (band, weight), means = _system(decay), np.empty(len(values))
        means[:first] = np.nan
        np.divide(_solve(band, values[first:]), weight[: len(values) - first], out=means[first:])
        return means
    weight = recur(known.astype(float), decay)
    return recur(np.where(known, values, 0.0), decay) / np.where(weight > 1e-100, weight, np.nan)


def streak(flags: np.ndarray) -> np.ndarray:
    """For how many rows on end, up to and including each, the flag has been set."""
    rows = np.arange(len(flags))
    return rows - np.maximum.accumulate(np.where(flags, -1, rows))


def lagged(values: np.ndarray, steps: int = 1) -> np.ndarray:
    """The value `steps` rows earlier; NaN where there is none."""
    return np.concatenate([np.full(steps, np.nan), values])[: len(values)]
