"""Everything that a risk run found."""

from dataclasses import dataclass, field

import pandas as pd

from tailfan.exposure.sizing import Budget

PORTFOLIO = "PORTFOLIO"


@dataclass(frozen=True, eq=False)
class Assessment:
    """`table` is risk.csv. A table that the run could not make, or was not asked for, is empty.

    `held` says that positions were given; otherwise the portfolio has equal weights. `stopped` is why there is no
    portfolio figure. `sized` says that sizes were asked for, and `used` is their risk, in the budget's measure.
    `history` has the portfolio's past figures and outcomes, and `tests` their tests.
    """

    table: pd.DataFrame
    levels: tuple[float, ...]
    held: bool
    budget: Budget
    participation: float
    currency: str = ""
    stopped: str = ""
    sized: bool = False
    used: float = 0.0
    sizes: pd.DataFrame = field(default_factory=pd.DataFrame)
    replay: pd.DataFrame = field(default_factory=pd.DataFrame)
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()

    @property
    def portfolio(self) -> pd.DataFrame:
        return self.table[self.table["symbol"] == PORTFOLIO]

    @property
    def shares(self) -> pd.DataFrame:
        return self.table[self.table["symbol"] != PORTFOLIO]
