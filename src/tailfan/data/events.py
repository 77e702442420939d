"""Dates that are known ahead, such as results days and rate decisions."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tailfan.core.bars import Bars, Finding
from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_table
from tailfan.data.reader.names import fold, meaning

MOST_KINDS = 8
_EVERY_SYMBOL = ""
_KIND = ("kind", "event", "type", "eventtype", "category")


def _rows(source: Any, options: ReadOptions) -> tuple[str, list[tuple[str, str, Any]]]:
    """The source's name, and the kind, symbol and date of each row."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "events"
    table = read_table(source, options, _KIND, needed=lambda column: meaning(column)[0] == "date" or column == "1")
    dates = [column for column in table if table[column].dtype.kind == "M"]
    dates = [column for column in dates if fold(column) == "date"] or dates
    if not dates:
        read_table(source, options)  # names the cell, if a stray one is the cause
    if len(dates) != 1:
        raise InputError(f"{name}: needs one column of dates, or one named date, but has {len(dates)}")
    if table[dates[0]].isna().any():
        raise InputError(f"{name}: row {table[dates[0]].isna().idxmax()} has no date")
    named = {"symbol": sorted((one for one in table if meaning(one)[0] == "symbol"), key=meaning)}
    named["kind"] = [one for one in table if fold(one) in _KIND]
    usual = {"kind": Path(name).stem.lower(), "symbol": _EVERY_SYMBOL}
    kinds, symbols = (
        table[named[field][0]].fillna(usual[field]).astype(str) if named[field] else [usual[field]] * len(table)
        for field in ("kind", "symbol")
    )
    return name, list(zip(map(str.lower, kinds), map(str.upper, symbols), table[dates[0]].dt.date, strict=True))


def attach_events(panel: Sequence[Bars], sources: Sequence[Any], options: ReadOptions) -> list[Bars]:
    """The panel with each kind of event's dates. A row without a symbol is for all symbols."""
    dates: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    known = {_EVERY_SYMBOL, *(bars.symbol.upper() for bars in panel)}
    for source in sources:
        name, rows = _rows(source, options)
        if not any(symbol in known for _, symbol, _ in rows):
            raise InputError(f"{name}: none of its symbols is among the prices', such as {panel[0].symbol}")
        for kind, symbol, date in rows:
            dates[kind][symbol].append(date)
        if len(dates) > MOST_KINDS:
            raise InputError(f"{name}: has over {MOST_KINDS} kinds of event; give those that are alike one name")
    attached = []
    for bars in panel:
        own = {kind: [*listed[_EVERY_SYMBOL], *listed[bars.symbol.upper()]] for kind, listed in dates.items()}
        events = {kind: np.unique(np.array(days, "datetime64[D]")) for kind, days in own.items()}
        ended = [kind for kind, days in events.items() if len(days) and days[-1] < bars.days[-1] - 100]
        findings = [
            Finding("events-ended", f"the {kind} dates end on {events[kind][-1]}", repaired=False) for kind in ended
        ]
        attached.append(replace(bars, events=events, findings=(*bars.findings, *findings)))
    return attached
