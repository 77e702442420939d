"""Prices and other dated series from any source."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tailfan.core.errors import Failure, InputError
from tailfan.core.files import expanded
from tailfan.data import yahoo
from tailfan.data.options import ReadOptions
from tailfan.data.reader import files, limits
from tailfan.data.reader.days import ORDERS
from tailfan.data.reader.frames import read_frame
from tailfan.data.reader.names import meaning
from tailfan.data.reader.tables import to_tables
from tailfan.data.table import Table, joined

Result = tuple[list[Table], list[Failure]]


def read_prices(source: Any, options: ReadOptions) -> Result:
    """Each symbol's rows in a file, a folder, a frame or `yahoo:SYMBOL`, and the symbols or files that failed."""
    return _read(source, options, series=False)


def read_series(source: Any, options: ReadOptions) -> list[Table]:
    """Each dated series in `source`, with its value in "close". The value may have any name and any sign."""
    tables, failures = _read(source, options, series=True)
    if failures:
        raise InputError(str(failures[0]))
    return [replace(table, columns={"close": table.columns["close"]}) for table in tables]


def check_options(options: ReadOptions) -> None:
    if options.date_order not in (None, *ORDERS):
        raise InputError(f"--date-order must be dmy, mdy or ymd, not {options.date_order!r}")
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , and not {options.decimal!r}")


def _read(source: Any, options: ReadOptions, *, series: bool) -> Result:
    check_options(options)
    if isinstance(source, str) and source.lower().startswith("yahoo:"):
        frame = yahoo.download(source[6:], interval=yahoo.interval_for(options.interval))
        with files.naming(source):
            return to_tables(read_frame(frame), source, source[6:], options, series=series)
    if isinstance(source, str | os.PathLike):
        return _read_path(expanded(source), options, series=series)
    name = source.name if getattr(source, "ndim", 2) == 1 else None
    with files.naming("frame"):
        symbol = "frame" if name is None or meaning(str(name))[0] in ("close", "adj_close") else str(name)
        sheet = read_frame(source.rename("close") if name is not None else source)
        return to_tables(sheet, "frame", symbol, options, series=series)


def _read_path(path: Path, options: ReadOptions, *, series: bool) -> Result:
    with files.naming(str(path)):
        members = files.members(path)
    tables: list[Table] = []
    failures: list[Failure] = []
    rows = 0
    for name, load in members:
        try:
            with files.naming(name):
                found, failed = _read_file(name, load, options, series=series)
        except InputError as error:
            if len(members) == 1:
                raise
            found, failed = [], [Failure(name, "", str(error).removeprefix(f"{name}: "))]
        tables += found
        failures += failed
        rows += sum(len(table.times) for table in found)
        if len(members) > 1:
            with files.naming(str(path)):
                limits.check(rows, limits.ROWS, "rows")
    if not tables and not failures:
        raise InputError(f"{path}: holds forecasts, not prices")
    if not tables:
        raise InputError(f"{path}: none of its {len(members)} files can be read; {failures[0]}")
    tables, strays = _histories(tables, str(path))
    return tables, failures + strays


def _histories(tables: list[Table], source: str) -> Result:
    """One table a symbol, where a history is spread over several files, such as one a day or one a year.

    A list of holdings or trades beside the prices has dates, symbols and figures too, and must not join them.
    """
    groups: dict[tuple[str, str | None], list[Table]] = {}
    for table in tables:
        groups.setdefault((table.symbol, table.zone), []).append(table)
    histories, strays = [], []
    for parts in groups.values():
        best = max(parts, key=lambda part: part.standing)
        histories.append(joined([part for part in parts if part.standing == best.standing], source))
        reason = f"lacks the price columns of {best.source}, so it was not joined to it"
        strays += [Failure(part.source, part.symbol, reason) for part in parts if part.standing < best.standing]
    return histories, strays


def _read_file(source: str, load: files.Loader, options: ReadOptions, *, series: bool) -> Result:
    """Of a workbook's sheets, those without dates are notes. Several with prices are named for their symbols.

    A table of tailfan's own forecasts holds no prices.
    """
    results, errors = [], []
    for title, sheet in files.sheets(load(), dated=True):
        if {"origin", "target", "q0.5"} <= set(sheet.names):
            return [], []
        try:
            results.append((title, to_tables(sheet, source, files.stem(source), options, series=series)))
        except InputError as error:
            errors.append((len(sheet.columns[0]) if sheet.columns else 0, title, error))
    if not results:
        raise max(errors, key=lambda error: error[0])[2]
    tables = [
        replace(table, symbol=title) if len(results) > 1 and table.symbol == files.stem(source) else table
        for title, (found, _) in results
        for table in found
    ]
    failures = [failure for _, (_, failed) in results for failure in failed]
    failures += [Failure(source, title, str(error)) for _, title, error in errors if "no date column" not in str(error)]
    return tables, failures
