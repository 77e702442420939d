"""Numbers and dates as people read them, the same in the terminal and in reports."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

Columns = dict[str, tuple[str, str | Callable[[Any], str]]]


def price(value: float, like: float | None = None) -> str:
    """Five significant digits or more, and two decimals at least; `like` is the price that sets the decimals."""
    size = abs(value if like is None else like)
    return f"{value:,.{max(2, 3 - math.floor(math.log10(size))) if size > 0 else 2}f}"


def stamp(time: Any) -> str:
    """A date, with its time of day where it has one."""
    moment = pd.Timestamp(time)
    return f"{moment:%Y-%m-%d}" if moment == moment.normalize() else f"{moment:%Y-%m-%d %H:%M}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def gap(ratio: float) -> str:
    """How far a figure is from another, given their ratio."""
    return "level with" if abs(1 - ratio) < 0.0005 else f"{abs(1 - ratio):.1%} {'under' if ratio < 1 else 'over'}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (int(number) != 1)


def display(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """A table of text from a {column: (heading, format)} mapping. Absent or empty columns are left out."""
    shown = {}
    for name, (heading, form) in columns.items():
        if name in frame and frame[name].notna().any():
            show = form.format if isinstance(form, str) else form
            shown[heading] = ["" if pd.isna(value) else show(value) for value in frame[name]]
    return pd.DataFrame(shown, dtype=object)
