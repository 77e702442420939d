"""From a forecast of a move's size to a whole distribution: the shape of past labels over their forecast sizes."""

from dataclasses import replace

import numpy as np

from tailfan.core import quantiles
from tailfan.core.windows import Examples

_SIZE_TRUST, _SHAPE_TRUST = 20.0, 200.0
_DRIFT = 0.03  # The prior deviation of a bar's median return, in deviations of the return.
_LARGEST = 5.0
_HALT = 20
_WILDEST = 25.0  # Beyond this lies no crash, but the first move after a halt, over a volatility of nearly 0.
_TYPICAL = np.sinh(0.5 * quantiles.SCORES) / quantiles.deviation(np.sinh(0.5 * quantiles.SCORES))
_MEAN_SIZE = quantiles.mean(np.abs(_TYPICAL))


def without_halts(train: Examples) -> Examples:
    """The same, with unknown labels where the price stood still for a month: that says nothing of how it moves."""
    still = train.labels[:, 0] == 0
    runs = np.cumsum(~still)
    halted = still & (np.bincount(runs, still)[runs] >= _HALT)
    return replace(train, labels=np.where(halted[:, None], np.nan, train.labels)) if halted.any() else train


def worth(train: Examples) -> np.ndarray:
    """What a label counts for at each horizon: labels overlap, and symbols that share a date share its news."""
    return 1 / (np.array(train.windows.horizons) * np.sqrt(len(train) / len(np.unique(train.windows.origins))))


def sizes(labels: np.ndarray) -> np.ndarray:
    """Each label's size over the mean at its horizon, less 1; 0 where it is unknown. A crash counts as a large move."""
    size = np.abs(labels, dtype=float)
    size = np.minimum(size, _LARGEST * _mean(size))
    return np.nan_to_num(size / _mean(size) - 1)


def _mean(sizes: np.ndarray) -> np.ndarray:
    return (np.nansum(sizes, axis=0) + 1e-9) / (np.isfinite(sizes).sum(axis=0) + 1e-9)


def width(excess: np.ndarray) -> np.ndarray:
    """The factor on a distribution's width for a forecast of `sizes`. It stays well above 0."""
    return np.where(excess > 0, 1 + excess, 0.3 + 0.7 * np.exp(np.minimum(excess, 0) / 0.7))


def shapes(residuals: np.ndarray, horizons: tuple[int, ...], worths: np.ndarray) -> np.ndarray:
    """A quantile table for each horizon's residuals, which should be of about unit variance.

    Few residuals leave it near a typical share's: no drift, unit variance and fat tails. As their independent number
    grows, they set first the size, then the shape, and last the median.
    """
    tables = np.tile(_TYPICAL, (len(horizons), 1))
    for table, column, horizon, each in zip(tables, residuals.T, horizons, worths, strict=True):
        if len(known := column[np.abs(column) < _WILDEST].astype(float)) < 2:
            continue
        count, own = len(known) * each, quantiles.from_sample(known)
        centre, size = own[quantiles.MIDDLE], np.minimum(np.abs(known), 2 * _LARGEST).mean() / _MEAN_SIZE + 1e-12
        table += ((own - centre) / size - table) * count / (count + _SHAPE_TRUST)
        table *= (count * size + _SIZE_TRUST) / (count + _SIZE_TRUST)
        table += centre * count / (count + 1 / (_DRIFT**2 * horizon))
    return tables
