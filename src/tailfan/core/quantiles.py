"""Quantile tables: the one form that every distribution takes.

A table's last axis holds the quantiles at 81 levels, even in normal scores from -4 to 4. Between levels it is linear
in the score, which is exact for a Gaussian. Beyond them the tail is cut off: the remaining 0.003% sits on each end.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

SCORES = np.linspace(-4.0, 4.0, 81)
LEVELS = ndtr(SCORES)
STEP = 0.1
MIDDLE = 40
WEIGHTS = np.exp(-0.5 * SCORES**2) / np.exp(-0.5 * SCORES**2).sum()
REPORTED = np.array([0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99])
COLUMNS = [f"q{level:g}" for level in REPORTED]


def gaussian(mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The tables of normal distributions."""
    return mean[..., None] + deviation[..., None] * SCORES


def _locate(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    position = (scores - SCORES[0]) / STEP
    below = np.clip(position.astype(np.intp), 0, len(SCORES) - 2)
    return below, position - below


def at_scores(table: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Quantiles at normal scores: one row of scores for all tables, or a row for each. Linear beyond the grid."""
    below, fraction = _locate(scores)
    if scores.ndim == 1:
        low, high = table[..., below], table[..., below + 1]
    else:
        flat = below + len(SCORES) * np.arange(table[..., 0].size).reshape(*table.shape[:-1], 1)
        low, high = table.take(flat), table.take(flat + 1)
    return low + fraction.astype(table.dtype, copy=False) * (high - low)


def at_levels(table: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """Quantiles at probability levels, on a new last axis."""
    return at_scores(table, np.clip(ndtri(np.atleast_1d(levels)), SCORES[0], SCORES[-1]))


def score_of(table: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The normal score at which each table reaches its value, within the grid; NaN for a value of NaN."""
    below = np.clip((table < value[..., None].astype(table.dtype)).sum(axis=-1, dtype=np.int8) - 1, 0, len(SCORES) - 2)[
        ..., None
    ]
    low, high = (np.take_along_axis(table, index, axis=-1)[..., 0] for index in (below, below + 1))
    fraction = np.clip((value - low) / np.maximum(high - low, 1e-30), 0, 1)
    return SCORES[below[..., 0]] + STEP * fraction


def cdf(table: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The probability of an outcome below each value."""
    return ndtr(score_of(table, value))


def mean(table: np.ndarray) -> np.ndarray:
    """The mean of each table, by the trapezoid rule in normal scores."""
    return np.einsum("...k,k->...", table, WEIGHTS.astype(table.dtype))


def deviation(table: np.ndarray) -> np.ndarray:
    """The standard deviation of each table."""
    return np.sqrt(mean((table - mean(table)[..., None]) ** 2))


def from_sample(sample: np.ndarray) -> np.ndarray:
    """Tables of the samples along the last axis.

    Levels beyond the fifth most extreme draw are more than a sample can tell, so from there each tail goes on
    along the chord over the last unit of normal score.
    """
    ordered, size = np.sort(sample, axis=-1), sample.shape[-1]
    position = np.clip(LEVELS * (size + 1) - 1, 0, size - 1)
    below = np.minimum(position.astype(np.intp), size - 2)
    table = ordered[..., below] + (position - below) * (ordered[..., below + 1] - ordered[..., below])
    edge = min(int(np.searchsorted(LEVELS, 5 / size)), MIDDLE - 10)
    for half in (table, table[..., ::-1]):
        slope = (half[..., edge] - half[..., edge + 10]) / 10
        half[..., :edge] = half[..., edge, None] + slope[..., None] * np.arange(edge, 0, -1)
    return table
