"""The equal-weight portfolio's 1-day 99% value at risk, against historical simulation and RiskMetrics.

    python benchmarks/portfolio_var.py PANEL [--start 2015-01-01] [--end DATE] [--model ensemble]

PANEL is a long table with the columns date, symbol and close. All three are scored on the same days and outcomes.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import ndtri

import tailfan
from tailfan.api import reading
from tailfan.metrics import breaches


def past_returns(frame):
    """The portfolio's return into each day, from the closes as tailfan reads them. A missing close is carried on."""
    panel, _ = reading.read([frame], {})
    closes = pd.DataFrame({bars.symbol: pd.Series(bars.close, bars.times) for bars in panel}).sort_index()
    return closes.ffill().pct_change().mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("panel")
    parser.add_argument("--start", default="2015-01-01")
    parser.add_argument("--end", default="2262-01-01")
    parser.add_argument("--model", default="ensemble")
    given = parser.parse_args()
    frame = pd.read_csv(given.panel, parse_dates=["date"])
    frame = frame[frame["date"] <= given.end]
    history = tailfan.risk(frame, horizon=1, start=given.start, model=given.model).history.set_index("origin")
    returns, outcome = past_returns(frame), history["return"]
    quantiles = {
        given.model: -history["var_99_long"],
        "historical simulation": returns.rolling(250).quantile(0.01),
        "RiskMetrics": ndtri(0.01) * np.sqrt((returns**2).ewm(alpha=0.06).mean()),
    }
    rows = {}
    for name, quantile in quantiles.items():
        miss = (outcome - quantile.loc[outcome.index]).to_numpy()
        rows[name] = {
            "days": len(miss),
            "breaches": int((miss < 0).sum()),
            "Kupiec p": breaches.kupiec(miss < 0),
            "Christoffersen p": breaches.christoffersen(miss < 0),
            "pinball (bp)": 1e4 * np.mean(miss * (0.01 - (miss < 0))),
        }
    print(pd.DataFrame.from_dict(rows, orient="index").round(4).to_string())


if __name__ == "__main__":
    main()
