"""What the peers' scripts share. Each runs as `python SCRIPT PANEL START OUT` and imports nothing of tailfan."""

import sys

import numpy as np
import pandas as pd

LEVELS = [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99]


def read():
    """The panel with `y`, the log return in percent, and `tested`, which marks the origins to forecast from."""
    panel = pd.read_csv(sys.argv[1], parse_dates=["date"]).sort_values(["symbol", "date"])
    panel["y"] = 100 * np.log(panel["close"]).groupby(panel["symbol"]).diff()
    return panel.dropna(subset="y").assign(tested=lambda rows: rows["date"] >= sys.argv[2]).reset_index(drop=True)


def write(origins, quantiles):
    """Save next-day quantiles of `y` at the rows `origins`, as a table of prices."""
    prices = origins[["close"]].to_numpy() * np.exp(np.sort(quantiles, axis=1) / 100)
    table = pd.DataFrame(prices, origins.index, [f"q{level:g}" for level in LEVELS])
    table.assign(symbol=origins["symbol"], origin=origins["date"], horizon=1, last=origins["close"]).to_parquet(
        sys.argv[3]
    )
