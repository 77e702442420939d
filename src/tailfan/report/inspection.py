"""What was read, for people."""

from collections.abc import Mapping, Sequence

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.plots import prices
from tailfan.report import common
from tailfan.report.page import CHARTED, Page, Section, points
from tailfan.report.text import Columns, count, display, price, stamp

GUIDE = "Statistics are of the log return per bar, after repairs."


def summary_tables(summary: pd.DataFrame) -> list[pd.DataFrame]:
    """What each symbol holds, and its statistics."""
    symbol: Columns = {"symbol": ("symbol", "{}")}
    held: Columns = {
        "bars": ("bars", "{:,}"),
        "interval": ("size", "{}"),
        "first": ("first", stamp),
        "last": ("last", stamp),
        "last_close": ("last close", price),
        "unit": ("unit", "{}"),
        "calendar": ("calendar", "{}"),
    }
    statistics: Columns = {
        "mean_return": ("mean", "{:.3%}"),
        "volatility": ("volatility", "{:.2%}"),
        "skewness": ("skewness", "{:.2f}"),
        "excess_kurtosis": ("excess kurtosis", "{:.1f}"),
        "largest_move": ("largest move", "{:.1%}"),
        "largest_drawdown": ("largest drawdown", "{:.1%}"),
    }
    return [display(summary, symbol | held), display(summary, symbol | statistics)]


def page(panel: Sequence[Bars], summary: pd.DataFrame, failures: Sequence[Failure], settings: Mapping) -> Page:
    repaired = sum(any(finding.repaired for finding in bars.findings) for bars in panel)
    answer = [
        f"Read {count(int(summary['bars'].sum()), 'bar')} of {common.subject(panel)}, from "
        f"{stamp(summary['first'].min())} to {stamp(summary['last'].max())}.",
        f"{count(repaired, 'symbol')} needed repair; see “Data”." if repaired else "Nothing needed repair.",
        *([f"{count(len(failures), 'symbol')} could not be read."] if failures else []),
        *common.uncharted(panel),
    ]
    shown = 4 * points(len(panel))
    symbols = {
        bars.symbol: [Section("Price history", charts=[prices.history(bars, shown)])] for bars in panel[:CHARTED]
    }
    sections = [Section("Overview", GUIDE, summary_tables(summary))]
    appendix = [common.data_section(panel), *common.problems(failures), common.settings_section(settings)]
    return Page(f"Data of {common.subject(panel)}", answer, sections, symbols, appendix)
