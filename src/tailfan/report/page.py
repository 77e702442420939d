"""The parts that every report is made of, and their rendering as one offline HTML file."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import unescape
from importlib.resources import files

import numpy as np
import pandas as pd

from tailfan.plots.style import Spec

CHARTED = 500  # Symbols beyond this many appear in tables only.


@dataclass(frozen=True, eq=False)
class Section:
    """A heading, a paragraph on how to read it, tables of text, and charts."""

    title: str
    text: str = ""
    tables: Sequence[pd.DataFrame] = ()
    charts: Sequence[Spec] = ()


@dataclass(frozen=True, eq=False)
class Page:
    """The `answer` in plain words, then `sections`, each symbol's own sections behind a picker, and the `appendix`."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section] = ()
    symbols: Mapping[str, Sequence[Section]] = field(default_factory=dict)
    appendix: Sequence[Section] = ()


def charted_symbols(load: int) -> int:
    """How many symbols a page can chart, when each has `load` times the usual charts."""
    return CHARTED // load


def points(symbols: int) -> int:
    """How many bars each symbol's charts may show, so that a page stays under 15 MB."""
    return min(2500, 45_000 // min(symbols, CHARTED))


def _packed(array: np.ndarray) -> dict | list:
    """An array in few bytes: numbers as Plotly's typed arrays, and times as steps, which page.js adds up."""
    if array.dtype.kind in "OU" or array.ndim > 1:
        return np.where(pd.isna(array), None, array).tolist()  # type: ignore[call-overload]
    if array.dtype.kind == "M":
        return {"seconds": np.diff(array.astype("datetime64[s]").astype(int), prepend=0).tolist()}
    return {"dtype": "f4", "bdata": base64.b64encode(array.astype("<f4").tobytes()).decode()}


def _chart_json(spec: Spec) -> str:
    """A chart without its title, which the page sets as a caption so that it can wrap."""
    layout = spec["layout"] | {"title": None, "margin": spec["layout"]["margin"] | {"t": 24}}
    return json.dumps(spec | {"layout": layout}, default=_packed, separators=(",", ":")).replace("<", "\\u003c")


def render(page: Page) -> str:
    """The page as HTML that loads nothing from elsewhere."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("tailfan.report"), autoescape=True, trim_blocks=True)
    environment.filters["chart_json"] = _chart_json
    environment.filters["caption"] = lambda spec: unescape(spec["layout"]["title"]["text"])
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(page=page, plotly=plotly)
