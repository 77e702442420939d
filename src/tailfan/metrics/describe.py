"""Descriptive statistics of a price history."""

import numpy as np

from tailfan.core.bars import Bars


def describe(bars: Bars) -> dict[str, float | None]:
    """Figures of the log returns per bar. Those that the history is too short or too flat for are None."""
    returns = bars.returns[1:]
    moved = len(returns) > 1 and returns.std() > 0
    standard = (returns - returns.mean()) / returns.std() if moved else returns
    return {
        "largest_move": float(np.abs(returns).max(initial=0)),
        "mean_return": float(returns.mean()) if len(returns) else None,
        "volatility": float(returns.std(ddof=1)) if len(returns) > 1 else None,
        "skewness": float(np.mean(standard**2 * standard)) if moved else None,
        "excess_kurtosis": float(np.mean(np.square(standard**2)) - 3) if moved else None,
        "largest_drawdown": float(1 - (bars.close / np.maximum.accumulate(bars.close)).min()),
    }
