"""The metrics table: scores of a backtest's forecasts, averaged by symbol, model and horizon."""

import numpy as np
import pandas as pd

from tailfan.core.quantiles import COLUMNS, REPORTED
from tailfan.metrics import breaches, scores
from tailfan.metrics.comparison import against_baselines
from tailfan.metrics.confidence_set import confidence_set

KEY = ["symbol", "model", "horizon"]


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """A row per symbol, model and horizon, over the forecasts whose outcome is known."""
    known = scores.as_tested(table[table["actual"].notna()])
    actual, lower, upper = (known[name].to_numpy() for name in ("actual", "q0.025", "q0.975"))
    error = actual - known["q0.5"].to_numpy()
    each = known[KEY].assign(
        mae=np.abs(error),
        mse=error**2,
        picp=(lower <= actual) & (actual <= upper),
        mpiw=upper - lower,
        crps=known["crps"],
        crps_return=known["crps_return"],
        pinball=scores.pinball(known[COLUMNS].to_numpy(), actual, REPORTED).mean(axis=1),
        interval_score=scores.interval_score(lower, upper, actual, 0.95),
        pit_mean=known["pit"],
    )
    groups = each.groupby(KEY, observed=True)
    metrics = groups.mean()
    metrics.insert(0, "n", groups.size())
    metrics.insert(2, "rmse", np.sqrt(metrics["mse"]))
    metrics["pit_ks"] = groups["pit_mean"].agg(lambda pit: distance_from_uniform(pit.to_numpy()))
    metrics = metrics.join(against_baselines(known, by_symbol=True))
    if "es_975_long" in known:
        metrics = metrics.join(_tail_tests(known, groups.indices))
    return metrics.reset_index()


def _tail_tests(known: pd.DataFrame, groups: dict[tuple, np.ndarray]) -> pd.DataFrame:
    """The tests of each group's value at risk and shortfall, on every origin that starts after the one before ends."""
    last, origins = known["last"].to_numpy(), known["origin"].to_numpy("datetime64[ns]")
    moves = {name: known[name].to_numpy() / last - 1 for name in ("actual", "q0.01", "q0.025", "q0.975", "q0.99")}
    columns = {
        "return": moves["actual"],
        "var_99_long": -moves["q0.01"],
        "var_975_long": -moves["q0.025"],
        "var_975_short": moves["q0.975"],
        "var_99_short": moves["q0.99"],
    } | {name: known[name].to_numpy() for name in known if name.startswith("es_")}
    results = []
    for (*_, horizon), rows in groups.items():
        apart, daily = rows[::horizon], horizon == 1 and breaches.is_daily(origins[rows])
        results.append(breaches.examine({name: values[apart] for name, values in columns.items()}, daily))
    return pd.DataFrame(results, pd.MultiIndex.from_tuples(list(groups), names=KEY))


def distance_from_uniform(values: np.ndarray) -> float:
    """The Kolmogorov-Smirnov distance."""
    excess = np.arange(1, len(values) + 1) / len(values) - np.sort(values)
    return float(max(excess.max(), 1 / len(values) - excess.min()))


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """A row per model and horizon for the whole panel, in figures that do not depend on the price unit."""
    table = scores.as_tested(table)
    needed = [*KEY, "origin", "last", "actual", "q0.01", "q0.025", "q0.5", "q0.975", "crps_return"]
    horizons = table.loc[table["actual"].notna(), "horizon"].unique()
    parts = [_overall(table.loc[table["actual"].notna() & (table["horizon"] == one), needed]) for one in horizons]
    return pd.concat(parts).sort_index().reset_index().astype({"model": "str", "horizon": int})


def _overall(known: pd.DataFrame) -> pd.DataFrame:
    actual, last = known["actual"], known["last"]
    each = known[["model", "horizon", "crps_return"]].assign(
        mae_share=(actual - known["q0.5"]).abs() / last,
        picp=actual.between(known["q0.025"], known["q0.975"]),
        width_share=(known["q0.975"] - known["q0.025"]) / last,
        below_99=actual < known["q0.01"],
    )
    groups = each.groupby(["model", "horizon"], observed=True)
    figures = groups.mean()
    figures.insert(0, "n", groups.size())
    return figures.join(against_baselines(known, by_symbol=False)).join(confidence_set(known))
