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
    keys, found = ["symbol", "horizon"] if by_symbol else ["horizon"], {}
    models, names = pd.factorize(table["model"], sort=True)
    baselines = [name for name in BASELINES if name in names]
    symbols, losses = pd.factorize(table["symbol"])[0], table[loss].to_numpy()
    for key, rows in table.groupby(keys, observed=True).indices.items():
        *symbol, horizon = key if by_symbol else (key,)
        horizon = int(horizon)
        dates, stamps = pd.factorize(table["origin"].iloc[rows], sort=True)
        forecasts, pairs = pd.factorize(symbols[rows] * len(stamps) + dates)
        wide = np.full((len(names), len(pairs)), np.nan)
        wide[models[rows], forecasts] = losses[rows]
        for model in np.unique(models[rows]):
            tests = (
                compare(wide[model], wide[names.get_loc(name)], pairs % len(stamps), horizon) for name in baselines
            )
            found[*symbol, names[model], horizon] = [figure for test in tests for figure in test]
    columns = [f"{figure}_{name}" for name in baselines for figure in ("ratio", "dm", "p")]
    index = pd.MultiIndex.from_tuples(list(found), names=[*keys[:-1], "model", "horizon"])
    return pd.DataFrame(list(found.values()), index, columns, dtype=float)


def compare(own: np.ndarray, other: np.ndarray, dates: np.ndarray, horizon: int) -> tuple[float, float, float]:
    """The ratio of mean losses, where both are known, and its test. `dates` numbers each loss's date in time order."""
    both = np.isfinite(own + other)
    if not other[both].sum() > 0:
        return np.nan, np.nan, np.nan
    totals, counts = np.bincount(dates[both], (own - other)[both]), np.bincount(dates[both])
    ratio = own[both].sum(dtype=float) / other[both].sum(dtype=float)
    return ratio, *diebold_mariano(totals[counts > 0] / counts[counts > 0], horizon)
