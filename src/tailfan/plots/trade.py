"""Charts of trading accounts. `accounts` are rows of the equity table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tailfan.plots.style import Spec, chart, line, thinned, values
from tailfan.trading.rules import RULES

_MOST = 3000  # Points on a line.


def _line(name: str, dates: pd.Index | pd.Series, figures: np.ndarray | pd.Series, most: int = _MOST) -> Spec:
    kept = thinned(len(dates), most)
    return line(values(dates)[kept], values(figures)[kept], name, RULES.index(name) if name in RULES else None)


def _lines(accounts: pd.DataFrame, figures: pd.Series) -> list[Spec]:
    return [_line(name, rows["date"], figures[rows.index]) for name, rows in accounts.groupby("strategy", sort=False)]


def equity(accounts: pd.DataFrame) -> Spec:
    growth = accounts["equity"] / accounts["equity"].iloc[0]
    scale = {"type": "log", "tickformat": ",~g"} if growth.min() > 0 and growth.max() > 10 * growth.min() else {}
    return chart("Growth of 1, after costs", _lines(accounts, growth), y=scale)


def drawdown(accounts: pd.DataFrame) -> Spec:
    return chart("Fall from the peak", _lines(accounts, -accounts["drawdown"]), y={"tickformat": ".0%"})


def exposure(accounts: pd.DataFrame) -> Spec:
    net = (accounts["long"] - accounts["short"]) / accounts["equity"]
    return chart("Long less short, as a part of equity", _lines(accounts, net), y={"tickformat": ".0%"})


def contribution(symbol: str, dates: pd.Index, paths: Mapping[str, np.ndarray], most: int) -> Spec:
    lines = [_line(name, dates, path, most) for name, path in paths.items()]
    return chart(f"{symbol}: profit so far, as a part of the starting capital", lines, y={"tickformat": ".2~%"})
