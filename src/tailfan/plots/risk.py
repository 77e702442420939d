"""Charts of risk, and of how past risk figures held."""

from html import escape

import numpy as np
import pandas as pd

from tailfan.plots.style import COLOURS, Spec, chart, line, thinned, titled

_SHARE = {"tickformat": ".1%"}
_SHOWN = 20


def largest(shares: pd.DataFrame) -> Spec:
    """At the shortest horizon, the largest parts of the portfolio's shortfall, or else the largest shortfalls."""
    parts = "es_975_contribution" in shares
    name = "es_975_contribution" if parts else "es_975"
    rows = shares[shares["horizon"] == shares["horizon"].min()].dropna(subset=name)
    rows = rows.loc[rows[name].abs().nlargest(_SHOWN).index].sort_values(name, ascending=False)
    bars = {
        "type": "bar",
        "x": np.array([escape(symbol, quote=False) for symbol in rows["symbol"]], object),
        "y": rows[name].to_numpy(),
        "marker": {
            "color": [COLOURS[side == "short"] for side in rows["side"]],
            "pattern": {"shape": ["/" * (side == "short") for side in rows["side"]]},
        },
        "hovertemplate": "%{y:.3%}<extra></extra>",
    }
    title = "Largest contributions to the 97.5% shortfall (shorts are striped)" if parts else "Largest 97.5% shortfalls"
    return chart(
        title, [bars], {"type": "category"}, titled("of gross value" if parts else "of value", tickformat=".2%")
    )


def breaches(rows: pd.DataFrame, title: str) -> Spec:
    """Returns between the 99% value at risk of each side, with those that broke it marked."""
    origin, outcome, lower, upper = rows["origin"], rows["return"], -rows["var_99_long"], rows["var_99_short"]
    broke = (outcome < lower) | (outcome > upper)
    traces = [
        line(origin, outcome, "return", mode="markers", marker={"size": 3, "color": "#9aa3ad"}),
        line(origin, lower, "99% VaR", line={"color": COLOURS[0], "width": 1}, legendgroup="VaR"),
        line(origin, upper, "99% VaR", line={"color": COLOURS[0], "width": 1}, legendgroup="VaR", showlegend=False),
        line(origin[broke], outcome[broke], "breach", mode="markers", marker={"size": 7, "color": COLOURS[1]}),
    ]
    return chart(title, traces, y=_SHARE)


def running_breaches(rows: pd.DataFrame) -> Spec:
    """For each model, a long position's breaches so far over all symbols, against the promised 1%."""
    traces: list[Spec] = []
    for index, (model, own) in enumerate(rows.groupby("model", sort=False)):
        days = (own["actual"] < own["q0.01"]).groupby(own["origin"]).agg(["sum", "size"]).cumsum()
        days = days.iloc[thinned(len(days), 1000)]
        if not traces:
            traces.append(line(days.index, 0.01 * days["size"], "promised", line={"color": "#9aa3ad", "width": 1}))
        traces.append(line(days.index, days["sum"], model, index))
    return chart("Breaches of the 99% VaR so far, over all symbols", traces)
