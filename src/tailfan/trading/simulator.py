"""An account of cash and shares, stepped through a market."""

from dataclasses import dataclass

import numpy as np

from tailfan.trading.market import YEAR, Market

FLOWS = ("bought", "sold", "impact", "borrowing", "interest")


@dataclass(frozen=True)
class Costs:
    """Fractions of the value traded, and the yearly rates `borrow` and `interest`.

    Each trade crosses half the `spread`. A trade of value Q moves the price against itself by `impact` * volatility *
    sqrt(Q / value usually traded in a bar). `borrow` is charged on short positions, and on borrowed cash on top of
    `interest`.
    """

    flat: float = 0.0
    commission: float = 0.0
    buy_tax: float = 0.0
    sell_tax: float = 0.0
    spread: float = 0.0
    slippage: float = 0.0
    impact: float = 0.0
    borrow: float = 0.0
    interest: float = 0.0

    def itemised(self, bought: np.ndarray, sold: np.ndarray) -> dict[str, np.ndarray]:
        """The costs that are in proportion to the value traded."""
        rates = {"flat": self.flat, "commission": self.commission, "spread": self.spread / 2, "slippage": self.slippage}
        tax = self.buy_tax * bought + self.sell_tax * sold
        return {name: rate * (bought + sold) for name, rate in rates.items()} | {"tax": tax}


def growth(times: np.ndarray, interest: float) -> np.ndarray:
    """What a unit of cash earns from each time to the next, weekends included."""
    return (1 + interest) ** (np.diff(times) / YEAR) - 1


def simulate(market: Market, wanted: np.ndarray, costs: Costs, capital: float) -> dict[str, np.ndarray]:
    """Run an account for each of the (accounts, steps, symbols) weights, and give (accounts, steps) figures in money.

    A weight becomes a number of shares at its step's close, and is filled at the next step's `fill`. An order that
    cannot be filled is sized again at each close until it is, or until a weight that is not NaN replaces it. A dormant
    position counts as cash at its last price, and takes the whole move if the symbol trades again. An account whose
    equity is gone at a fill or a close is ruined, and stays at 0. `profit` has a last axis of symbols: what each
    gained in the step, less the costs of trading and of borrowing it.
    """
    accounts, steps, symbols = wanted.shape
    book = {name: np.zeros((steps, accounts)) for name in ("equity", "long", "short", *FLOWS, "blocked")}
    shares, pending = np.zeros((accounts, symbols)), np.full((accounts, symbols), np.nan)
    earned, fee = growth(market.times, costs.interest), costs.borrow * (np.diff(market.times) / YEAR)
    buying, selling = (sum(costs.itemised(side, 1 - side).values()) for side in (np.ones(1), np.zeros(1)))
    profit = np.zeros(wanted.shape, np.float32)
    cash = book["equity"][0] = np.full(accounts, float(capital))
    for step in range(1, steps):
        equity, long, short = (book[name][step - 1] for name in ("equity", "long", "short"))
        close, fill, can_buy, can_sell = market.close, market.fill[step], market.can_buy[step], market.can_sell[step]
        idle = equity - long + short
        lent = np.maximum(-shares, 0) * (close[step - 1] * market.listed[step - 1] * fee[step - 1])
        interest, borrowing = idle * earned[step - 1], lent.sum(axis=1) + np.maximum(-idle, 0) * fee[step - 1]
        cash = cash + interest - borrowing
        solvent = cash + shares @ np.where(can_buy | can_sell, fill, close[step - 1]) > 0

        pending = np.where(np.isnan(wanted[:, step - 1]), pending, wanted[:, step - 1])
        order = pending * equity[:, None] / close[step - 1] - shares
        filled = np.where(order > 0, can_buy, can_sell & (order <= 0))
        traded = np.where(filled, order, 0) * solvent[:, None]
        pending[filled] = np.nan
        value = np.abs(traded) * fill
        net, total = traded @ fill, value.sum(axis=1)
        bought, sold = (total + net) / 2, (total - net) / 2
        impact = costs.impact * value * np.sqrt(value) * market.thinness[step]
        paid = impact + value * np.where(traded > 0, buying, selling)
        cash = cash - net - paid.sum(axis=1)
        profit[:, step] = shares * (close[step] - close[step - 1]) + traded * (close[step] - fill) - paid - lent
        shares += traded

        equity = cash + shares @ close[step]
        alive = solvent & (equity > 0)
        if not alive.all():
            shares, cash, equity = shares * alive[:, None], cash * alive, np.where(alive, equity, 0)
        held = close[step] * market.listed[step]
        blocked = ((np.abs(order) > 0) & ~filled & (can_buy != can_sell)).sum(axis=1)
        figures = equity, np.maximum(shares, 0) @ held, np.maximum(-shares, 0) @ held
        flows = bought, sold, impact.sum(axis=1), borrowing, interest, blocked
        for column, figure in zip(book.values(), (*figures, *flows), strict=True):
            column[step] = figure
    made = {name: column.T for name, column in book.items()}
    return made | costs.itemised(made["bought"], made["sold"]) | {"profit": profit}
