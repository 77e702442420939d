"""The parts that every report is made of, and their rendering as one offline HTML file."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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


def points(symbols: int) -> int:
    """How many bars each symbol's charts may show, so that a page stays under 15 MB."""
    return min(2500, 60_000 // min(symbols, CHARTED))


def _typed_array(array: np.ndarray) -> dict[str, str] | list:
    if array.dtype.kind in "OU" or array.ndim > 1:
        return np.where(pd.isna(array), None, array).tolist()  # type: ignore[call-overload]
    packed = array.astype("datetime64[ms]").astype("<f8") if array.dtype.kind == "M" else array.astype("<f4")
    return {"dtype": packed.dtype.str[1:], "bdata": base64.b64encode(packed.tobytes()).decode()}


def _chart_json(spec: Spec) -> str:
    return json.dumps(spec, default=_typed_array, separators=(",", ":")).replace("<", "\\u003c")


def render(page: Page) -> str:
    """The page as HTML that loads nothing from elsewhere."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("tailfan.report"), autoescape=True, trim_blocks=True)
    environment.filters["chart_json"] = _chart_json
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(page=page, plotly=plotly)
