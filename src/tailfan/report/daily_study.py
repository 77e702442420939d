"""The daily study, for people."""

from collections.abc import Mapping

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.engine.run import Run
from tailfan.metrics.daily_study import ERRORS, spread
from tailfan.plots import daily_study as charts
from tailfan.plots import prices
from tailfan.report import common
from tailfan.report import daily_study_tables as named
from tailfan.report import daily_study_verdict as words
from tailfan.report.backtest import calibration_sections
from tailfan.report.page import CHARTED, Page, Section, points
from tailfan.report.text import Columns, display, p_value, price, stamp

Tables = Mapping[str, pd.DataFrame]

GUIDE = (
    "paper-* are the recipes as printed; gp, lstm and bnn are the same families made sound; naive is yesterday's "
    "close. Errors and widths are in each share's price unit. PICP is how often the 95% range held, and MPIW its width."
)
TESTS = (
    "A ratio under 1 beats yesterday's close. Each p is Diebold and Mariano's, two-sided; Holm's corrects it for the "
    "number of comparisons, and under 0.05 means that the difference is unlikely to be luck."
)
SEEDS = "The spread over seeds. Every other table, and the verdict, uses the first seed."
DIAGNOSTIC = "Diagnostic: deliberate look-ahead, not a forecast"
LEAK = (
    "Each leaked-* model was given the open, high and low of the day that it forecasts, and leaked-midpoint is the "
    "middle of that high and low. Nobody could have made these forecasts, and the verdict ignores them. They show "
    "what errors such a leak would give."
)
_TITLES = {"gp": "Gaussian process", "lstm": "Bayesian LSTM", "bnn": "Bayesian neural network"}
_CHARTS = 4  # A share has about this many times a backtest's charts.

_KEY: Columns = {"symbol": ("share", "{}"), "model": ("model", "{}")}
_ERRORS: Columns = {name: (name.upper(), price) for name in ERRORS}
_INTERVALS: Columns = {"picp": ("PICP", "{:.3f}"), "mpiw": ("MPIW", price)}
_RATIO: Columns = {"mae_ratio": ("MAE ratio", "{:.3f}")}
_TESTS: Columns = {
    f"{loss}_{figure}": (f"{loss.upper()} {heading}", form)
    for loss in ("mae", "crps")
    for figure, heading, form in (("ratio", "ratio", "{:.3f}"), ("p", "p", p_value), ("holm", "Holm p", p_value))
}
_SPLIT: Columns = {
    "first": ("first bar", stamp),
    **{f"{name}_from": (f"{name} from", stamp) for name in ("validation", "test")},
    "last": ("last bar", stamp),
    **{name: (f"{name} bars", "{:,}") for name in ("training", "validation", "test")},
    "outside": ("test closes outside the training range", "{:.1%}"),
}
_DESCRIPTIVE: Columns = {
    "variable": ("variable", "{}"),
    "count": ("count", "{:,.0f}"),
    **{name: (name, price) for name in ("mean", "std", "min", "25%", "50%", "75%", "max")},
}
_DATED: Columns = {
    "date": ("date", stamp),
    "last": ("yesterday's close", price),
    **{name: (name, price) for name in ("actual", "predicted")},
    **{name: (f"{name} 95%", price) for name in ("lower", "upper")},
}
_SPREAD: Columns = {
    "seeds": ("seeds", "{}"),
    **{f"mae_{name}": (f"MAE {name}", price) for name in ("mean", "std", "min", "max")},
    **{f"{key}_{name}": (f"{key.upper()} {name}", price) for key in ("rmse", "mpiw") for name in ("mean", "std")},
    **{f"picp_{name}": (f"PICP {name}", "{:.3f}") for name in ("min", "max")},
}
_LEAKS: Columns = {
    "look_ahead": ("look-ahead", lambda leaky: "YES" if leaky else "no"),
    **_ERRORS,
    **_RATIO,
    "correlation": ("move correlation", "{:.2f}"),
}


def _scores(tables: Tables) -> pd.DataFrame:
    return tables[named.BASELINES].merge(tables[named.UNCERTAINTY]).merge(tables["significance"])


