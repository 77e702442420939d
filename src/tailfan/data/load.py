"""From sources to validated bars."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pyarrow as pa

from tailfan.core.bars import Bars, Finding
from tailfan.core.errors import Failure, InputError
from tailfan.data.build import build, check
from tailfan.data.options import ReadOptions
from tailfan.data.outside import attach, read_outside
from tailfan.data.reader import read_prices
from tailfan.data.table import Table, joined

Source: TypeAlias = Any
_DEFAULTS = ReadOptions()


def load(
    sources: Sequence[Source], options: ReadOptions = _DEFAULTS, outside: Sequence[Source] = ()
) -> tuple[list[Bars], list[Failure]]:
    """Every usable symbol's bars, sorted by symbol, and the symbols that were left out."""
    check(options)
    series = read_outside(outside, options)
    tables: dict[str, list[Table]] = defaultdict(list)
    failures: list[Failure] = []
    for source in sources:
        read, failed = read_prices(source, options)
        failures += failed
        for table in read:
            tables[table.symbol].append(table)
    panel = []
    for symbol in sorted(tables):
        parts = tables.pop(symbol)
        try:
            bars = build(_join(parts), options)
        except InputError as error:
            failures.append(Failure(_sources(parts), symbol, str(error)))
        else:
            panel.append(attach(bars, series) if series else bars)
    # Arrow keeps the memory that it parsed in, which for a large file is more than the bars take.
    pa.default_memory_pool().release_unused()
    if not panel:
        others = f" (and {len(failures) - 1:,} more could not be used)" if len(failures) > 1 else ""
        raise InputError(f"{failures[0]}{others}" if failures else "no prices were given")
    return panel, failures


def _sources(parts: list[Table]) -> str:
    names = list(dict.fromkeys(part.source for part in parts))
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} other files"


def _join(parts: list[Table]) -> Table:
    """One symbol's rows from all its sources."""
    if len(parts) == 1:
        return parts[0]
    if len({(frozenset(part.columns), part.zone, part.unit) for part in parts}) > 1:
        raise InputError("is given more than once, with different columns, time zones or units: keep or rename one")
    table = joined(parts, _sources(parts))
    note = Finding("joined", f"joined the rows of {len(parts):,} sources", repaired=False)
    return replace(table, findings=(*table.findings, note))
