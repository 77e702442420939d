"""Whether one model's losses are significantly below another's."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

BASELINES = ("naive", "garch")


def diebold_mariano(difference: np.ndarray, horizon: int) -> tuple[float, float]:
    """The statistic and two-sided p-value for a zero mean of loss differences in time order.

    Forecasts `horizon` bars ahead overlap, so the variance is Newey and West's over twice that many lags (and at
    least the cube root of the count), with Harvey, Leybourne and Newbold's small-sample correction. Both are NaN
    with fewer than five independent periods, or when the losses do not differ.
    """
    count = len(difference)
    if count < 5 * horizon or np.ptp(difference) == 0:
        return np.nan, np.nan
    lags = max(2 * (horizon - 1), int(np.ceil(count ** (1 / 3))))
    # Bartlett's weights equal the mean square of moving sums.
    sums = np.convolve(difference - difference.mean(), np.ones(lags + 1))
    variance = sums @ sums / ((lags + 1) * count**2)
    correction = (count + 1 - 2 * horizon + horizon * (horizon - 1) / count) / count
    statistic = difference.mean() * np.sqrt(correction / variance)
    return float(statistic), float(2 * stdtr(count - 1, -abs(statistic)))


def against_baselines(table: pd.DataFrame, by_symbol: bool, loss: str = "crps_return") -> pd.DataFrame:
    """Each model against each baseline in the table, on the forecasts that both made.

    `ratio_*` is the model's mean loss over the baseline's, `dm_*` is negative where the model is better, and `p_*` is
    its p-value. Symbols that share a date share its news, so for a panel the losses are first averaged by date.
    """
    keys = ["symbol", "horizon"] if by_symbol else ["horizon"]
    wide = table.pivot(index=["horizon", "symbol", "origin"], columns="model", values=loss)
    baselines = [name for name in BASELINES if name in wide]
    index, rows = [], []
    for key, block in wide.groupby(keys, observed=True):
        dates = pd.factorize(block.index.get_level_values("origin"), sort=True)[0]
        losses = dict(zip(block.columns, block.to_numpy().T, strict=True))
        for model, own in losses.items():
            index.append((*key[:-1], model, key[-1]))
            rows.append([figure for name in baselines for figure in _compare(own, losses[name], dates, key[-1])])
    columns = [f"{figure}_{name}" for name in baselines for figure in ("ratio", "dm", "p")]
    names = [*keys[:-1], "model", "horizon"]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(index, names=names), columns, dtype=float)


def _compare(own: np.ndarray, other: np.ndarray, dates: np.ndarray, horizon: int) -> tuple[float, float, float]:
    both = np.isfinite(own + other)
    if not other[both].sum() > 0:
        return np.nan, np.nan, np.nan
    totals, counts = np.bincount(dates[both], (own - other)[both]), np.bincount(dates[both])
    return own[both].sum() / other[both].sum(), *diebold_mariano(totals[counts > 0] / counts[counts > 0], horizon)
