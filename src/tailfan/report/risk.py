"""Risk, for people."""

from dataclasses import replace

import pandas as pd

from tailfan.engine.run import Run
from tailfan.exposure.assessment import Assessment
from tailfan.exposure.measures import CUT_OFF, label
from tailfan.exposure.portfolio import SCENARIOS
from tailfan.plots import prices
from tailfan.plots import risk as charts
from tailfan.plots.style import values
from tailfan.report import breaches, common, forecast
from tailfan.report.page import CHARTED, Page, Section
from tailfan.report.text import Columns, count, display, stamp

GUIDE = (
    "Value at risk (VaR) at 99% is the loss that is exceeded 1 time in 100. Expected shortfall (ES) at 97.5% is the "
    f"mean of the worst 2.5% of outcomes. Each tail is cut off at its worst {CUT_OFF:.4%} (1 in {1 / CUT_OFF:,.0f}); "
    "without a cut-off, a short's shortfall would be infinite."
)
_PRINTED = 20  # Symbols in the terminal.
_KEY: Columns = {"symbol": ("symbol", "{}"), "horizon": ("bars", "{}")}


def _money(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:,.2f}" if abs(value) >= 1 else f"{value:.4f}"


def _measures(levels: tuple[float, ...], suffix: str = "", heading: str = "") -> Columns:
    form = _money if suffix == "_money" else "{:.3%}" if suffix == "_contribution" else "{:.2%}"
    return {
        f"{name}_{label(level)}{suffix}": (f"{heading} {title} {100 * level:g}%".strip(), form)
        for name, title in (("var", "VaR"), ("es", "ES"))
        for level in levels
        if (name, level) not in (("es", 0.99), ("var", 0.975)) or not suffix
    }


def _portfolio_table(found: Assessment) -> pd.DataFrame:
    money = _measures(found.levels, "_money", found.currency or "money")
    return display(found.portfolio, _KEY | _measures(found.levels) | money)


def _share_table(found: Assessment, rows: pd.DataFrame) -> pd.DataFrame:
    levels, value = found.levels, {"value": ("value" if found.held else "one share", _money)}
    columns = _measures(levels, "_long", "long") | _measures(levels, "_short", "short")
    return display(rows, _KEY | value | columns | _measures(levels, "_money", "money"))


def answer(run: Run, found: Assessment) -> list[str]:
    """What could be lost, where the risk sits, and whether to trust the figures."""
    lines, unit = [], f" {found.currency}".rstrip()
    nearest = found.shares[found.shares["horizon"] == found.shares["horizon"].min()]
    for row in found.portfolio.to_dict("records"):
        lines.append(
            f"Over {_span(run, row['horizon'])} from {stamp(row['origin'])}, there is a 1 in 100 chance of losing more "
            f"than {_money(row['var_99_money'])}{unit} ({row['var_99']:.2%} of the gross value of "
            f"{_money(row['value'])}). The worst 1 in 40 outcomes lose {_money(row['es_975_money'])}{unit} "
            f"({row['es_975']:.2%}) on average."
        )
    if lines:
        top, whole = nearest.loc[nearest["es_975_contribution"].idxmax()], nearest["es_975_contribution"].sum()
        lines.append(
            f"{top['symbol']} adds the most risk: {top['es_975_contribution'] / whole:.0%} of the shortfall, from "
            f"{abs(top['weight']):.0%} of the gross value."
        )
    else:
        if found.held:
            lines.append(f"There is no portfolio figure, because {found.stopped}.")
        top = nearest.loc[nearest["var_99"].idxmax()]
        which = f", the riskiest of {len(nearest):,} symbols," if len(nearest) > 1 else ""
        lines.append(
            f"Over {_span(run, top['horizon'])} from {stamp(top['origin'])}, {top['symbol']}{which} has a 1 in 100 "
            f"chance of falling more than {top['var_99_long']:.2%}, and of rising more than {top['var_99_short']:.2%}."
        )
    if len(found.tests) and not found.held:
        lines.append("No positions were given, so the test is of all symbols in equal parts.")
    if found.tests.empty:
        lines.append("These figures have not been tested on the past: --start DATE does that.")
    cautions = [f"Note: {note}." for note in found.notes]
    return [*lines, *breaches.verdict(found.tests), *cautions, *common.left_out(run.failures)]


def _span(run: Run, horizon: int) -> str:
    bars = run.panel[0]
    daily = bars.interval is None and pd.Series(bars.times[-20:]).diff().median().days == 1
    return count(horizon, "trading day" if daily else "bar")


