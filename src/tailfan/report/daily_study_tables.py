"""The daily paper's tables 2 to 12 as numbers, with a row for each share where the paper has a column."""

from collections.abc import Sequence

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.engine.run import Run
from tailfan.features.indicators import indicators
from tailfan.metrics.daily_study import ERRORS, INTERVALS, significance

# The paper's three families, with the numbers of each one's table of errors, table of forecasts and two figures.
FAMILIES = {"gp": (4, 5, 5, 6), "lstm": (6, 7, 7, 8), "bnn": (8, 9, 9, 10)}
PAIRS = {family: (f"paper-{family}", family) for family in FAMILIES}
BAYESIAN = tuple(name for pair in PAIRS.values() for name in pair)
MODELS = (*BAYESIAN, "paper-plain-lstm", "arima", "naive")
DATED = 10  # The paper lists this many forecasts of each model.

DESCRIPTIVE, COMPARISON = "table-02-03-descriptive", "table-10-comparison"
UNCERTAINTY, BASELINES = "table-11-intervals", "table-12-baselines"
FAMILY_ERRORS = {family: f"table-{numbers[0]:02}-{family}-errors" for family, numbers in FAMILIES.items()}
FAMILY_FORECASTS = {family: f"table-{numbers[1]:02}-{family}-forecasts" for family, numbers in FAMILIES.items()}
NAMES = (
    *(DESCRIPTIVE, *FAMILY_ERRORS.values(), *FAMILY_FORECASTS.values(), COMPARISON, UNCERTAINTY, BASELINES),
    *("correlations", "significance", "split", "seeds", "diagnostic"),
)


def variables(bars: Bars) -> pd.DataFrame:
    """The paper's seven variables, or those that the share has.

    Prices are adjusted, as the models see them: on traded prices, a split would pass for a crash in every figure.
    """
    made = indicators(bars.close)
    columns = {name.title(): getattr(bars, name) for name in ("close", "high", "low", "open", "volume")}
    columns |= {"RSI": made["rsi"], "MACD": made["macd"]}
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})


def _by_share(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["symbol", "variable"]).reset_index()


def _rows(frame: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """The rows of these models: share after share, and in the models' order."""
    place = frame["model"].map({name: index for index, name in enumerate(models)})
    ranked = frame.assign(place=place)[place.notna()].sort_values(["symbol", "place"], kind="stable")
    return ranked.drop(columns="place").reset_index(drop=True)


def compute(run: Run, metrics: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables that follow from the run's forecasts, by name. One whose models were not run has no rows."""
    ran, key = list(dict.fromkeys(recipe.name for recipe in run.recipes)), ["symbol", "model"]
    models = sorted(ran, key=lambda name: (name == "naive", (*MODELS, name).index(name)))
    data = {bars.symbol: variables(bars) for bars in run.panel}
    errors = _rows(metrics[[*key, "n", *ERRORS]], models)
    first = run.table[run.table["actual"].notna()].groupby(key).head(DATED)
    dated = first.rename(columns={"target": "date", "q0.5": "predicted", "q0.025": "lower", "q0.975": "upper"})
    dated = dated[[*key, "date", "last", "actual", "predicted", "lower", "upper"]]
    made = {DESCRIPTIVE: _by_share({symbol: frame.describe().T for symbol, frame in data.items()})}
    for family, pair in PAIRS.items():
        made[FAMILY_ERRORS[family]] = _rows(errors, (*pair, "naive") if set(pair) & set(ran) else ())
        made[FAMILY_FORECASTS[family]] = _rows(dated, pair)
    return made | {
        COMPARISON: _rows(errors, (*BAYESIAN, "naive")),
        UNCERTAINTY: _rows(metrics[[*key, *INTERVALS, "interval_score"]], models),
        BASELINES: errors,
        "correlations": _by_share({symbol: frame.corr() for symbol, frame in data.items()}),
        "significance": _rows(errors[key].merge(significance(run.table)), models),
    }
