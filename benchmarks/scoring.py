"""Scoring forecast tables against a reference's, for the accuracy benchmarks."""

import numpy as np
import pandas as pd

from tailfan.core.quantiles import COLUMNS, REPORTED
from tailfan.metrics.scores import pinball

KEY = ["horizon", "symbol", "origin"]
# Each of the 15 levels stands for the probability that is nearer to it than to any other.
_SHARES = np.diff([0, *(REPORTED[1:] + REPORTED[:-1]) / 2, 1])


def _losses(table, outcome):
    returns = np.log(np.maximum(table[COLUMNS].div(table["last"], axis=0).to_numpy(), 1e-6))
    loss = pinball(returns, outcome, REPORTED)
    columns = {"crps": loss @ _SHARES, "tail": loss[:, :2].sum(axis=1), "upper": loss[:, -2:].sum(axis=1)}
    columns |= {"c95": (returns[:, 1] <= outcome) & (outcome <= returns[:, -2]), "v99": outcome < returns[:, 0]}
    return pd.DataFrame(columns, table.index).groupby(["horizon", "symbol"]).mean()


def against(table, reference):
    """By horizon, means over symbols on the forecasts that both made. Outcomes come from `reference`.

    `crps`, `tail` (the 1% and 2.5% levels) and `upper` (97.5% and 99%) are pinball losses of the log return as ratios
    to the reference's. `wins` is the share of symbols with a lower `crps`, `c95` the coverage of the 95% range, and
    `v99` the share of outcomes below the 1% quantile.
    """
    ours, theirs = table.set_index(KEY).align(reference.dropna(subset="actual").set_index(KEY), "inner", axis=0)
    outcome = np.log(theirs["actual"] / theirs["last"]).to_numpy()
    figures, base = _losses(ours, outcome), _losses(theirs, outcome)
    figures[["crps", "tail", "upper"]] /= base[["crps", "tail", "upper"]]
    return figures.assign(wins=figures["crps"] < 1, reference_v99=base["v99"]).groupby("horizon").mean()


def cell(values, digits=3):
    return " / ".join(f"{value:.{digits}f}" for value in values)
