"""Predictive distributions for one symbol."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars


@dataclass(frozen=True, eq=False)
class Forecast:
    """A quantile table of the log return for each origin and horizon.

    `rows` are the origins, as increasing positions in `bars`. `quantiles` is (origins, horizons, levels).
    `model_share` is the part of each variance that is uncertainty about the model and not market noise; it is NaN
    for a model that does not tell them apart.
    """

    bars: Bars
    rows: np.ndarray
    horizons: tuple[int, ...]
    quantiles: np.ndarray
    model_share: np.ndarray

    @property
    def origins(self) -> np.ndarray:
        return self.bars.times[self.rows]


def ahead(values: np.ndarray, horizons: tuple[int, ...]) -> np.ndarray:
    """Each row's value at every horizon, as (rows, horizons); NaN or NaT past the end. For labels and scores only."""
    later = np.full((len(values), len(horizons)), None, dtype=values.dtype)
    for column, horizon in enumerate(horizons):
        later[:-horizon, column] = values[horizon:]
    return later


def returns_ahead(bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
    """The log return from each bar over every horizon, NaN where it is not yet known."""
    return np.log(ahead(bars.close, horizons) / bars.close[:, None])
