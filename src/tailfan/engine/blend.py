"""Averaging members' quantiles."""

from collections.abc import Sequence

import numpy as np

from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Member


def blend(members: Sequence[Member], forecasts: Sequence[Forecast]) -> Forecast:
    """The weighted average of one symbol's forecasts, at the origins that all of them have.

    The model's share of the variance is averaged over the members that measure it.
    """
    if len(forecasts) == 1:
        return forecasts[0]
    shortest = min(forecasts, key=lambda forecast: len(forecast.rows))
    count, horizons = len(shortest.rows), shortest.horizons
    weights = np.array([np.interp(horizons, (1, 5, 20), np.broadcast_to(member.weight, 3)) for member in members])
    weights = (weights / weights.sum(axis=0)).astype(np.float32)
    table = sum(weight[:, None] * one.quantiles[-count:] for weight, one in zip(weights, forecasts, strict=True))
    shares = np.array([one.model_share[-count:] for one in forecasts])
    measured = (weights[:, None] * np.isfinite(shares)).sum(axis=0)
    share = np.nansum(weights[:, None] * shares, axis=0) / np.where(measured > 0, measured, np.nan)
    return Forecast(shortest.bars, shortest.rows, horizons, np.asarray(table), share)
