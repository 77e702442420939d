"""Trading a backtest's forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tailfan.api import arguments, tradable
from tailfan.api.arguments import PathLike
from tailfan.api.reading import log
from tailfan.api.results import Result, Summary
from tailfan.core.errors import Failure, InputError, some
from tailfan.core.files import expanded
from tailfan.plots import style
from tailfan.plots import trade as charts
from tailfan.report import trade as view
from tailfan.report.page import Page, render
from tailfan.report.text import count, stamp
from tailfan.storage.folder import check_folder, write_folder
from tailfan.trading import performance, rules
from tailfan.trading.attribution import Attribution
from tailfan.trading.market import Market, align
from tailfan.trading.rules import HOLD, RULES, Sizing
from tailfan.trading.simulator import Costs, simulate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FILES = ("equity.csv", "performance.csv", "symbols.csv", "report.html")


@dataclass(frozen=True, eq=False, repr=False)
class TradeResult(Result):
    """The `accounts` bar by bar, and their `performance`: a row for each rule and for buy-and-hold."""

    accounts: pd.DataFrame
    performance: pd.DataFrame
    attribution: Attribution
    scope: Sequence[str]
    notes: Sequence[str]
    settings: Mapping[str, object]

    @property
    def failures(self) -> Sequence[Failure]:
        return ()

    @property
    def symbols(self) -> pd.DataFrame:
        """Each strategy's profit on each symbol."""
        return self.attribution.totals()

    def to_frame(self) -> pd.DataFrame:
        """The equity table: a row per strategy and bar."""
        return self.accounts.copy(deep=False)

    def plot(self) -> "Figure":
        """Each strategy's equity."""
        return style.figure(charts.equity(self.accounts))

    def summary(self) -> Summary:
        verdict = view.verdict(self.performance, self.accounts)
        return [*self.scope, view.results_table(self.performance), view.GUIDE, "", *verdict]

    def page(self) -> Page:
        scope = [*self.scope, *(f"Note: {one}." for one in self.notes)]
        return view.page(scope, self.performance, self.accounts, self.attribution, self.settings)


