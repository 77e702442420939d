"""What all charts share."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Spec = dict[str, Any]
Rows = pd.DataFrame | dict[str, np.ndarray]  # Arrays are much quicker to cut into hundreds of small parts.

# Okabe and Ito's colours stay apart for colour-blind readers, and the dashes stay apart in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
INK = "#1c2430"


def values(data: Any) -> np.ndarray:
    """Numbers or wall-clock times as an array."""
    if isinstance(getattr(data, "dtype", None), pd.DatetimeTZDtype):
        data = pd.DatetimeIndex(data).tz_localize(None)
    return np.asarray(data)


def thinned(length: int, most: int) -> np.ndarray:
    """Up to `most` even positions, counted back from the last so that it is kept."""
    return np.arange(length - 1, -1, -(1 + length // most))[::-1]


def line(x: Any, y: Any, name: str, index: int | None = None, **extra: Any) -> Spec:
    """A line in the `index`th style, or in ink."""
    style = {"color": INK, "width": 1.3}
    if index is not None:
        style = {"color": COLOURS[index % len(COLOURS)], "dash": DASHES[index % len(DASHES)], "width": 1.8}
    trace = {"type": "scatter", "mode": "lines", "x": values(x), "y": values(y), "name": escape(name, quote=False)}
    return trace | {"line": style} | extra


def band(x: Any, lower: Any, upper: Any, name: str, opacity: float) -> list[Spec]:
    """A shaded range."""
    edge: Spec = {"line": {"width": 0}, "legendgroup": name}
    fill: Spec = {"fill": "tonexty", "fillcolor": f"rgba(0,114,178,{opacity})"}
    return [line(x, lower, name, showlegend=False, **edge), line(x, upper, name, **edge, **fill)]


def chart(title: str, traces: list[Spec], x: Spec | None = None, y: Spec | None = None, **layout: Any) -> Spec:
    """A chart with the axis settings `x` and `y`."""
    axis = {"gridcolor": "#e8ebef", "zeroline": False, "automargin": True}
    dated = {"type": "date"} if traces and values(traces[0].get("x", 0)).dtype.kind == "M" else {}
    common = {
        "title": {"text": escape(title, quote=False), "x": 0.01, "font": {"size": 15}},
        "xaxis": axis | dated | (x or {}),
        "yaxis": axis | (y or {}),
        "font": {"color": INK},
        "plot_bgcolor": "white",
        "hovermode": "x unified",
        "margin": {"l": 40, "r": 15, "t": 45, "b": 30},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    }
    return {"data": traces, "layout": common | layout}


def titled(text: str, **settings: Any) -> Spec:
    """Settings of an axis with a title."""
    return {"title": {"text": escape(text, quote=False), "standoff": 8}} | settings


def figure(spec: Spec) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(spec)
