"""A backtest, for people."""

import numpy as np
import pandas as pd

from tailfan.engine.run import Run
from tailfan.metrics.comparison import BASELINES
from tailfan.metrics.scores import as_tested
from tailfan.plots import calibration, prices
from tailfan.report import breaches, common
from tailfan.report.page import CHARTED, Page, Section, points
from tailfan.report.text import Columns, count, display, p_value, price, stamp

GUIDE = (
    "CRPS scores the whole forecast of the log return; lower is better, and a ratio under 1 beats that baseline. "
    "A p-value under 0.05 (Diebold-Mariano) means that the difference is unlikely to be luck. "
    "A model whose 'p best' (model confidence set) is under 0.05 is unlikely to be the best of those run."
)
METRICS_GUIDE = (
    "PICP is how often the 95% range held, and MPIW its mean width. Errors and widths are in each symbol's price unit."
)
INPUTS_GUIDE = (
    "Each extra input's worth is the fall in CRPS against the same backtest without it. "
    "A worth under about 0.1% can come from the fit alone, whatever its p-value."
)
_CALIBRATED = ["model", "horizon", "origin", "actual", "q0.01", "q0.025", "q0.975", "pit"]
_CHARTED = [*_CALIBRATED, "symbol", "target", "last", "q0.5", "volatility"]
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


def _standing(rows: pd.DataFrame, baseline: str) -> str:
    """At which horizons a model's `rows` beat a baseline, or lost to it, by more than luck."""
    name, ratio, p = _NAMES[baseline], rows[f"ratio_{baseline}"], rows[f"p_{baseline}"]
    if p.isna().all():
        return f"has too few outcomes to be judged against {name}"
    found = []
    for verb, clear in (("beat", (p < 0.05) & (ratio < 1)), ("lost to", (p < 0.05) & (ratio > 1))):
        where = "every horizon" if clear.all() else f"{clear.sum()} of {len(rows)} horizons"
        found += [f"{verb} {name}" + f" at {where}" * (len(rows) > 1)] if clear.any() else []
    return " but ".join(found) or f"could not be told from {name}"


def verdict(comparison: pd.DataFrame, model: str) -> list[str]:
    """Whether `model` has earned trust, and then a sentence per horizon."""
    rows = comparison[comparison["model"] == model]
    run = [name for name in BASELINES if name != model and f"ratio_{name}" in rows and rows[f"ratio_{name}"].any()]
    standings = ", and ".join(_standing(rows, name) for name in run)
    lines = [f"As a forecast of the range, allowing for luck, {model} {standings}."] if run else []
    for row in rows.to_dict("records"):
        others = [name for name in BASELINES if name != model and pd.notna(row.get(f"ratio_{name}"))]
        against = " and ".join(versus(row[f"ratio_{name}"], row[f"p_{name}"], name) for name in others)
        held = f"{count(row['horizon'], 'bar')} ahead, {model}'s 95% range held {row['picp']:.1%} of the time"
        lines.append(f"{held}. Its CRPS was {against}." if against else f"{held}.")
    return lines


def scope(run: Run) -> str:
    origins = run.table["origin"]
    span = f"from {stamp(origins.min())} to {stamp(origins.max())}"
    return f"Forecasts of {common.subject(run.panel)} at every bar {span} (refit: {run.settings['refit']})."


def few_horizons(rows: pd.DataFrame) -> list[int]:
    """The shortest, the middle and the longest horizon."""
    horizons = sorted(rows["horizon"].unique())
    return sorted({horizons[0], horizons[len(horizons) // 2], horizons[-1]})


def calibration_sections(known: pd.DataFrame) -> list[Section]:
    """A section of calibration charts for each of up to three horizons."""
    text = "A calibrated model stays near the grey line in all three charts."
    charts = calibration.pit_histogram, calibration.coverage_by_level, calibration.coverage_over_time
    rows, sections = known[["model", "origin", "pit", "actual", "q0.025", "q0.975"]], []
    for horizon in few_horizons(known):
        own = rows[known["horizon"] == horizon]
        drawn = [chart(own) for chart in charts]
        sections.append(Section(f"Calibration {count(horizon, 'bar')} ahead", text, charts=drawn))
    return sections


def symbol_sections(run: Run, model: str, most: int = CHARTED) -> dict[str, list[Section]]:
    """Charts of one model for each of the first `most` symbols."""
    panel, shown = {bars.symbol: bars for bars in run.panel[:most]}, points(len(run.panel))
    columns = [name for name in (*_CHARTED, "q0.1", "q0.3", "q0.7", "q0.9") if name in run.table]
    table, shortest = as_tested(run.table).loc[run.table["model"] == model, columns], run.table["horizon"].min()
    fans = int(np.clip(shown // table["horizon"].max(), 1, 12))
    symbols = {}
    for symbol, rows in table.groupby("symbol", sort=False, observed=True):
        if bars := panel.get(symbol):
            past = rows[(rows["horizon"] == shortest) & rows["actual"].notna()].tail(shown)
            charts = [prices.past_fans(bars, rows, fans)]
            charts += [prices.track(bars, past), prices.volatility(bars, past)] if len(past) else []
            symbols[symbol] = [Section("Forecasts against outcomes", charts=charts)]
    return symbols


def page(run: Run, metrics: pd.DataFrame, comparison: pd.DataFrame, inputs: pd.DataFrame) -> Page:
    known = as_tested(run.table).loc[run.table["actual"].notna(), _CALIBRATED]
    model = next(recipe.name for recipe in run.recipes if recipe.name in set(comparison["model"]))
    sections = [
        Section("Model comparison", GUIDE, [comparison_table(comparison)]),
        *([Section("Extra inputs", INPUTS_GUIDE, [inputs_table(inputs)])] if len(inputs) else []),
    ]
    details = [
        Section("Metrics by symbol", METRICS_GUIDE, [metrics_table(metrics)]),
        *calibration_sections(known),
        *breaches.sections(known, metrics),
        *common.appendix(run),
    ]
    answer = [*verdict(comparison, model), scope(run), *common.left_out(run.failures), *common.uncharted(run.panel)]
    return Page(f"Backtest of {common.subject(run.panel)}", answer, sections, symbol_sections(run, model), details)