def trade(
    run: Any,
    *,
    model: str | None = None,
    horizon: int | None = None,
    rule: str | Sequence[str] = RULES,
    target: float | str = Sizing.target,
    kelly: float = Sizing.kelly,
    threshold: float | str = Sizing.threshold,
    leverage: float = Sizing.leverage,
    long_only: bool = False,
    cost_bps: float | None = None,
    commission_bps: float | None = None,
    buy_tax_bps: float | None = None,
    sell_tax_bps: float | None = None,
    spread_bps: float | None = None,
    slippage_bps: float | None = None,
    capital: float | None = None,
    impact: float | None = None,
    borrow: float | str = 0.005,
    interest: float | str = 0.0,
    limit: float | str | None = None,
    out: PathLike | None = None,
) -> TradeResult:
    """Trade one model's forecasts at one horizon (by default the run's first and shortest) at each next open.

    `run` is a backtest's folder or result. The rules are "volatility" (which aims at a yearly `target`), "kelly" (that
    fraction of the Kelly bet) and "threshold". Costs per trade are in basis points and add up; with none given, a
    flat 10 is charged. `capital`, in the prices' unit, turns on market impact. `borrow` and `interest` are yearly
    rates, such as "5%" or 0.05. `limit` replaces the run's daily price limit. `out` is a folder for the files.
    """
    names = _rules(rule)
    sizing = Sizing(
        _number(target, "--target", 0.001, 1, percent=True),
        _number(kelly, "--kelly", 0.001, 2),
        _number(threshold, "--threshold", 0.5, 1, percent=True),
        _number(leverage, "--leverage", 0.001, 100),
        long_only,
    )
    if impact and capital is None:
        raise InputError("--impact depends on the size of the trades: give --capital too, in the prices' unit")
    given = {"cost": cost_bps, "commission": commission_bps, "buy-tax": buy_tax_bps, "sell-tax": sell_tax_bps}
    given |= {"spread": spread_bps, "slippage": slippage_bps}
    if all(value is None for value in given.values()):
        given["cost"] = 10
    rates = [_number(value or 0, f"--{name}-bps", 0, 5000) / 1e4 for name, value in given.items()]
    rates += [
        _number(capital is not None if impact is None else impact, "--impact", 0, 100),
        _number(borrow, "--borrow", 0, 0.99, percent=True),
        _number(interest, "--interest", -0.1, 0.99, percent=True),
    ]
    costs, start = Costs(*rates), 1.0 if capital is None else _number(capital, "--capital", 1, 1e15)
    bound = None if limit is None else arguments.fraction(limit, "--limit")
    folder = None if out is None else expanded(out)
    if folder:
        check_folder(folder, FILES)

    chosen = tradable.read(run, model, horizon, bound)
    market, notes = align(chosen.shares), tradable.cautions(chosen.shares, impact=costs.impact > 0)
    if len(market.times) < 2:
        raise InputError(f"{chosen.source}: no bar follows the first forecast, so there is nothing to trade")
    for note in notes:
        log.warning("%s", note)
    dates = pd.DatetimeIndex(market.times)
    dates = dates.tz_localize(chosen.zone, ambiguous=np.ones(len(dates), bool)) if chosen.zone else dates
    wanted = [*(rules.weights(name, market, sizing, costs.interest) for name in names), rules.buy_and_hold(market)]
    books, strategies = simulate(market, np.stack(wanted), costs, start), [*names, HOLD]
    symbols = [share.symbol for share in chosen.shares]
    attribution = Attribution(strategies, dates, symbols, start, books.pop("profit"))
    accounts, figures = _accounts(market, dates, strategies, books, costs)
    opens = "close" if all(np.isnan(share.open[0]) for share in chosen.shares) else "open"
    scope = (
        f"Trading {some(symbols)} at each next {opens}, from "
        f"{stamp(dates[0])} to {stamp(dates[-1])}, on {chosen.model}'s forecasts {count(chosen.horizon, 'bar')} ahead."
    )
    settings = {"run": chosen.source, "model": chosen.model, "horizon": chosen.horizon, "capital": capital}
    settings |= asdict(sizing) | asdict(costs) | {"limit": bound}
    result = TradeResult(accounts, figures, attribution, [scope, view.terms(costs)], notes, settings)
    if folder:
        contents = accounts, figures, result.symbols, render(result.page())
        write_folder(folder, dict(zip(FILES, contents, strict=True)))
    return result


def _rules(rule: str | Sequence[str]) -> list[str]:
    names = [name.strip().lower() for item in arguments.listed(rule) for name in str(item).split(",")]
    if not names or not set(names) <= set(RULES):
        raise InputError(f"--rule {rule!r} must be one or more of {', '.join(RULES)}")
    return list(dict.fromkeys(names))


def _number(value: Any, option: str, low: float, high: float, percent: bool = False) -> float:
    text = str(value).strip()
    try:
        number = float(text[:-1]) / 100 if percent and text.endswith("%") else float(value)
    except (ValueError, TypeError):
        number = np.nan
    if not low <= number <= high:
        span = f"{100 * low:g}% to {high:.0%}, written as 60% or 0.6" if percent else f"{low:g} to {high:g}"
        raise InputError(f"{option} {value!r} must be from {span}")
    return number


def _accounts(
    market: Market, dates: pd.Index, strategies: Sequence[str], books: Mapping[str, np.ndarray], costs: Costs
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The equity table and the performance table."""
    passive = performance.passive_returns(market, books["equity"][-1], costs.interest)
    frames, figures = [], []
    for place, name in enumerate(strategies):
        book = {column: values[place] for column, values in books.items()}
        shown = {"date": dates, "strategy": name, "equity": book["equity"]}
        shown["drawdown"] = performance.drawdown(book["equity"])
        shown |= {column: book[column] for column in ("long", "short", "bought", "sold")}
        shown["costs"] = sum(book[column] for column in performance.CHARGES)
        frames.append(pd.DataFrame(shown | {column: book[column] for column in ("borrowing", "interest")}))
        figures.append({"strategy": name, **performance.measure(market.times, book, passive, costs.interest)})
    figures[-1] |= {"alpha": np.nan, "alpha_break_even_bps": np.nan, "p_edge": np.nan, "edge": False}
    return pd.concat(frames, ignore_index=True), pd.DataFrame(figures)
