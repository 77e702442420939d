"""Which of several models cannot be told from the best: Hansen, Lunde and Nason's model confidence set."""

import numpy as np
import pandas as pd

DRAWS = 2000


def mean_errors(losses: np.ndarray, horizon: int) -> np.ndarray:
    """Bootstrap draws of the error in each column's mean, as (draws, columns), for rows in time order.

    Rows are drawn in circular blocks of three horizons, and at least the cube root of their count, so that forecasts
    which overlap stay together. Blocks still lose some variance at their ends, and a few say little about it, so the
    draws are widened for the first and follow Student's t for the second. They are the same on every call.
    """
    count, rng = len(losses), np.random.default_rng(0)
    length = min(max(3 * horizon, int(np.ceil(count ** (1 / 3)))), count // 2)
    centred, blocks = losses - losses.mean(axis=0), count // length
    running = np.concatenate([centred, centred[:length]]).cumsum(axis=0)
    starts = rng.integers(count, size=(DRAWS, blocks), dtype=np.int32)
    sums = np.column_stack([column[starts].sum(axis=1) for column in (running[length:] - running[:count]).T])
    freedom = 1.5 * (count / length - 1)
    kept = (1 - length / count) * (1 - (horizon - 1 / horizon) / (3 * length))
    widening = np.sqrt(freedom / rng.chisquare(freedom, (DRAWS, 1)) / kept)
    return sums * widening / np.sqrt(blocks * length * count)


def p_values(losses: np.ndarray, horizon: int) -> np.ndarray:
    """Each column's p-value by the range statistic: it is in the set at every significance level below that.

    They are NaN for a single model, or with fewer than five independent periods.
    """
    count, models = losses.shape
    if count < 5 * horizon or models < 2:
        return np.full(models, np.nan)
    means, errors = losses.mean(axis=0), mean_errors(losses, horizon)
    errors = errors[:, :, None] - errors[:, None]
    deviations = np.sqrt((errors**2).mean(axis=0)) + 1e-12 * np.abs(means).max() + 1e-300
    excess, errors = (means[:, None] - means) / deviations, errors / deviations
    result, left, highest = np.ones(models), list(range(models)), 0.0
    while len(left) > 1:
        worst = excess[left][:, left].max(axis=1)
        highest = max(highest, (errors[:, left][:, :, left].max(axis=(1, 2)) >= worst.max()).mean())
        result[left.pop(worst.argmax())] = highest
    return result


def confidence_set(table: pd.DataFrame, loss: str = "crps_return") -> pd.Series:
    """`mcs_p` by model and horizon for a backtest's table, on the forecasts that every model made.

    Symbols that share a date share its news, so the losses are first averaged by date.
    """
    known, found = table.loc[table[loss].notna(), ["horizon", "model", "symbol", "origin", loss]], dict[tuple, float]()
    for horizon, rows in known.groupby("horizon"):
        (models, names), (symbols, _) = pd.factorize(rows["model"], sort=True), pd.factorize(rows["symbol"])
        dates, stamps = pd.factorize(rows["origin"], sort=True)
        forecasts = pd.factorize(symbols * len(stamps) + dates)[0]
        shared = np.bincount(forecasts)[forecasts] == len(names)
        cells, size = (dates * len(names) + models)[shared], len(stamps) * len(names)
        totals, counts = (
            np.bincount(cells, weights, size).reshape(len(stamps), -1)
            for weights in (rows[loss].to_numpy()[shared], None)
        )
        used = counts[:, 0] > 0
        values = p_values(totals[used] / counts[used], int(horizon))
        found |= {(name, horizon): value for name, value in zip(names, values, strict=True)}
    index = pd.MultiIndex.from_tuples(list(found), names=["model", "horizon"])
    return pd.Series(list(found.values()), index, float, "mcs_p").sort_index()
