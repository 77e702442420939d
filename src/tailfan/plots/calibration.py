"""Charts of whether forecasts meant what they said. Each takes one horizon's rows with known outcomes."""

import numpy as np
import pandas as pd

from tailfan.plots.style import Spec, chart, line, titled, values

_GUIDE: Spec = {"line": {"color": "#9aa3ad", "width": 1}, "hoverinfo": "skip"}
_SHARE = {"tickformat": ".0%"}


def pit_histogram(rows: pd.DataFrame) -> Spec:
    """Where outcomes fell in their forecasts. It is flat for a calibrated model."""
    edges = np.linspace(0, 1, 21)
    traces = [line([0, 1], [0.05, 0.05], "ideal", **_GUIDE)]
    for index, (model, pit) in enumerate(rows.groupby("model", sort=False)["pit"]):
        shares = np.histogram(pit, edges)[0] / len(pit)
        traces.append(line(edges[1:] - 0.025, shares, model, index, mode="lines+markers"))
    axes = titled("percentile of the forecast", **_SHARE), titled("share of outcomes", rangemode="tozero", **_SHARE)
    return chart("Where outcomes fell (PIT)", traces, *axes)


def coverage_by_level(rows: pd.DataFrame) -> Spec:
    """How much more or less often than promised each central range held."""
    levels = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99])
    traces = [line([0, 1], [0, 0], "ideal", **_GUIDE)]
    for index, (model, pit) in enumerate(rows.groupby("model", sort=False)["pit"]):
        held = (np.abs(2 * pit.to_numpy() - 1)[:, None] <= levels).mean(axis=0)
        traces.append(line(levels, held - levels, model, index, mode="lines+markers"))
    axes = titled("promised coverage", **_SHARE), titled("held minus promised", tickformat="+.1%")
    return chart("Coverage by level", traces, *axes)


def coverage_over_time(rows: pd.DataFrame) -> Spec:
    """How often the 95% range held, in up to 24 equal periods."""
    times = values(rows["origin"])
    first, last = times.min(), times.max()
    count = int(np.clip(min(len(np.unique(times)) // 20, len(times) // rows["model"].nunique() // 100), 2, 24))
    width = (last - first) // count + np.timedelta64(1, "s")
    held = rows["actual"].between(rows["q0.025"], rows["q0.975"])
    traces = [line(np.array([first, last]), [0.95, 0.95], "ideal", **_GUIDE)]
    for index, model in enumerate(rows["model"].unique()):
        own = (rows["model"] == model).to_numpy()
        shares = held[own].groupby((times[own] - first) // width).mean()
        traces.append(line(first + width * (shares.index.to_numpy() + 0.5), shares, model, index, mode="lines+markers"))
    return chart("Coverage of the 95% range over time", traces, y=_SHARE)
