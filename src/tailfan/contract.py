"""The promises that every model must keep, as checks that anyone can run on a recipe of their own.

Each check takes a model and a long frame of prices with the columns date, symbol and close, and perhaps open, high,
low and volume. It raises `ContractError` when the promise is broken.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tailfan.api.backtest import backtest
from tailfan.core.quantiles import COLUMNS
from tailfan.core.recipe import Recipe

KEY = ["symbol", "origin", "horizon"]


class ContractError(AssertionError):
    """A model broke one of its promises."""


class Contract:
    """Backtests of `model` over the last fifth of `prices`, refitted once halfway through."""

    def __init__(self, model: str | Recipe, prices: pd.DataFrame, horizon: Any = (1, 5), **options: Any) -> None:
        self.model, self.prices, self.options = model, prices, {"horizon": horizon, **options}
        days = prices["date"].dt.normalize().drop_duplicates().sort_values()
        self.start, self.refit = (days.iloc[int(len(days) * share)] for share in (0.8, 0.9))
        self.reference = self.forecasts(prices)

    def forecasts(self, prices: pd.DataFrame) -> pd.DataFrame:
        """The model's log-return quantiles and volatility, by symbol, origin and horizon."""
        period = f"{(self.refit - self.start).days}d"
        result = backtest(prices, model=self.model, start=self.start, refit=period, **self.options)
        if result.failures:
            raise ContractError(f"a fit failed: {result.failures[0]}")
        table = result.to_frame()
        table = table[table["model"] == result.run.recipes[0].name].set_index(KEY).sort_index()
        return np.log(table[COLUMNS].div(table["last"], axis=0)).assign(volatility=table["volatility"])

    def _same(self, changed: pd.DataFrame, promise: str, tolerance: float, until: pd.Timestamp | None = None) -> None:
        ours, theirs = (
            table[table.index.get_level_values("origin") <= until] if until else table
            for table in (self.reference, self.forecasts(changed))
        )
        if not ours.index.equals(theirs.index):
            raise ContractError(f"{promise}: forecasts were made at other origins")
        worst = ((ours - theirs).abs().max(axis=1) / ours["volatility"].clip(lower=1e-9)).max()
        if not worst <= tolerance:
            raise ContractError(f"{promise}: a quantile moved by {worst:.2g} standard deviations")

    def quantiles_are_finite_and_ordered(self) -> None:
        if not np.isfinite(self.reference.to_numpy()).all() or (np.diff(self.reference[COLUMNS]) < 0).any():
            raise ContractError("quantiles must be finite and ordered")

    def symbol_order_does_not_matter(self) -> None:
        reordered = self.prices.sort_values(["symbol", "date"], ascending=[False, True])
        self._same(reordered, "the same seed must give the same numbers, in any order of symbols", 0)

    def price_unit_does_not_matter(self) -> None:
        cents = {name: self.prices[name] * 100 for name in ("open", "high", "low", "close") if name in self.prices}
        self._same(self.prices.assign(**cents), "prices times 100 must give the same return forecast", 1e-3)

    def the_future_does_not_matter(self) -> None:
        """Removing or rewriting all after t changes nothing up to t, where t is a refit date and where it is not."""
        stamps = self.prices["date"].drop_duplicates().sort_values()
        later = stamps[stamps >= self.refit]
        for time in (later.iloc[0], later.iloc[len(later) // 2]):
            promise, past = f"look-ahead: bars after {time} changed a forecast", self.prices["date"] <= time
            self._same(self.prices[past], promise, 1e-4, time)
            self._same(_rewritten(self.prices, past), promise, 1e-4, time)

    def checks(self) -> list[Callable[[], None]]:
        return [
            self.quantiles_are_finite_and_ordered,
            self.symbol_order_does_not_matter,
            self.price_unit_does_not_matter,
            self.the_future_does_not_matter,
        ]


def _rewritten(prices: pd.DataFrame, past: pd.Series) -> pd.DataFrame:
    """Other prices and volumes in the future, with its first bar missing."""
    rng = np.random.default_rng(0)
    changed = prices.copy()
    factor = np.where(past, 1, rng.lognormal(0, 0.02, len(prices)))
    for name in prices.columns.intersection(["open", "high", "low", "close"]):
        changed[name] = prices[name] * factor
    if "volume" in prices:
        changed["volume"] = prices["volume"] * factor**40
    return changed[prices["date"] != prices["date"][~past].min()]


def check(model: str | Recipe, prices: pd.DataFrame, **options: Any) -> None:
    """Run every check. `options` go to `backtest`."""
    for one in Contract(model, prices, **options).checks():
        one()
