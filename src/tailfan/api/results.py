"""What the public functions return."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from tailfan.api.arguments import PathLike
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.core.files import atomic, expanded
from tailfan.report.page import Page, render

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Summary = list[str | pd.DataFrame]


class Result(ABC):
    """A command's result. It prints as the command does, and shows as tables in a notebook."""

    @property
    @abstractmethod
    def failures(self) -> Sequence[Failure]:
        """The symbols and fits that were left out."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The main chart, as a Plotly figure."""

    @abstractmethod
    def summary(self) -> Summary:
        """The lines and tables of text that the command prints."""

    @abstractmethod
    def page(self) -> Page:
        """The parts of the report."""

    def report(self, path: PathLike) -> None:
        """Write the report as one offline HTML file."""
        with atomic(expanded(path)) as scratch:
            scratch.write_text(render(self.page()), encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(part if isinstance(part, str) else part.to_string(index=False) for part in self.summary())

    def _repr_html_(self) -> str:
        from html import escape

        parts = self.summary()
        return "".join(
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html(index=False) for part in parts
        )


def chosen(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with the wanted value in each column, or with its first value where None is wanted."""
    for name, value in wanted.items():
        rows = table[table[name] == (table[name].iloc[0] if value is None else value)]
        if rows.empty:
            raise InputError(
                f"no {name} {value!r} in this result; it has {', '.join(map(str, table[name].unique()[:10]))}"
            )
        table = rows
    return table


def bars_of(panel: Sequence[Bars], rows: pd.DataFrame) -> Bars:
    """The bars of the first row's symbol."""
    symbol = rows["symbol"].iloc[0]
    return next(bars for bars in panel if bars.symbol == symbol)
