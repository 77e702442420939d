"""The intraday paper's errors (its equations 5 to 7, and NMAPE), by lead, by hour and against its 10% criterion."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tailfan.core import quantiles
from tailfan.metrics.scores import crps

CRITERION = 0.1


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's forecasts of one quantity from the origins at `rows`, each array as (origins, leads 1, 2, ...).

    `actual` is NaN where it is not yet known. `lower` and `upper` bound the 95% range.
    """

    rows: np.ndarray
    actual: np.ndarray
    median: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    crps: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, table: np.ndarray, actual: np.ndarray) -> Self:
        median, lower, upper = np.moveaxis(quantiles.at_levels(table, [0.5, 0.025, 0.975]), -1, 0)
        return cls(rows, actual, median, lower, upper, crps(table, actual))

    @classmethod
    def joined(cls, parts: "list[Scored]") -> Self:
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


def errors(actual: np.ndarray, forecast: np.ndarray, normaliser: float) -> dict[str, float]:
    """Over the known outcomes. NMAPE is the MAE as a percentage of `normaliser`."""
    misses = pd.Series((actual - forecast).ravel()).dropna()
    mae, mse = misses.abs().mean(), (misses**2).mean()
    return {"n": len(misses), "mae": mae, "rmse": mse**0.5, "mse": mse, "nmape": 100 * mae / normaliser}


def by_lead(scored: Scored, normaliser: float) -> list[dict[str, float]]:
    """The figures of each lead that has an outcome."""
    figures = []
    for column in np.flatnonzero(np.isfinite(scored.actual).any(axis=0)):
        known = np.isfinite(scored.actual[:, column])
        arrays = scored.actual, scored.median, scored.lower, scored.upper, scored.crps
        actual, median, lower, upper, score = (one[known, column] for one in arrays)
        ranges = {"picp": np.mean((lower <= actual) & (actual <= upper)), "mpiw": np.mean(upper - lower)}
        own = errors(actual, median, normaliser) | ranges | {"crps": score.mean(dtype=float), "normaliser": normaliser}
        figures.append({"horizon": int(column) + 1, **own})
    return figures


def hourly(values: np.ndarray, per_hour: int, quantity: str) -> np.ndarray:
    """Each whole hour ahead on its own: the return within it, or the root of its bars' summed variances."""
    hours = values[:, : values.shape[1] // per_hour * per_hour].reshape(len(values), -1, per_hour)
    return np.diff(hours[..., -1], prepend=0) if quantity == "return" else np.sqrt((hours**2).sum(axis=-1))


def criterion(actual: np.ndarray, forecast: np.ndarray) -> dict[str, float | bool]:
    """The MAE over the mean size of the outcomes, the share of errors under 10% of theirs, and whether the first is."""
    known = np.isfinite(actual)
    misses, sizes = np.abs(actual - forecast)[known], np.abs(actual[known])
    if not sizes.sum() > 0:
        return {}
    relative = misses.sum() / sizes.sum()
    return {"relative": relative, "within": np.mean(misses <= CRITERION * sizes), "met": bool(relative <= CRITERION)}
