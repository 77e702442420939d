"""What censoring is worth on shares with a daily price limit, by the censored log score of the next day's return.

python benchmarks/intraday_limits.py china.csv.gz --start 2015-01-01 --limit 0.1
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from tailfan.core.filters import lagged, smooth
from tailfan.core.limits import bounds
from tailfan.data.load import load
from tailfan.engine.limits import censoring
from tailfan.features.volatility import ScaledReturn
from tailfan.models.gp import posterior
from tailfan.models.gp.model import FREE
from tailfan.models.gp.tobit import Limits, Tobit


def scores(bars, start, rows):
    """Each way of treating limit days, fitted once on the `rows` days before `start` and scored on every later day."""
    scale = ScaledReturn().scale(bars, (1,))[:, 0]
    moves = np.clip(bars.returns / lagged(scale), -5, 5)
    inputs = np.column_stack([moves, 3 * smooth(moves, 3), 3 * np.log(scale / smooth(scale, 250))])
    outcomes, sides = lagged(bars.returns[::-1])[::-1], censoring(bars, (1,))[:, 0]
    lower, upper = (bound[:, 0] for bound in bounds(bars, (1,)))
    labels = np.select([sides > 0, sides < 0], [upper, lower], outcomes) / scale
    usable, first = np.flatnonzero(np.isfinite(inputs.sum(axis=1) + labels))[50:], np.searchsorted(bars.days, start)
    train, test = usable[usable < first - 1][-rows:], usable[usable >= first]
    inside = train[sides[train] == 0]
    ways = {"censored": (train, sides[train]), "ignored": (train, None), "dropped": (inside, None)}
    limits, figures = Limits(lower[test] / scale[test], upper[test] / scale[test]), {"at limit": sides[test] != 0}
    for way, (used, flags) in ways.items():
        fitted = posterior.fit(inputs[used], labels[used], flags, search=FREE)
        mean, variance = fitted.predict(inputs[test])
        score = Tobit(mean, np.sqrt(variance + fitted.kernel.noise), limits).log_score(labels[test])
        figures[way] = score - np.log(scale[test]) * (sides[test] == 0)
    return pd.DataFrame(figures).assign(symbol=bars.symbol, day=bars.days[test])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices")
    parser.add_argument("--start", type=np.datetime64, required=True)
    parser.add_argument("--limit", type=float, default=0.1)
    parser.add_argument("--rows", type=int, default=2000)
    given = parser.parse_args()
    panel = [replace(bars, limit=given.limit) for bars in load([given.prices])[0]]
    days = pd.concat(scores(bars, given.start, given.rows) for bars in panel)
    print(days.drop(columns="day").groupby("symbol").mean().round(4))
    print(f"All {len(days):,} days; higher is better:\n{days.drop(columns=['symbol', 'day']).mean().round(4)}")
    for way in ("ignored", "dropped"):
        monthly = (days["censored"] - days[way]).groupby(days["day"].dt.to_period("M")).mean()
        print(f"censored less {way}, by month: {monthly.mean():+.4f} ± {monthly.sem():.4f}")
