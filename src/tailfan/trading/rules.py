"""From forecasts to the weights wanted at each step's close, as signed fractions of equity."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.filters import recur
from tailfan.trading.market import Market

RULES = ("volatility", "kelly", "threshold")
HOLD = "buy-and-hold"
_TRUST = 0.02  # Years of evidence that the symbols move as one, with which their record starts.
_HALF_LIFE = 0.25  # In years.


@dataclass(frozen=True)
class Sizing:
    """The rules' settings. `leverage` caps the sum of the absolute weights."""

    target: float = 0.1
    kelly: float = 0.25
    threshold: float = 0.55
    leverage: float = 1.0
    long_only: bool = False


def equal_weights(market: Market) -> np.ndarray:
    """The same part of equity for each symbol that is listed."""
    return market.listed / np.maximum(market.listed.sum(axis=1, keepdims=True), 1)


def buy_and_hold(market: Market) -> np.ndarray:
    """Equal weights whenever a symbol joins or leaves, and NaN, which is no order, in between."""
    changed = np.diff(market.listed, axis=0, prepend=False).any(axis=1, keepdims=True)
    return np.where(changed, equal_weights(market), np.nan)


def _diversification(market: Market, yearly: np.ndarray) -> np.ndarray:
    """An equal-risk portfolio's volatility over each member's: sqrt(rho + (1 - rho) / N).

    Rho is the trailing mean correlation of the returns, each over its forecast volatility.
    """
    shocks, parts = np.nan_to_num(market.returns[1:] / yearly[:-1]), equal_weights(market)
    own = (parts[:-1] * shocks) ** 2
    together, as_one = (parts[:-1] * shocks).sum(axis=1) ** 2, (parts[:-1] * shocks**2).sum(axis=1)
    decay = 0.5 ** (1 / (_HALF_LIFE * market.per_year[0][market.listed[0]].max()))
    seen, most = (recur(np.append(_TRUST, total - own.sum(axis=1)), decay) for total in (together, as_one))
    rho = np.clip((seen + 1e-12) / (most + 1e-12), 0, 1)
    return np.sqrt(rho + (1 - rho) / np.maximum(market.listed.sum(axis=1), 1))[:, None]


def weights(rule: str, market: Market, sizing: Sizing, interest: float) -> np.ndarray:
    """Each listed symbol has an equal part of equity, which the rule multiplies by:

    volatility   target / (forecast volatility * diversification)
    kelly        fraction * (expected return - interest) / variance
    threshold    1 if a rise is likelier than the threshold, -1 if a fall is, and else 0
    """
    variance = np.where(market.variance > 0, market.variance, np.nan)
    if rule == "volatility":
        yearly = np.sqrt(variance * market.per_year)
        size = sizing.target / (yearly * _diversification(market, yearly))
    elif rule == "kelly":
        size = sizing.kelly * (market.drift + variance / 2 - np.log1p(interest) / market.per_year) / variance
    else:
        size = 1.0 * (market.rise > sizing.threshold) - (1 - market.rise > sizing.threshold)
    wanted = np.clip(np.nan_to_num(size), 0 if sizing.long_only else None, None) * equal_weights(market)
    return wanted / np.maximum(np.abs(wanted).sum(axis=1, keepdims=True) / sizing.leverage, 1)
