"""The commands that deal with prices alone."""

import json
from typing import Annotated, Any

from typer import Argument, Option

import tailfan
from tailfan.cli.options import READING, Demo, Folder, Report, Sources, taking
from tailfan.cli.terminal import emit, finish, say, show


@taking(READING)
def inspect(
    sources: Sources = None,
    demo: Demo = False,
    as_json: Annotated[bool, Option("--json", help="Print an object per symbol, with every date.")] = False,
    report: Report = None,
    **options: Any,
) -> None:
    """Show what was read and what was repaired."""
    result = tailfan.inspect(sources, demo=demo, report=report, **options)
    if as_json:
        emit(json.dumps(result.records(), indent=1))
        finish(result.failures)
    show(result)


def fetch(
    symbols: Annotated[list[str], Argument(metavar="SYMBOL...", help="Yahoo's symbols, such as FSR.JO.")],
    out: Folder,
    start: Annotated[str | None, Option(metavar="DATE", help="The first date.  [default: all history]")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last date, included.")] = None,
    interval: Annotated[str, Option(metavar="SIZE", help="The bar size, such as 1d or 30min.")] = "1d",
) -> None:
    """Download prices from Yahoo, a file for each symbol."""
    result = tailfan.fetch(symbols, out, start=start, end=end, interval=interval)
    for failure in result.failures:
        say(str(failure))
    show(result)
