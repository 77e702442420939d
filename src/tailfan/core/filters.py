"""First-order recursions over time, which look only backwards."""

from functools import lru_cache

import numpy as np
from scipy.linalg.blas import dtbsv

_LONGEST_BLOCK, _MOST_DOUBLINGS = 32_768, 700


def recur(values: np.ndarray, decay: float) -> np.ndarray:
    """y[t] = values[t] + decay * y[t - 1], solved as a banded triangular system."""
    return dtbsv(1, np.full((2, len(values)), -decay, order="F"), values, trans=1, diag=1)


@lru_cache(maxsize=32)
def _growth(half_life: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights that double in each half-life, for as many rows as stay far from overflow, and their running total."""
    growth = np.exp2(np.arange(min(_LONGEST_BLOCK, int(_MOST_DOUBLINGS * half_life) + 1)) / half_life)
    return growth, growth.cumsum()


def smooth(values: np.ndarray, half_life: float) -> np.ndarray:
    """The exponentially weighted mean of the values so far, passing over NaNs; NaN until there is one."""
    decay, known = 0.5 ** (1 / half_life), np.isfinite(values)
    first = int(known.argmax())
    if not known[first:].all():
        weight = recur(known.astype(float), decay)
        return recur(np.where(known, values, 0.0), decay) / np.where(weight > 1e-100, weight, np.nan)
    # Without gaps it is a ratio of running sums, which is quicker.
    (growth, totals), means, carried = _growth(half_life), np.empty(len(values)), 0.0
    means[:first] = np.nan
    for start in range(first, len(values), len(growth)):
        block = means[start : start + len(growth)]
        np.multiply(values[start : start + len(block)], growth[: len(block)], out=block)
        weights = totals[: len(block)]
        if carried:
            block[0] += carried * means[start - 1]
            weights = weights + carried
        np.divide(block.cumsum(), weights, out=block)
        carried = weights[-1] * decay / growth[-1]
    return means


def streak(flags: np.ndarray) -> np.ndarray:
    """For how many rows on end, up to and including each, the flag has been set."""
    rows = np.arange(len(flags))
    return rows - np.maximum.accumulate(np.where(flags, -1, rows))


def lagged(values: np.ndarray, steps: int = 1) -> np.ndarray:
    """The value `steps` rows earlier; NaN where there is none."""
    return np.concatenate([np.full(steps, np.nan), values])[: len(values)]
