"""The daily study's own figures: its split, its tests against yesterday's close, its seeds and its diagnostic."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.metrics.comparison import against_baselines
from tailfan.metrics.summary import summarise

ERRORS = ["mae", "rmse", "mse"]
INTERVALS = ["picp", "mpiw"]
MIDPOINT = "leaked-midpoint"


def splits(panel: Sequence[Bars], starts: Mapping[str, np.datetime64], validation: float) -> pd.DataFrame:
    """Each share's three periods, and the share of its test closes that lie outside the training ones."""
    rows = []
    for bars in panel:
        test = int(bars.days.searchsorted(starts[bars.symbol]))
        held = int(test * (1 - validation))
        seen, later = bars.close[:held], bars.close[test:]
        outside = np.mean((later < seen.min()) | (later > seen.max()))
        rows.append((bars.symbol, *bars.times[[0, held, test, -1]], held, test - held, len(later), outside))
    dates, counts = ["first", "validation_from", "test_from", "last"], ["training", "validation", "test"]
    return pd.DataFrame(rows, columns=["symbol", *dates, *counts, "outside"])


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's (1979) correction of p-values for their number. A NaN is no test, and stays one."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def significance(table: pd.DataFrame) -> pd.DataFrame:
    """Each share and model against `naive`, in absolute error and in CRPS: the ratio, and Diebold and Mariano's p.

    Among many comparisons some would pass by luck, so `*_holm` corrects each p for all those of its loss.
    """
    known = table[table["actual"].notna()]
    known = known.assign(mae=(known["actual"] - known["q0.5"]).abs())
    made: dict[str, pd.Series] = {}
    for name, loss in (("mae", "mae"), ("crps", "crps_return")):
        tests = against_baselines(known, by_symbol=True, loss=loss).reindex(columns=["ratio_naive", "p_naive"])
        ratio, p = tests["ratio_naive"], tests["p_naive"]
        made |= {f"{name}_ratio": ratio, f"{name}_p": p, f"{name}_holm": pd.Series(holm(p.to_numpy()), p.index)}
    return pd.DataFrame(made).droplevel("horizon").reset_index()


def by_seed(table: pd.DataFrame, repeats: Mapping[str, tuple[str, int]], seed: int) -> pd.DataFrame:
    """A row per share, model and seed. `repeats` maps each further fit's name to its model and its step from `seed`."""
    columns = ["symbol", "model", "seed", *ERRORS, *INTERVALS]
    fits = {model: (model, 0) for model, _ in repeats.values()} | dict(repeats)
    if (own := table[table["model"].isin(list(fits))]).empty:
        return pd.DataFrame(columns=columns)
    metrics = summarise(own)
    models, steps = zip(*map(fits.__getitem__, metrics["model"]), strict=True)
    return metrics.assign(model=models, seed=seed + np.array(steps))[columns].sort_values(columns[:3])


def spread(seeds: pd.DataFrame) -> pd.DataFrame:
    """The mean, deviation, least and most of each figure over the seeds."""
    groups = seeds.groupby(["symbol", "model"])
    figures = groups[[*ERRORS, *INTERVALS]].agg(["mean", "std", "min", "max"])
    return figures.set_axis(map("_".join, figures.columns), axis=1).assign(seeds=groups.size()).reset_index()


def with_leaks(table: pd.DataFrame, leaks: Mapping[str, str], panel: Sequence[Bars]) -> pd.DataFrame:
    """The errors of the leaked twins in `leaks`, of their honest models, and of the target day's own midpoint.

    `correlation` is that of the forecast move with the actual one, which is near 0 for any honest daily forecast.
    """
    columns = ["symbol", "model", "look_ahead", "mae", "rmse", "mae_ratio", "correlation"]
    names, rows = ["naive", *(name for twin, model in leaks.items() for name in (model, twin))], []
    known, shares = table[table["actual"].notna()], {bars.symbol: bars for bars in panel}
    for symbol, own in known.groupby("symbol", sort=False) if leaks else ():
        bars, medians = shares[symbol], {name: part.to_numpy() for name, part in own.groupby("model")["q0.5"]}
        last, actual = own.drop_duplicates("origin")[["last", "actual"]].to_numpy().T
        if bars.high is not None and bars.low is not None:
            medians[MIDPOINT] = actual * ((bars.high + bars.low) / (2 * bars.close))[-len(actual) :]
        for name in (name for name in (*names, MIDPOINT) if name in medians):
            error, moves = actual - medians[name], np.log([medians[name], actual] / last)
            correlation = np.corrcoef(moves)[0, 1] if np.ptp(moves, axis=1).min() > 1e-9 else np.nan
            mae, naive = np.abs(error).mean(), np.abs(actual - last).mean() or np.nan
            leaky = name in leaks or name == MIDPOINT
            rows.append((symbol, name, leaky, mae, np.sqrt(np.mean(error**2)), mae / naive, correlation))
    return pd.DataFrame(rows, columns=columns)
