"""A live forecast, for people."""

import pandas as pd

from tailfan.engine.run import Run
from tailfan.metrics.scores import as_tested
from tailfan.metrics.summary import overall
from tailfan.plots import prices
from tailfan.plots.style import Rows, values
from tailfan.report import backtest, common
from tailfan.report.page import Page, Section, charted_symbols, points
from tailfan.report.text import Columns, count, display, price, stamp

GUIDE = (
    "The close should end inside its 95% range 19 times in 20. Volatility is the standard deviation of the log return "
    "over the horizon. Model doubt is the share of the variance that is model uncertainty; the rest is market noise."
)


def forecast_table(rows: pd.DataFrame, labels: tuple[str, ...] = ()) -> pd.DataFrame:
    """Forecast rows as text, led by the columns in `labels`."""
    quoted = {
        name: [price(value, last) for value, last in zip(rows[name], rows["last"], strict=True)]
        for name in ("q0.5", "q0.025", "q0.975")
    }
    leading: Columns = {"symbol": ("symbol", "{}"), "model": ("model", "{}"), "last": ("last", price)}
    return display(
        rows.assign(**quoted),
        {name: leading[name] for name in labels}
        | {
            "horizon": ("bars", "{}"),
            "target": ("date", stamp),
            "q0.5": ("median", "{}"),
            "q0.025": ("95% low", "{}"),
            "q0.975": ("95% high", "{}"),
            "p_rise": ("chance of rise", "{:.0%}"),
            "volatility": ("volatility", "{:.2%}"),
            "model_share": ("model doubt", "{:.1%}"),
        },
    )


def heading(rows: Rows, unit: str | None) -> str:
    """The symbol, last close and model of one symbol's rows."""
    first = {name: values(rows[name])[0] for name in ("symbol", "last", "origin", "model")}
    close = " ".join(filter(None, (price(first["last"]), unit)))
    return f"{first['symbol']} closed at {close} on {stamp(first['origin'])} ({first['model']} forecast)"


def _answer(run: Run) -> list[str]:
    table = run.table
    rows = table[(table["model"] == table["model"].iloc[0]) & (table["horizon"] == table["horizon"].max())]
    ahead = count(rows["horizon"].iloc[0], "bar")
    if len(rows) == 1:
        row = rows.iloc[0]
        low, median, high = (price(row[name], row["last"]) for name in ("q0.025", "q0.5", "q0.975"))
        return [
            f"{heading(rows, run.panel[0].unit)}. By {stamp(row['target'])}, {ahead} ahead, there is a 95% chance of a "
            f"close between {low} and {high}. The median is {median}, and the chance of a rise is {row['p_rise']:.0%}."
        ]
    calm, wild = (rows.loc[index] for index in (rows["volatility"].idxmin(), rows["volatility"].idxmax()))
    low, high = ((rows[name] / rows["last"] - 1).median() for name in ("q0.025", "q0.975"))
    return [
        f"Over {ahead}, the typical symbol's 95% range runs from {low:+.1%} to {high:+.1%}. Volatility is highest for "
        f"{wild['symbol']} ({wild['volatility']:.1%}) and lowest for {calm['symbol']} ({calm['volatility']:.1%})."
    ]


def _trust(record: Run | None) -> tuple[list[str], list[Section]]:
    """What a short backtest says of the model, in words and in sections."""
    if record is None:
        untested = (
            "Trust the range, not the direction. This run does not test the model: tailfan backtest shows how it has "
            "done on these prices against yesterday's close and GARCH."
        )
        return [untested], []
    comparison, known = overall(record.table), as_tested(record.table[record.table["actual"].notna()])
    model, since = record.recipes[0].name, stamp(known["origin"].min())
    held = known.loc[known["model"] == model].eval("`q0.025` <= actual <= `q0.975`").mean()
    words = f"Fitted on earlier prices and tested since {since}, its 95% ranges held {held:.1%} of the time."
    standing = backtest.verdict(comparison, model)[0]
    text = f"{backtest.scope(record)} {backtest.GUIDE} tailfan backtest gives a longer test."
    ranking = Section("Track record", text, [backtest.comparison_table(comparison)])
    lines = [f"Trust the range, not the direction. {standing} {words}"]
    return lines, [ranking, *backtest.calibration_sections(known)]


def page(run: Run, record: Run | None = None) -> Page:
    panel = {bars.symbol: bars for bars in run.panel}
    symbols: dict[str, list[Section]] = {}
    shown, charted = min(250, points(len(panel))), charted_symbols(len(run.recipes))
    for (symbol, _), rows in run.table.groupby(["symbol", "model"], sort=False):
        if symbol in symbols or len(symbols) < charted:
            bars = panel[symbol]
            charts = [prices.fan(bars, rows), prices.volatility_ahead(bars, rows, shown)]
            section = Section(heading(rows, bars.unit), GUIDE, [forecast_table(rows)], charts)
            symbols.setdefault(symbol, []).append(section)
    overview = [Section("Overview", GUIDE, [forecast_table(run.table, ("symbol", "model", "last"))])]
    trust, tested = _trust(record)
    answer = [*_answer(run), *trust, *common.left_out(run.failures), *common.uncharted(run.panel, charted)]
    title = f"Forecast of {common.subject(run.panel)}"
    return Page(title, answer, overview if len(symbols) > 1 else [], symbols, [*tested, *common.appendix(run)])
