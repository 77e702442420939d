"""The tables of a risk run."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from tailfan.api.book import STALE, Book
from tailfan.core import quantiles
from tailfan.core.forecast import Forecast
from tailfan.exposure import measures, replay, sizing
from tailfan.exposure.assessment import PORTFOLIO
from tailfan.exposure.sizing import Budget
from tailfan.metrics import breaches

Scenarios = Mapping[int, np.ndarray]


def _figures(sides: Mapping[str, Mapping], value: np.ndarray, short: np.ndarray | bool) -> dict[str, np.ndarray]:
    """The loss on the side that is held, in money, and on either side."""
    held = {name: np.where(short, sides["short"][name], loss) for name, loss in sides["long"].items()}
    money = {f"{name}_money": loss * np.abs(value) for name, loss in held.items()}
    return held | money | {f"{name}_{side}": loss for side, own in sides.items() for name, loss in own.items()}


def shares(
    forecasts: Sequence[Forecast],
    levels: Sequence[float],
    values: Mapping[str, float],
    shorts: Collection[str],
    foreign: Mapping[str, np.ndarray],
) -> pd.DataFrame:
    """A row per symbol and horizon. `foreign` holds tables that take in an exchange rate's risk."""
    symbols, horizons = [one.bars.symbol for one in forecasts], forecasts[0].horizons
    tables = np.array([foreign.get(one.bars.symbol, one.quantiles[-1]) for one in forecasts], float)
    value = np.array([values.get(symbol, np.nan) for symbol in symbols])[:, None]
    short = np.array([[symbol in shorts] for symbol in symbols])
    sides = {name: measures.figures(tables, levels, side) for name, side in measures.SIDES.items()}
    origins = np.array([one.origins[-1] for one in forecasts])[:, None]
    made = {
        "symbol": np.array(symbols)[:, None],
        "horizon": np.array(horizons),
        "origin": origins,
        "stale": origins.max() - origins > STALE,
        "last": np.array([[one.bars.traded[-1]] for one in forecasts]),
        "side": np.where(short, "short", "long"),
        "value": value,
        "volatility": quantiles.deviation(tables),
        **_figures(sides, value, short),
    }
    return pd.DataFrame({name: np.broadcast_to(cells, tables.shape[:2]).ravel() for name, cells in made.items()})


def foreign_tables(book: Book, scenarios: Scenarios) -> dict[str, np.ndarray]:
    """Tables of the log return in the home currency, for the holdings that trade in another."""
    return {
        book.panel[row].symbol: np.log1p(quantiles.from_sample(np.array([own[row] for own in scenarios.values()])))
        for row in np.flatnonzero(book.market.rates >= 0)
    }


def with_portfolio(table: pd.DataFrame, book: Book, scenarios: Scenarios, levels: Sequence[float]) -> pd.DataFrame:
    """`table` with each holding's contributions, and then the portfolio's rows."""
    symbols, rows, parts = [bars.symbol for bars in book.panel], [], []
    own = table[table["symbol"].isin(symbols)]
    for horizon, returns in scenarios.items():
        made = {
            name: measures.contributions(returns, side * book.weights, levels) for name, side in measures.SIDES.items()
        }
        totals = {side: {name: part.sum() for name, part in each.items()} for side, each in made.items()}
        figures = {name: float(loss) for name, loss in _figures(totals, np.array(book.gross), False).items()}
        volatility = float((book.weights.astype(returns.dtype) @ returns).std())
        about = {"origin": own["origin"].max(), "stale": own["stale"].any(), "side": "as held", "value": book.gross}
        rows.append({"symbol": PORTFOLIO, "horizon": horizon, **about, "volatility": volatility, **figures})
        contributed = {f"{name}_contribution": part for name, part in made["long"].items()}
        parts.append(pd.DataFrame({"symbol": symbols, "horizon": horizon, "weight": book.weights, **contributed}))
    table = table.merge(pd.concat(parts), how="left", on=["symbol", "horizon"])
    return pd.concat([table, pd.DataFrame(rows)], ignore_index=True)


def sizes(
    book: Book, scenarios: Scenarios, budget: Budget, capital: float | None, participation: float, held: bool
) -> tuple[pd.DataFrame, float]:
    """A row per holding with its size for the budget and its days to liquidate, and the risk of those sizes."""
    horizon = min(scenarios)
    years = sizing.years_ahead(max(book.panel, key=lambda bars: bars.times[-1]), horizon)
    weights, used = sizing.sizes(scenarios[horizon], np.sign(book.values), budget, years)
    daily = participation * book.prices * [sizing.daily_volume(bars) for bars in book.panel]
    now, target = (book.values if held else np.nan), weights * (capital or (book.gross if held else np.nan))
    made = {
        "symbol": [bars.symbol for bars in book.panel],
        "value": now,
        "shares": now / book.prices,
        "days_to_liquidate": np.abs(now) / daily,
        "target_weight": weights,
        "target_value": target,
        "target_shares": np.trunc(target / book.prices),
        "target_days_to_liquidate": np.abs(target) / daily,
        "capped": np.abs(weights) >= budget.largest(len(weights)) * (1 - 1e-4),
    }
    return pd.DataFrame(made), used


def worst_periods(book: Book, lengths: Sequence[int], held: bool) -> pd.DataFrame:
    """A row per replayed period."""
    rows = [row for length in lengths for row in replay.worst_periods(book.market, book.weights, length)]
    table = pd.DataFrame(rows, columns=["bars", "from", "to", "loss", "covered", "worst_holding"])
    table.insert(4, "loss_money", table["loss"] * (book.gross if held else np.nan))
    return table.assign(worst_holding=[book.panel[row].symbol for row in table["worst_holding"]])


def tests(history: pd.DataFrame) -> pd.DataFrame:
    """A row per horizon with the tests of the portfolio's past figures."""
    rows = []
    for horizon, own in history.groupby("horizon"):
        columns = {name: own[name].to_numpy() for name in own}
        rows.append(
            {"horizon": horizon, **breaches.examine(columns, horizon == 1 and breaches.is_daily(columns["origin"]))}
        )
    return pd.DataFrame(rows)
