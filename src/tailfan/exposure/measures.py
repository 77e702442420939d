"""Value at risk and expected shortfall, as fractions of a position's value.

A long position loses 1 - exp(r) on a log return r, and a short one exp(r) - 1. The short's expected loss is infinite
under fat-tailed log returns, so it matters that a quantile table ends: the outermost `CUT_OFF` of each tail sits at
the table's last quantile.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from tailfan.core import quantiles

CUT_OFF = float(quantiles.LEVELS[0])
SIDES = {"long": 1, "short": -1}
VAR_LEVEL, ES_LEVEL = 0.99, 0.975


def label(level: float) -> str:
    """A level as it stands in a column's name: 975 for 97.5%."""
    return f"{100 * level:g}".replace(".", "")


@cache
def _tail_weights(level: float) -> np.ndarray:
    """Weights on a table's first entries that give the mean beyond `level`, interpolating between them."""
    edges = np.linspace(quantiles.SCORES[0], ndtri(1 - level), 2001)
    shares = quantiles.at_scores(np.eye(len(quantiles.SCORES)), (edges[1:] + edges[:-1]) / 2)
    weights = shares @ np.diff(ndtr(edges))
    weights[0] += CUT_OFF
    return np.trim_zeros(weights, "b") / (1 - level)


def value_at_risk(table: np.ndarray, level: float, side: int) -> np.ndarray:
    """The loss that is exceeded with probability 1 - `level`. `side` is 1 for long and -1 for short."""
    return -side * np.expm1(quantiles.at_levels(table, 1 - level if side > 0 else level)[..., 0], dtype=float)


def shortfall(table: np.ndarray, level: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of the losses beyond the value at risk."""
    weights = _tail_weights(level).astype(table.dtype)
    returns = np.expm1(np.ascontiguousarray(table[..., ::side][..., : len(weights)]))
    mean, square = (np.einsum("...k,k->...", values, weights).astype(float) for values in (returns, returns**2))
    return -side * mean, np.sqrt(np.maximum(square - mean**2, 0))


def figures(table: np.ndarray, levels: Iterable[float], side: int) -> dict[str, np.ndarray]:
    """Both measures at each level, under names such as var_99 and es_975."""
    made = {}
    for level in levels:
        made[f"var_{label(level)}"] = value_at_risk(table, level, side)
        made[f"es_{label(level)}"] = shortfall(table, level, side)[0]
    return made


def tail(losses: np.ndarray, level: float) -> tuple[float, np.ndarray]:
    """Of equally likely losses, the value at risk and the places of those beyond it."""
    count = max(1, round((1 - level) * len(losses)))
    worst = np.argpartition(-losses, count)
    return float(losses[worst[:count]].min() + losses[worst[count]]) / 2, worst[:count]


def contributions(returns: np.ndarray, weights: np.ndarray, levels: Iterable[float]) -> dict[str, np.ndarray]:
    """Each holding's part of the portfolio's figures, from (holdings, scenarios) of returns. The parts add up.

    A part of the shortfall is the holding's mean loss in the tail (Euler's rule). A part of the value at risk is its
    mean loss in the scenarios around that quantile, with the small remainder shared out by size.
    """
    losses = -(weights.astype(returns.dtype) @ returns).astype(float)
    order, made = np.argsort(-losses), {}
    for level in levels:
        var, beyond = tail(losses, level)
        around = order[len(beyond) // 2 : len(beyond) * 3 // 2 + 1]
        near, far = (-weights * returns[:, rows].mean(axis=1, dtype=float) for rows in (around, beyond))
        made[f"var_{label(level)}"] = near + (var - near.sum()) * np.abs(near) / max(np.abs(near).sum(), 1e-300)
        made[f"es_{label(level)}"] = far
    return made
