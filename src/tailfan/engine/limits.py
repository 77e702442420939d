"""A venue's daily price limit, applied to labels and forecasts."""

from dataclasses import replace

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.forecast import Forecast, returns_ahead
from tailfan.core.limits import bounds, reached


def censoring(bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
    """+1 where the outcome is at the upper bound, -1 at the lower, and 0 elsewhere."""
    if bars.limit is None:
        return np.zeros((len(bars), len(horizons)), np.int8)
    return reached(returns_ahead(bars, horizons), *bounds(bars, horizons))


def within_limits(forecast: Forecast) -> Forecast:
    """The forecast with all that lay beyond a limit placed at it."""
    if forecast.bars.limit is None:
        return forecast
    lower, upper = (bound[forecast.rows, :, None] for bound in bounds(forecast.bars, forecast.horizons))
    return replace(forecast, quantiles=np.clip(forecast.quantiles, lower, upper))
