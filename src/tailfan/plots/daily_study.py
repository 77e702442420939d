"""The daily study's charts of one share's data."""

from collections.abc import Mapping

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.plots import prices
from tailfan.plots.style import COLOURS, Spec, chart


def history(bars: Bars, split: Mapping[str, pd.Timestamp], points: int) -> Spec:
    """The whole history, with the validation and test periods shaded."""
    periods = (("validation", "validation_from", "test_from", 0.07), ("test", "test_from", "last", 0.18))
    shapes = [
        {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
        | {"x0": split[start].isoformat(), "x1": split[end].isoformat(), "fillcolor": f"rgba(0,114,178,{opacity})"}
        | {"label": {"text": name, "textposition": "bottom center"}}
        for name, start, end, opacity in periods
    ]
    spec = prices.history(bars, points)
    return spec | {"layout": spec["layout"] | {"shapes": shapes}}


def correlations(symbol: str, matrix: pd.DataFrame) -> Spec:
    """A heat map of a correlation matrix."""
    names, scale = list(matrix.columns), [[0, COLOURS[1]], [0.5, "white"], [1, COLOURS[0]]]
    trace = {"type": "heatmap", "x": names, "y": names, "z": matrix.to_numpy().round(3), "zmin": -1, "zmax": 1}
    trace |= {"colorscale": scale, "texttemplate": "%{z:.2f}", "hovertemplate": "%{x}, %{y}: %{z}<extra></extra>"}
    return chart(f"{symbol}: correlations", [trace], y={"autorange": "reversed"}, hovermode="closest")
