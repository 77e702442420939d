"""Small tables that are not price histories, such as positions, with the same tolerance for how they were saved."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tailfan.core.errors import InputError
from tailfan.core.files import expanded
from tailfan.data.options import ReadOptions
from tailfan.data.reader import files, symbols
from tailfan.data.reader.cells import Column, Sheet, is_text, quoted, tidy
from tailfan.data.reader.frames import read_frame
from tailfan.data.reader.names import fold, meaning
from tailfan.data.reader.numbers import decimal_mark, holds_numbers, parse_numbers
from tailfan.data.reader.sources import check_options
from tailfan.data.reader.stamps import holds_dates, parse_stamps

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    source: Any,
    options: ReadOptions,
    text: tuple[str, ...] = (),
    amounts: tuple[str, ...] = (),
    needed: Callable[[str], bool] = bool,
) -> "pd.DataFrame":
    """A file or a frame as a frame of numbers, dates and text, indexed by row number in the file.

    Names are in lower case, and numbers from "1" where there is no header; `attrs["headings"]` has them as
    written. Symbol columns and those named in `text` stay text. Those named in `amounts` are sums of money, so
    "10,000" there is ten thousand. Blank rows and unnamed blank columns are dropped. A stray cell among numbers or
    dates is an error if the column's name is `needed`, and else leaves that column as text.
    """
    import pandas as pd

    check_options(options)
    is_path = isinstance(source, str | os.PathLike)
    with files.naming(str(source) if is_path else "frame"):
        sheet = files.sheets(files.load(expanded(source)), dated=False)[0][1] if is_path else read_frame(source)
        if sheet.findings:
            raise InputError(sheet.findings[0].message.replace("were left out", "cannot be read"))
        columns, headings = {}, {}
        for index, (heading, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
            name = heading.strip().lower() or str(index + 1)
            headings[name] = heading
            if name in columns and needed(name):
                raise InputError(f"has two columns named {quoted(name)}")
            if fold(name) in map(fold, text) or (meaning(name)[0] == "symbol" and meaning(name)[1] < 2):
                columns[name] = _text(column)
            elif heading or column.null_count < len(column):
                try:
                    columns[name] = _parsed(sheet, name, column, options, large=fold(name) in map(fold, amounts))
                except InputError:
                    if needed(name):
                        raise
                    columns[name] = _text(column)
    frame = pd.DataFrame(columns)
    frame.attrs["headings"] = headings
    return frame.set_axis(frame.index + sheet.first).dropna(how="all")


def _text(column: Column) -> np.ndarray:
    names, codes = symbols.labels(column)
    return np.array([name or None for name in names], dtype=object)[codes]


def _parsed(sheet: Sheet, name: str, column: Column, options: ReadOptions, *, large: bool) -> np.ndarray:
    if holds_dates(column) and (meaning(name)[0] == "date" or not holds_numbers(column)):
        values = parse_stamps(column, options.date_order).times
    elif large or holds_numbers(column):
        mark = decimal_mark(column, sheet.columns, options.decimal, sheet.decimal, large=large)
        values = parse_numbers(column, mark).values
    else:
        return _text(column)
    missing = (tidy(column) if is_text(column) else column).is_null(nan_is_null=True).to_numpy()
    if len(stray := np.flatnonzero(np.isnan(values) & ~missing)):
        cell = quoted(column[stray[0]].as_py())
        raise InputError(f"cannot read {cell} in column {quoted(name)}, row {sheet.first + stray[0]}")
    return values
