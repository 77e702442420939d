"""Charts of the intraday study."""

from html import escape

import pandas as pd

from tailfan.plots.style import COLOURS, Spec, chart, line, titled, values

_HALVES = {"first": {"color": COLOURS[0]}, "second": {"color": COLOURS[1], "pattern": {"shape": "/"}}}


def errors_by_lead(metrics: pd.DataFrame, quantity: str) -> Spec:
    """Each model's MAE at each lead, averaged over symbols."""
    rows = metrics[(metrics["quantity"] == quantity) & (metrics["model"] != "naive")]
    means = rows.groupby(["model", "horizon"], sort=False)["mae"].mean()
    traces = [
        line(means[model].index, means[model], model, index, mode="lines+markers")
        for index, model in enumerate(rows["model"].unique())
    ]
    return chart(f"Error in {quantity} by lead", traces, titled("bars ahead"), titled("MAE", tickformat=".3~%"))


def by_month(table: pd.DataFrame, columns: tuple[str, ...], title: str) -> Spec:
    """Those of `columns` that the table has, as lines over its months."""
    months = pd.to_datetime(table["month"])
    shown = [name for name in columns if name in table and table[name].notna().any()]
    traces = [line(months, table[name], name, index, mode="lines+markers") for index, name in enumerate(shown)]
    return chart(title, traces, y={"tickformat": ".1~%"})


def relevances(table: pd.DataFrame) -> Spec:
    """The inputs' shares in the correction of variance, in each half of the training period."""
    names = values([escape(name, quote=False) for name in table["input"]])
    traces = [
        {"type": "bar", "x": names, "y": values(table[column]), "name": f"{half} half", "marker": marker}
        for half, marker in _HALVES.items()
        if (column := f"variance_{half}") in table
    ]
    return chart("Relevance to the error in variance", traces, y={"tickformat": ".0%"})
