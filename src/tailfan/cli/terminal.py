"""Printing results and messages. Users' text is printed as text: no markup, and no control characters."""

import logging
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, TextIO

import typer

if TYPE_CHECKING:
    import pandas as pd

    from tailfan.api.results import Result

_NUMBER = re.compile(r"([<+-]?[\d,.]+%?)?")
_LABELS = {"symbol", "share", "model", "strategy", "input", "bars", "side", "seed"}


class Column(NamedTuple):
    width: int
    lines: list[str]


def _plain(text: str) -> str:
    return text if text.isprintable() else "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def _paragraph(text: str, stream: TextIO) -> str:
    """One line, which is wrapped between words where `stream` is a terminal."""
    if not stream.isatty():
        return _plain(text)
    width = min(shutil.get_terminal_size().columns, 120)
    return textwrap.fill(_plain(text), width, break_long_words=False, break_on_hyphens=False)


def say(message: str) -> None:
    """A message on standard error."""
    print(_paragraph(f"tailfan: {message}", sys.stderr), file=sys.stderr, flush=True)


class Messages(logging.Handler):
    """Sends the library's log to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _column(heading: str, cells: list[str], narrow: bool) -> Column:
    """A heading above its cells, on up to two lines, or with `narrow` on as many as make it no wider than they."""
    from rich.cells import cell_len

    widest = max(map(cell_len, cells), default=0)
    if narrow:
        head = textwrap.wrap(heading, max(widest, 1), break_long_words=False)
    else:
        head = [heading] if len(heading) <= widest else heading.rsplit(" ", 1)
    width, right = max([widest, *map(cell_len, head)]), all(map(_NUMBER.fullmatch, cells))
    pairs = ((text, " " * (width - cell_len(text))) for text in (*head, "-" * width, *cells))
    return Column(width, [pad + text if right else text + pad for text, pad in pairs])


def _width(columns: list[Column]) -> int:
    return sum(column.width + 2 for column in columns) - 2


def _table(frame: "pd.DataFrame", room: int) -> list[str]:
    """Aligned lines. Columns that find no room go into further blocks, each led by the row's labels."""
    texts = {_plain(name): [_plain(str(cell)) for cell in frame[name]] for name in frame.columns}
    columns = [_column(*pair, narrow=False) for pair in texts.items()]
    if _width(columns) > room:
        columns = [_column(*pair, narrow=True) for pair in texts.items()]
    labels = columns[: len(list(takewhile(_LABELS.__contains__, texts)))]
    blocks = [list(labels)]
    for column in columns[len(labels) :]:
        if _width([*blocks[-1], column]) > room and len(blocks[-1]) > len(labels):
            blocks.append(list(labels))
        blocks[-1].append(column)
    lines = []
    for block in filter(None, blocks):
        height = max(len(column.lines) for column in block)
        filled = ([" " * column.width] * (height - len(column.lines)) + column.lines for column in block)
        rows, head = ["  ".join(row).rstrip() for row in zip(*filled, strict=True)], height - len(frame) - 1
        lines += [*(typer.style(row, bold=True) for row in rows[:head]), *rows[head:], ""]
    return lines


def write(part: "str | pd.DataFrame") -> None:
    """A paragraph or a table on standard output, fitted to the width where that is a terminal."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    emit(_paragraph(part, sys.stdout) if isinstance(part, str) else "\n".join(_table(part, room)))


def emit(text: str) -> None:
    """Text on standard output. A reader that has had enough, such as `head`, is no failure."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        typer.echo(text.encode(encoding, "backslashreplace").decode(encoding))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(result: "Result") -> None:
    """Print a result, and end with its exit status."""
    for part in result.summary():
        write(part)
    finish(result.failures)


def finish(failures: Sequence[object]) -> None:
    raise typer.Exit(1 if failures else 0)
