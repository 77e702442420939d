"""Downloading price histories from Yahoo into a folder."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tailfan.api.inspect import inspect
from tailfan.api.results import Result, Summary, chosen
from tailfan.core.errors import Failure, InputError
from tailfan.core.files import atomic, expanded
from tailfan.data import yahoo
from tailfan.report.page import Page
from tailfan.report.text import display

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_HEADER = ",".join(["Date", *yahoo.COLUMNS]).encode()


@dataclass(frozen=True)
class Download:
    """One symbol's file, with the ISO stamps of its first and last bar."""

    symbol: str
    path: Path
    bars: int
    first: str
    last: str


@dataclass(frozen=True, eq=False, repr=False)
class FetchResult(Result):
    """The files that were written, and the symbols that failed."""

    files: tuple[Download, ...]
    missed: tuple[Failure, ...]

    @property
    def failures(self) -> Sequence[Failure]:
        return self.missed

    def to_frame(self) -> pd.DataFrame:
        """A row per file."""
        return pd.DataFrame(self.files)

    def plot(self, symbol: str | None = None) -> "Figure":
        """A symbol's adjusted closes; by default the first's."""
        return inspect(chosen(self.to_frame(), symbol=symbol)["path"].iloc[0]).plot()

    def summary(self) -> Summary:
        forms = {"symbol": "{}", "bars": "{:,}", "first": "{}", "last": "{}", "path": "{}"}
        return [display(self.to_frame(), {name: (name, form) for name, form in forms.items()})]

    def page(self) -> Page:
        return inspect([file.path for file in self.files]).page()


def fetch(
    symbols: str | Iterable[str],
    out: str | os.PathLike,
    start: str | date | None = None,
    end: str | date | None = None,
    interval: str = "1d",
) -> FetchResult:
    """Write each symbol's history, from `start` to `end` inclusive, to `out/SYMBOL.csv`.

    A symbol that fails is named in the result and the rest go on; if all fail, the first error is raised. An earlier
    download is replaced, but no other file is.
    """
    given = [symbols] if isinstance(symbols, str) else symbols
    wanted = list(dict.fromkeys(symbol.strip().upper().removeprefix("YAHOO:") for symbol in given))
    if not wanted:
        raise InputError("give at least one symbol, such as FSR.JO")
    yahoo.checked(start, end, interval)
    files = []
    errors: dict[str, str] = {}
    for place, symbol in enumerate(wanted):
        try:
            files.append(_save(symbol, expanded(out), start, end, interval))
        except yahoo.UnavailableError as error:
            errors |= dict.fromkeys(wanted[place:], str(error).removeprefix(f"yahoo:{symbol}: "))
            break
        except InputError as error:
            errors[symbol] = str(error).removeprefix(f"yahoo:{symbol}: ")
    failures = tuple(Failure("yahoo", symbol, reason) for symbol, reason in errors.items())
    if not files:
        raise InputError(str(failures[0]))
    return FetchResult(tuple(files), failures)


def _save(symbol: str, folder: Path, start: str | date | None, end: str | date | None, interval: str) -> Download:
    path = folder / f"{yahoo.file_name(symbol)}.csv"
    if os.path.lexists(path) and not _is_download(path):
        raise InputError(f"{path} was not written by tailfan; move it or choose another --out")
    frame = yahoo.download(symbol, start, end, interval)
    daily = interval.lower() == "1d"
    stamps = [stamp.date().isoformat() if daily else stamp.isoformat() for stamp in frame.index]
    with atomic(path) as scratch:
        frame.set_axis(stamps).to_csv(scratch, index_label="Date")
    return Download(symbol, path, len(frame), stamps[0], stamps[-1])


def _is_download(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.readline(200).rstrip() == _HEADER
    except OSError:
        return False
