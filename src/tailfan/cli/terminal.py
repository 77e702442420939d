"""Printing results and messages. Users' text is printed as text: no markup, and no control characters."""

import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    import pandas as pd

    from tailfan.api.results import Result

_NUMBER = re.compile(r"([<+-]?[\d,.]+%?)?")


def _plain(text: str) -> str:
    return text if text.isprintable() else "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def say(message: str) -> None:
    """One line on standard error."""
    print(f"tailfan: {_plain(message)}", file=sys.stderr, flush=True)


class Messages(logging.Handler):
    """Sends the library's log to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _table(frame: "pd.DataFrame") -> list[str]:
    """Aligned lines under two rows of headings. A narrow terminal wraps a line; a figure is never cut short."""
    from rich.cells import cell_len

    columns = []
    for heading in frame.columns:
        cells = [_plain(str(cell)) for cell in frame[heading]]
        widest = max(map(cell_len, cells), default=0)
        top, _, bottom = ("", "", heading) if len(heading) <= widest else _plain(heading).rpartition(" ")
        width, right = max(widest, cell_len(top), cell_len(bottom)), all(map(_NUMBER.fullmatch, cells))
        pairs = ((text, " " * (width - cell_len(text))) for text in (top, bottom, "-" * width, *cells))
        columns.append([pad + text if right else text + pad for text, pad in pairs])
    top, bottom, *body = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return [*(typer.style(line, bold=True) for line in (top, bottom) if line), *body, ""]


def write(part: "str | pd.DataFrame") -> None:
    """A paragraph or a table on standard output."""
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else sys.maxsize
    lines = textwrap.wrap(_plain(part), width, break_on_hyphens=False) if isinstance(part, str) else _table(part)
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))


def show(result: "Result") -> None:
    """Print a result, and end with its exit status."""
    for part in result.summary():
        write(part)
    finish(result.failures)


def finish(failures: Sequence[object]) -> None:
    raise typer.Exit(1 if failures else 0)
