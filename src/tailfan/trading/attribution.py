"""Which symbols made each account's profit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Attribution:
    """The `profit` in money of accounts that began with `capital`, as (strategies, dates, symbols)."""

    strategies: Sequence[str]
    dates: pd.Index
    symbols: Sequence[str]
    capital: float
    profit: np.ndarray

    def totals(self) -> pd.DataFrame:
        """A row for each strategy and symbol, with its `profit` and that as a `contribution` to the total return."""
        index = pd.MultiIndex.from_product([self.strategies, self.symbols], names=["strategy", "symbol"])
        profit = self.profit.sum(axis=1, dtype=float).ravel()
        return pd.DataFrame({"profit": profit, "contribution": profit / self.capital}, index).reset_index()

    def running(self, place: int) -> dict[str, np.ndarray]:
        """Each strategy's contribution from the symbol at `place`, up to each date."""
        paths = self.profit[..., place].cumsum(axis=1, dtype=float) / self.capital
        return dict(zip(self.strategies, paths, strict=True))
