"""What history's worst periods would do to today's positions."""

from collections.abc import Iterator

import numpy as np

from tailfan.exposure.market import Market

_PERIODS = 5


def worst_periods(market: Market, weights: np.ndarray, length: int) -> Iterator[dict]:
    """The worst periods of `length` bars that do not overlap, among those in which half the portfolio had prices.

    A holding without prices then moves as the others did on average, and `covered` is the share that had its own.
    """
    prices, both = market.prices.astype(np.float32), np.array([weights, np.abs(weights)], np.float32)
    returns = market.at_home(prices[:, length:] / prices[:, :-length] - 1)
    known = np.isfinite(returns)
    returns[~known] = 0
    (gain, moved), (net, covered) = both @ returns, both @ known.astype(np.float32)
    losses = -(gain + (weights.sum() - net) * moved / np.maximum(covered, 1e-9))
    losses[covered < 0.499] = -np.inf
    for _ in range(_PERIODS):
        if not len(losses) or losses[start := int(losses.argmax())] <= 0:
            return
        yield {
            "bars": length,
            "from": market.times[start],
            "to": market.times[start + length],
            "loss": float(losses[start]),
            "covered": round(float(covered[start]), 4),
            "worst_holding": int((weights * returns[:, start]).argmin()),
        }
        losses[max(0, start - length + 1) : start + length] = -np.inf