def summary(run: Run, found: Assessment) -> list[str | pd.DataFrame]:
    rows, parts = found.shares, list[str | pd.DataFrame]()
    if (symbols := rows["symbol"].nunique()) > _PRINTED:
        by = "es_975_contribution" if len(found.portfolio) else "es_975"
        rows = rows[rows["symbol"].isin(rows.groupby("symbol")[by].first().nlargest(_PRINTED).index)]
        parts.append(f"The {_PRINTED} riskiest of {symbols:,} symbols; risk.csv has them all.")
    parts.append(_share_table(found, rows))
    parts += [_portfolio_table(found)] if len(found.portfolio) else []
    if found.sized and len(found.sizes):
        sizes = _sizes(found)
        (table,) = sizes.tables
        parts += [table.head(_PRINTED), sizes.text + " sizes.csv has them all." * (len(table) > _PRINTED)]
    parts += [breaches.table(found.tests)] if len(found.tests) else []
    return [*parts, GUIDE, "", *(line for line in answer(run, found) if not line.startswith("Note: "))]


def _contributions(found: Assessment) -> list[Section]:
    if found.portfolio.empty:
        return []
    rows = found.shares.dropna(subset="weight").sort_values(["horizon", "es_975_contribution"], ascending=[True, False])
    columns = _KEY | {"weight": ("weight", "{:.2%}")} | _measures(found.levels, "_contribution", "part of")
    joint = f"From {SCENARIOS:,} joint scenarios, as fractions of the gross value. {GUIDE}"
    parts = "Contributions add up to the portfolio's figure. A negative one is a hedge."
    return [
        Section("The portfolio", joint, [_portfolio_table(found)]),
        Section("Where the risk comes from", parts, [display(rows, columns)], [charts.largest(found.shares)]),
    ]


def _sizes(found: Assessment) -> Section:
    budget = found.budget
    measure = "yearly volatility" if budget.measure == "volatility" else "97.5% shortfall at the shortest horizon"
    reached = "" if found.used > 0.99 * budget.amount else f" The caps hold it to {found.used:.2%}."
    text = (
        f"Targets give each holding the same volatility, on the side that it is held, for a {measure} of "
        f"{budget.amount:.2%} of capital, with at most {budget.largest(len(found.sizes)):.0%} in one and "
        f"{budget.leverage:.0%} in all.{reached} They say nothing of expected returns. Days to liquidate take "
        f"{found.participation:.0%} of the median daily volume of the last 60 days."
    )
    columns: Columns = {
        "symbol": ("symbol", "{}"),
        "value": ("value", _money),
        "days_to_liquidate": ("days to liquidate", "{:,.2f}"),
        "target_weight": ("target weight", "{:.2%}"),
        "target_value": ("target value", _money),
        "target_shares": ("target shares", "{:,.0f}"),
        "capped": ("at the cap", lambda capped: "yes" if capped else ""),
    }
    return Section("Position sizes and liquidity", text, [display(found.sizes, columns)])


def _replay(found: Assessment) -> Section:
    text = (
        f"History's worst periods for {'these positions' if found.held else 'all symbols in equal parts'}. A holding "
        "without prices in a period moves as the others did."
    )
    columns: Columns = {"bars": ("bars", "{}"), "from": ("from", stamp), "to": ("to", stamp)}
    columns |= {"loss": ("loss", "{:.2%}"), "loss_money": (f"loss in {found.currency or 'money'}", _money)}
    columns |= {"worst_holding": ("worst holding", "{}"), "covered": ("had prices", "{:.0%}")}
    return Section("If the past came back", text, [display(found.replay, columns)])


def _symbols(run: Run) -> dict[str, list[Section]]:
    panel, symbols = {bars.symbol: bars for bars in run.panel[:CHARTED]}, {}
    columns = {name: values(column) for name, column in run.table.items()}
    for symbol, positions in run.table.groupby("symbol").indices.items():
        if bars := panel.get(symbol):
            rows = {name: column[positions] for name, column in columns.items()}
            symbols[symbol] = [Section(forecast.heading(rows, bars.unit), charts=[prices.fan(bars, rows)])]
    return symbols


def page(run: Run, found: Assessment) -> Page:
    sections = _contributions(found)
    if len(found.tests):
        past = found.history.groupby("horizon")
        drawn = [charts.breaches(rows, f"Returns over {_span(run, steps)}") for steps, rows in list(past)[:4]]
        text = f"{breaches.GUIDE} The long side is the portfolio as it is held, and the short side its opposite."
        sections.append(Section("How past figures held", text, [breaches.table(found.tests)], drawn))
    alone = [] if len(found.portfolio) else [charts.largest(found.shares)]
    text = "Each symbol on its own; these figures do not add up to a portfolio's. " + GUIDE * bool(alone)
    sections.append(Section("Risk by symbol", text, [_share_table(found, found.shares)], alone))
    details = [_sizes(found)] if len(found.sizes) else []
    details += [_replay(found)] if len(found.replay) else []
    chosen = {"levels": found.levels, "currency": found.currency or None, "participation": found.participation}
    budget = found.budget
    chosen |= {f"target {budget.measure}": budget.amount, "leverage": budget.leverage}
    details += common.appendix(replace(run, settings={**run.settings, **chosen}))
    lines = [*answer(run, found), *common.uncharted(run.panel)]
    return Page(f"Risk of {common.subject(run.panel)}", lines, sections, _symbols(run), details)
