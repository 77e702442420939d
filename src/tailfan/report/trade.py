"""Trading results, for people."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tailfan.plots import trade as charts
from tailfan.report import common
from tailfan.report.page import CHARTED, Page, Section, points
from tailfan.report.text import Columns, count, display, p_value, stamp
from tailfan.trading.attribution import Attribution
from tailfan.trading.performance import CHARGES, FEWEST_DAYS, LEVEL
from tailfan.trading.rules import HOLD, RULES
from tailfan.trading.simulator import Costs

GUIDE = (
    "Figures are yearly and after costs. Turnover is purchases plus sales over equity. Break-even is the cost per "
    "trade, in basis points, at which a strategy only matches cash (0 if it never does)."
)
EDGE = (
    "Alpha is the yearly return that holding the same shares does not explain. An edge is a gain over cash with an "
    f"alpha whose p-value is under {LEVEL}, after allowing for there being {len(RULES)} rules. It does not allow for "
    "other models, horizons or settings that you have tried."
)
BY_SYMBOL = (
    "Each symbol's profit over the whole period, as a part of the starting capital, after the costs of trading and "
    "borrowing it. With the interest on cash, these add up to the total return."
)
_NAME: Columns = {"strategy": ("strategy", "{}")}


def _bps(value: float) -> str:
    return f"{max(0.0, value):,.1f}"


def results_table(performance: pd.DataFrame) -> pd.DataFrame:
    ends = zip(performance["sharpe_low"], performance["sharpe_high"], strict=True)
    interval = [None if pd.isna(low) else f"{low:.2f} to {high:.2f}" for low, high in ends]
    columns: Columns = {
        "annual_return": ("return", "{:,.1%}"),
        "volatility": ("volatility", "{:.1%}"),
        "sharpe": ("Sharpe", "{:.2f}"),
        "interval": ("95% interval", "{}"),
        "sortino": ("Sortino", "{:.2f}"),
        "max_drawdown": ("worst drawdown", "{:.1%}"),
        "turnover": ("turnover", "{:,.1f}"),
        "break_even_bps": ("break-even", _bps),
    }
    return display(performance.assign(interval=interval), _NAME | columns)


def _edge_table(performance: pd.DataFrame) -> pd.DataFrame:
    columns: Columns = {
        "alpha": ("alpha", "{:+.1%}"),
        "p_edge": ("p-value", p_value),
        "alpha_break_even_bps": ("cost that leaves no alpha (bp)", _bps),
        "edge": ("edge", lambda edge: "yes" if edge else "no"),
    }
    return display(performance[performance["strategy"] != HOLD], _NAME | columns)


def _costs_table(performance: pd.DataFrame) -> pd.DataFrame:
    paid: Columns = {name: (name, "{:.2%}") for name in (*CHARGES, "borrowing", "interest") if performance[name].any()}
    others: Columns = {"exposure": ("mean exposure", "{:.0%}"), "blocked": ("orders stopped by a limit", "{:,}")}
    return display(performance, _NAME | paid | others)


def terms(costs: Costs) -> str:
    """The costs in a sentence."""
    each = {
        "flat": costs.flat,
        "commission": costs.commission,
        "tax on purchases": costs.buy_tax,
        "tax on sales": costs.sell_tax,
        "half spread": costs.spread / 2,
        "slippage": costs.slippage,
    }
    listed = ", ".join(f"{1e4 * rate:g} bp {name}" for name, rate in each.items() if rate) or "nothing"
    impact = "plus market impact" if costs.impact else "with no market impact (see --capital and --impact)"
    rates = f"Borrowing costs {100 * costs.borrow:g}% a year, and cash earns {100 * costs.interest:g}%."
    return f"Each trade pays {listed}, {impact}. {rates}"


def _finding(row: Mapping[str, Any], accounts: pd.DataFrame) -> str:
    if row["ruined"]:
        gone = accounts["date"][(accounts["strategy"] == row["strategy"]) & (accounts["equity"] == 0)]
        return f"ruined: it had lost everything by {stamp(gone.iloc[0])}"
    if not row["turnover"]:
        return "never traded, because no forecast called for a position"
    if row["days"] < FEWEST_DAYS:
        return f"{count(row['days'], 'day')} of trading cannot be told from luck"
    if pd.isna(row["p_edge"]):
        return "did the same as holding the shares"
    gain = f"{abs(row['alpha']):.1%} a year {'more' if row['alpha'] > 0 else 'less'} than holding the shares explains"
    if row["edge"]:
        return f"earned {gain}, which is unlikely to be luck (p {p_value(row['p_edge'])})"
    if row["p_edge"] < LEVEL:
        return f"earned {gain}, but no more than cash"
    return f"earned {gain}" + (f", which could be luck (p {p_value(row['p_edge'])})" if row["alpha"] > 0 else "")


def verdict(performance: pd.DataFrame, accounts: pd.DataFrame) -> list[str]:
    """Whether there is an edge, and then a sentence on each rule."""
    rules = performance[performance["strategy"] != HOLD]
    winners = " and ".join(rules["strategy"][rules["edge"]])
    answer = (
        f"There is evidence of an edge after costs, for {winners}. Check it on other shares and dates before you trade."
        if winners
        else "There is no edge: after costs, no rule beat holding the shares by more than luck could."
    )
    return [answer, *(f"{row['strategy']}: {_finding(row, accounts)}." for row in rules.to_dict("records"))]


def _by_symbol(attribution: Attribution) -> tuple[Section, dict[str, list[Section]]]:
    """The overview, and each symbol's own section."""
    totals = attribution.totals().pivot(index="symbol", columns="strategy", values="contribution").reset_index()
    columns: Columns = {"symbol": ("symbol", "{}")} | {name: (name, "{:+,.2%}") for name in attribution.strategies}
    most, own = points(len(attribution.symbols)), {}
    for place, symbol in enumerate(attribution.symbols[:CHARTED]):
        chart = charts.contribution(symbol, attribution.dates, attribution.running(place), most)
        own[symbol] = [Section(f"Trading {symbol}", charts=[chart])]
    return Section("Profit by symbol", BY_SYMBOL, [display(totals, columns)]), own


def page(
    scope: Sequence[str],
    performance: pd.DataFrame,
    accounts: pd.DataFrame,
    attribution: Attribution,
    settings: Mapping[str, object],
) -> Page:
    sections = [
        Section("Results", GUIDE, [results_table(performance)], [charts.equity(accounts)]),
        Section("Drawdown and exposure", charts=[charts.drawdown(accounts), charts.exposure(accounts)]),
        Section("Is there an edge?", EDGE, [_edge_table(performance)]),
        Section("Costs", "Paid each year, as a part of equity. Interest is earned.", [_costs_table(performance)]),
    ]
    symbols: dict[str, list[Section]] = {}
    if len(attribution.symbols) > 1:
        overview, symbols = _by_symbol(attribution)
        sections.append(overview)
    answer = [*verdict(performance, accounts), *scope, *common.uncharted(attribution.symbols)]
    return Page("Trading on the forecasts", answer, sections, symbols, [common.settings_section(settings)])
