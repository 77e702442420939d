"""A backtest, for people."""

import pandas as pd

from tailfan.engine.run import Run
from tailfan.metrics.comparison import BASELINES
from tailfan.plots import calibration, prices
from tailfan.report import breaches, common
from tailfan.report.page import CHARTED, Page, Section, points
from tailfan.report.text import Columns, count, display, p_value, price, stamp

GUIDE = (
    "CRPS scores the whole forecast of the log return; lower is better, and a ratio under 1 beats that baseline. "
    "A p-value under 0.05 (Diebold-Mariano) means that the difference is unlikely to be luck. "
    "A model whose 'p best' (model confidence set) is under 0.05 is unlikely to be the best of those run."
)
INPUTS_GUIDE = (
    "Each extra input's worth is the fall in CRPS against the same backtest without it. "
    "A worth under about 0.1% can come from the fit alone, whatever its p-value."
)
_CHARTED = [
    "symbol",
    "model",
    "horizon",
    "origin",
    "target",
    "last",
    "actual",
    "q0.01",
    "q0.025",
    "q0.5",
    "q0.975",
    "volatility",
    "pit",
]
_NAMES = {"naive": "yesterday's close", "garch": "GARCH"}
_KEY: Columns = {"model": ("model", "{}"), "horizon": ("bars", "{}"), "n": ("n", "{:,}")}
_AGAINST: Columns = {
    f"{figure}_{name}": form
    for name in BASELINES
    for figure, form in (("ratio", (f"vs {name}", "{:.3f}")), ("p", (f"p {name}", p_value)))
}


def comparison_table(comparison: pd.DataFrame) -> pd.DataFrame:
    """The models over the whole panel, best first at each horizon."""
    ranked = comparison.sort_values(["horizon", "crps_return"])
    best: Columns = {"mcs_p": ("p best", p_value)}
    return display(
        ranked, _KEY | {"picp": ("in 95% range", "{:.1%}"), "crps_return": ("CRPS", "{:.3%}")} | _AGAINST | best
    )


def inputs_table(inputs: pd.DataFrame) -> pd.DataFrame:
    figures: Columns = {"gain": ("worth", "{:+.2%}"), "p": ("p", p_value)}
    return display(inputs.assign(gain=1 - inputs["ratio"]), {"input": ("input", "{}"), **_KEY, **figures})


def metrics_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """Each symbol's metrics, in its price unit."""
    errors: Columns = {name: (name.upper(), price) for name in ("mae", "rmse", "mpiw", "crps")}
    return display(metrics, {"symbol": ("symbol", "{}")} | _KEY | {"picp": ("PICP", "{:.1%}")} | errors | _AGAINST)


def versus(ratio: float, p: float, baseline: str) -> str:
    """A loss ratio and its p-value in words."""
    luck = "too few outcomes to test" if pd.isna(p) else "significant" if p < 0.05 else "could be luck"
    return f"{abs(1 - ratio):.1%} {'better' if ratio < 1 else 'worse'} than {_NAMES[baseline]} ({luck})"


def verdict(comparison: pd.DataFrame, model: str) -> list[str]:
    """A sentence per horizon on whether `model` has earned trust."""
    lines = []
    for row in comparison[comparison["model"] == model].to_dict("records"):
        others = [name for name in BASELINES if name != model and pd.notna(row.get(f"ratio_{name}"))]
        against = " and ".join(versus(row[f"ratio_{name}"], row[f"p_{name}"], name) for name in others)
        held = f"{count(row['horizon'], 'bar')} ahead, {model}'s 95% range held {row['picp']:.1%} of the time"
        lines.append(f"{held}. Its CRPS was {against}." if against else f"{held}.")
    return lines


def scope(run: Run) -> str:
    origins = run.table["origin"]
    span = f"from {stamp(origins.min())} to {stamp(origins.max())}"
    return f"Forecasts of {common.subject(run.panel)} at every bar {span} (refit: {run.settings['refit']})."


def calibration_sections(known: pd.DataFrame) -> list[Section]:
    """A section of calibration charts for each of up to three horizons."""
    text = "A calibrated model stays near the grey line in all three charts."
    charts = calibration.pit_histogram, calibration.coverage_by_level, calibration.coverage_over_time
    rows, horizons = known[["model", "origin", "pit", "actual", "q0.025", "q0.975"]], sorted(known["horizon"].unique())
    sections = []
    for horizon in dict.fromkeys([horizons[0], horizons[len(horizons) // 2], horizons[-1]]):
        own = rows[known["horizon"] == horizon]
        drawn = [chart(own) for chart in charts]
        sections.append(Section(f"Calibration {count(horizon, 'bar')} ahead", text, charts=drawn))
    return sections


def page(run: Run, metrics: pd.DataFrame, comparison: pd.DataFrame, inputs: pd.DataFrame) -> Page:
    known = run.table.loc[run.table["actual"].notna(), _CHARTED]
    model = next(recipe.name for recipe in run.recipes if recipe.name in set(comparison["model"]))
    panel, shown = {bars.symbol: bars for bars in run.panel}, points(len(run.panel))
    symbols = {}
    leading = known[(known["model"] == model) & (known["horizon"] == known["horizon"].min())]
    for symbol, rows in list(leading.groupby("symbol", sort=False, observed=True))[:CHARTED]:
        charts = [chart(panel[symbol], rows.tail(shown)) for chart in (prices.track, prices.volatility)]
        symbols[symbol] = [Section("Forecasts against outcomes", charts=charts)]
    sections = [
        Section("Model comparison", GUIDE, [comparison_table(comparison)]),
        *([Section("Extra inputs", INPUTS_GUIDE, [inputs_table(inputs)])] if len(inputs) else []),
        *calibration_sections(known),
        *breaches.sections(known, metrics),
        Section("Metrics by symbol", "Errors and widths are in each symbol's price unit.", [metrics_table(metrics)]),
    ]
    answer = [scope(run), *verdict(comparison, model), *common.left_out(run.failures)]
    return Page(f"Backtest of {common.subject(run.panel)}", answer, sections, symbols, common.appendix(run))