def _scope(run: Run, splits: pd.DataFrame) -> str:
    first, latest = (stamp(day) for day in splits["test_from"].agg(["min", "max"]))
    start = first if first == latest else f"each share's own test start ({first} to {latest})"
    return f"Next-day forecasts of {common.subject(run.panel)} at every bar from {start}, by models fitted once."


def _extras(tables: Tables) -> list[Section]:
    """The seeds and the diagnostic, where they were asked for."""
    seeds, leaks, sections = tables["seeds"], tables["diagnostic"], []
    if len(seeds):
        sections.append(Section("Seeds", SEEDS, [display(spread(seeds), _KEY | _SPREAD)]))
    if len(leaks):
        sections.append(Section(DIAGNOSTIC, f"{LEAK} {words.leak(leaks)}", [display(leaks, _KEY | _LEAKS)]))
    return sections


def summary(run: Run, tables: Tables) -> list[str | pd.DataFrame]:
    scores = _scores(tables)
    shown = display(scores, _KEY | _ERRORS | _INTERVALS | _RATIO | {"mae_holm": ("Holm p", p_value)})
    extras = [part for one in _extras(tables) for part in ("", f"{one.title}. {one.text}", *one.tables)]
    return [_scope(run, tables["split"]), shown, GUIDE, *extras, "", "Verdict", *words.verdict(scores, tables["split"])]


def _figures(bars: Bars, known: pd.DataFrame, tables: Tables, shown: int) -> list[Section]:
    split = tables["split"].set_index("symbol").loc[bars.symbol]
    matrix = tables["correlations"].set_index(["symbol", "variable"]).xs(bars.symbol)
    heat = charts.correlations(bars.symbol, matrix[matrix.index])
    sections = [
        Section("Figure 1 and Figure 2: closing price", charts=[charts.history(bars, split, 2 * shown)]),
        Section("Figure 3 and Figure 4: correlations", charts=[heat]),
    ]
    for family, (*_, one, other) in named.FAMILIES.items():
        rows = (known[known["model"] == model].tail(shown) for model in named.PAIRS[family])
        if drawn := [prices.track(bars, own) for own in rows if len(own)]:
            sections.append(Section(f"Figure {one} and Figure {other}: {_TITLES[family]} forecasts", charts=drawn))
    return sections


def page(run: Run, tables: Tables) -> Page:
    def section(title: str, name: str, columns: Columns, text: str = "") -> list[Section]:
        return [Section(title, text, [display(tables[name], _KEY | columns)])] if len(tables[name]) else []

    held = "The paper-* models and arima learn from the training bars, and the others from all bars before the test."
    adjusted = "Prices are adjusted for splits and dividends, in the unit of the last bar."
    leading = section("The split", "split", _SPLIT, held)
    leading += section("Against yesterday's close", "significance", _TESTS, TESTS)
    sections = section("Table 2 and Table 3: descriptive statistics", named.DESCRIPTIVE, _DESCRIPTIVE, adjusted)
    for family, (errors, dated, *_) in named.FAMILIES.items():
        sections += section(f"Table {errors}: {_TITLES[family]} errors", named.FAMILY_ERRORS[family], _ERRORS)
        sections += section(f"Table {dated}: {_TITLES[family]} forecasts", named.FAMILY_FORECASTS[family], _DATED)
    scored = _INTERVALS | {"interval_score": ("interval score", price)}
    sections += section("Table 10: the Bayesian models compared", named.COMPARISON, _ERRORS)
    sections += section("Table 11: coverage and width of the 95% intervals", named.UNCERTAINTY, scored)
    sections += section("Table 12: against the non-Bayesian baselines", named.BASELINES, _ERRORS)

    known, charted = run.table[run.table["actual"].notna()], run.panel[: CHARTED // _CHARTS]
    shown = points(_CHARTS * len(charted))
    symbols = {bars.symbol: _figures(bars, known[known["symbol"] == bars.symbol], tables, shown) for bars in charted}
    verdict = words.verdict(_scores(tables), tables["split"])
    answer = [*verdict, f"{_scope(run, tables['split'])} {GUIDE}", *common.left_out(run.failures)]
    answer += common.uncharted(run.panel, len(charted))
    details = [*sections, *calibration_sections(known), *_extras(tables), *common.appendix(run)]
    title = f"The daily study of {common.subject(run.panel)}"
    return Page(title, answer, leading, symbols, details)
