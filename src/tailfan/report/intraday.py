"""The intraday paper's study, for people."""

from collections.abc import Mapping

import pandas as pd

from tailfan.engine.run import Run
from tailfan.metrics.scores import as_tested
from tailfan.plots import intraday as charts
from tailfan.report import backtest, common
from tailfan.report.backtest import scope
from tailfan.report.page import Page, Section, charted_symbols
from tailfan.report.text import Columns, display, gap

Tables = Mapping[str, pd.DataFrame]
_NAMES = {"zero": "a forecast of zero"}
_LOAD = 3  # A symbol's sections are about this many times as large as in a backtest.
_FINE, _SHARE = "{:.4%}", "{:.1%}"


def _named(form: str, *names: str) -> Columns:
    return {name: (name.replace("_", " "), form) for name in names}


_ERRORS: Columns = {"model": ("model", "{}")} | {
    f"{period}{name}": (f"{period.replace('_', ' ')}{name.upper()}", form)
    for period in ("", "hourly_")
    for name, form in (("rmse", _FINE), ("mae", _FINE), ("nmape", "{:.2f}%"))
}
_ERRORS["normaliser"] = ("M", "{:.2%}")
_CRITERION = _named("{}", "quantity", "hours") | {
    "relative": ("MAE over mean outcome", _SHARE),
    "within": ("errors under 10%", _SHARE),
    "met": ("met for symbols", "{:.0%}"),
}
_ABLATION = _named("{}", "quantity", "variant") | {
    "mae": ("MAE", _FINE),
    "mae_ratio": ("MAE ratio", "{:.4f}"),
    "crps_ratio": ("CRPS ratio", "{:.4f}"),
}
_TRANSFER = _named("{}", "symbol", "quantity", "fitted_on") | {"mae": ("MAE", _FINE)} | _named("{:.3f}", "ratio")
_BREAKS = _named("{}", "after", "days") | _named("{:.2%}", "gap", "session", "actual", "estimated")
_LIMITS = _named("{}", "period", "limit") | _named(_SHARE, "near_upper", "near_lower")
_RELEVANCES = _named("{}", "input") | _named(_SHARE, "price_first", "price_second", "variance_first", "variance_second")
_MONTHS = _named("{}", "month") | _named("{:.2%}", "implied", "estimated", "realised", "actual", "forecast", "error")

_TABLE4, _TABLE5 = "Table 4: errors in log return", "Table 5: errors in volatility"
_GUIDE = (
    "Errors are of each model's median, averaged over leads and then over symbols. NMAPE is the MAE over M, the limit "
    "band or else the range of the training outcomes. Hourly figures take each hour ahead as one bar."
)


