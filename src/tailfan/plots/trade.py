"""Charts of trading accounts. Each takes rows of the equity table."""

import pandas as pd

from tailfan.plots.style import Spec, chart, line
from tailfan.trading.rules import RULES

_MOST = 3000  # Points on a line.


def _lines(accounts: pd.DataFrame, values: pd.Series) -> list[Spec]:
    traces = []
    for name, rows in accounts.groupby("strategy", sort=False):
        shown = rows.iloc[:: -(1 + len(rows) // _MOST)].iloc[::-1]
        traces.append(line(shown["date"], values[shown.index], name, RULES.index(name) if name in RULES else None))
    return traces


def equity(accounts: pd.DataFrame) -> Spec:
    growth = accounts["equity"] / accounts["equity"].iloc[0]
    scale = {"type": "log"} if growth.min() > 0 and growth.max() > 10 * growth.min() else {}
    return chart("Growth of 1, after costs", _lines(accounts, growth), y=scale)


def drawdown(accounts: pd.DataFrame) -> Spec:
    return chart("Fall from the peak", _lines(accounts, -accounts["drawdown"]), y={"tickformat": ".0%"})


def exposure(accounts: pd.DataFrame) -> Spec:
    net = (accounts["long"] - accounts["short"]) / accounts["equity"]
    return chart("Long less short, as a part of equity", _lines(accounts, net), y={"tickformat": ".0%"})