def _averaged(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The mean over symbols."""
    if table.empty:
        return table
    figures = table.drop(columns="symbol").set_index(list(keys)).astype(float)
    return figures.groupby(list(keys), sort=False).mean().reset_index()


def _errors(table: pd.DataFrame) -> pd.DataFrame:
    return display(_averaged(table, "model"), _ERRORS)


def verdict(tables: Tables) -> list[str]:
    """How gp-cprice's MAE compares, a sentence for each quantity."""
    lines = []
    for table, quantity, rivals in (
        ("table5", "volatility", ("mlp-cprice", "gp-direct", "nmp", "persistence")),
        ("table4", "returns", ("zero", "mlp-cprice")),
    ):
        mae = {row["model"]: row["mae"] for row in _averaged(tables[table], "model").to_dict("records")}
        ratios = {rival: mae["gp-cprice"] / mae[rival] for rival in rivals if "gp-cprice" in mae and mae.get(rival)}
        parts = [f"{gap(ratio)} that of {_NAMES.get(name, name)}" for name, ratio in ratios.items()]
        lines += [f"In {quantity}, gp-cprice's MAE was {', '.join(parts)}."] if parts else []
    return lines


def summary(run: Run, tables: Tables) -> list[str | pd.DataFrame]:
    errors = [_TABLE4, _errors(tables["table4"]), _TABLE5, _errors(tables["table5"])]
    return [scope(run), "", *errors, _GUIDE, "", *verdict(tables)]


def _symbol(own: Tables) -> list[Section]:
    """The sections of one symbol, from its rows of each table."""
    sections = []
    if len(months := own["table1"]):
        text = "Yearly volatility. Estimated is gp-cprice's forecast of each day from the close before."
        if "error" in months and months["error"].notna().any():
            text += f" Its RMSE against the implied is {(months['error'] ** 2).mean() ** 0.5:.2%}."
        else:
            text += " Give --implied FILE to compare it with an implied volatility."
        chart = charts.by_month(months, ("estimated", "realised", "implied"), "Volatility by month")
        sections.append(Section("Table 1: implied and estimated volatility", text, [display(months, _MONTHS)], [chart]))
    if len(months := own["table2"]):
        mae, zero = months["error"].abs().mean(), months["actual"].abs().mean()
        text = (
            f"The sum of gp-cprice's forecasts of each day has an MAE of {mae:.2%}, and a forecast of zero {zero:.2%}."
        )
        chart = charts.by_month(months, ("forecast", "actual"), "Log return by month")
        sections.append(Section("Table 2: actual and forecast returns", text, [display(months, _MONTHS)], [chart]))
    if len(shares := own["table3"]):
        text = (
            "Each input's share in the corrections of price and variance at leads of up to 3 hours, in the first and "
            "second half of the training period. An input under 1% is dropped. Where a correction finds no signal, as "
            "is usual for price, its shares are nearly even and mean nothing."
        )
        sections.append(
            Section("Table 3: relevances", text, [display(shares, _RELEVANCES)], [charts.relevances(shares)])
        )
    breaks = (
        "Root mean squares of the opening gap, the session's realised volatility, the day's actual return, and "
        "gp-cprice's estimate of that."
    )
    limits = "The share of closes within 5% of a limit, or beyond it. An artificial limit never cuts off a forecast."
    return [
        *sections,
        Section("Weekends and holidays", breaks, [display(own["breaks"], _BREAKS)]),
        Section("Prices near the limit", limits, [display(own["limits"], _LIMITS)]),
    ]


def page(run: Run, tables: Tables, comparison: pd.DataFrame) -> Page:
    metrics, criterion = tables["metrics"], tables["criterion"]
    if len(criterion):
        criterion = _averaged(criterion[criterion["model"] == "gp-cprice"].drop(columns="model"), "quantity", "hours")
    returns = (
        "CReturns is the last price through a curve fitted in training. nmp has not seen the bars since its issue."
    )
    sections = [
        Section(_TABLE5, _GUIDE, [_errors(tables["table5"])], [charts.errors_by_lead(metrics, "volatility")]),
        Section(_TABLE4, returns, [_errors(tables["table4"])], [charts.errors_by_lead(metrics, "return")]),
        Section(
            "The 10% criterion",
            "The paper asks for an error under 10% of the recorded figure, 1 to 3 hours ahead. These are gp-cprice's.",
            [display(criterion, _CRITERION)],
        ),
        Section(
            "Ablation",
            "gp-cprice with one part changed. A ratio above 1 means that the whole model was better.",
            [display(_averaged(tables["ablation"], "quantity", "variant"), _ABLATION)],
        ),
        Section(
            "One share's model on another",
            "The ratio is to the share's own model. This needs two symbols or more, and covers the first six.",
            [display(tables["transfer"], _TRANSFER)] if len(tables["transfer"]) else [],
        ),
    ]
    if len(run.panel) > 1:
        overview = [display(tables[name], _named("{}", "symbol") | _ERRORS) for name in ("table5", "table4")]
        sections.append(Section("Tables 5 and 4 by symbol", "Volatility, then returns.", overview))
    charted = charted_symbols(_LOAD)
    symbols = backtest.symbol_sections(run, "gp-cprice", charted)
    for bars in run.panel[:charted]:
        own = {name: table[table["symbol"] == bars.symbol] for name, table in tables.items()}
        symbols[bars.symbol] = [*symbols.get(bars.symbol, []), *_symbol(own)]
    known = run.table[run.table["actual"].notna() & run.table["horizon"].isin(backtest.few_horizons(run.table))]
    details, trust = [], []
    if len(known):
        ranking = Section("Model comparison", backtest.GUIDE, [backtest.comparison_table(comparison)])
        trust = backtest.verdict(comparison, "gp-cprice")[:1]
        details = [ranking, *backtest.calibration_sections(as_tested(known))]
    answer = [
        *verdict(tables),
        *trust,
        scope(run),
        *common.left_out(run.failures),
        *common.uncharted(run.panel, charted),
    ]
    title = f"Intraday study of {common.subject(run.panel)}"
    return Page(title, answer, sections, symbols, [*details, *common.appendix(run)])
