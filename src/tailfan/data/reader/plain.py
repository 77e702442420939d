"""Small tables that are not price histories, such as positions, with the same tolerance for how they were saved."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import files, symbols
from tailfan.data.reader.cells import Column, is_text, quoted, tidy
from tailfan.data.reader.frames import read_frame
from tailfan.data.reader.names import fold, meaning
from tailfan.data.reader.numbers import decimal_mark, holds_numbers, parse_numbers
from tailfan.data.reader.sources import check_options
from tailfan.data.reader.stamps import holds_dates, parse_stamps

if TYPE_CHECKING:
    import pandas as pd


def read_table(source: Any, options: ReadOptions, text: tuple[str, ...] = ()) -> "pd.DataFrame":
    """A file or a frame as a frame of numbers, dates and text, indexed by row number in the file.

    Names are in lower case, and numbers from "1" where there is no header. Symbol columns and those named in `text`
    stay text. Blank rows and columns are dropped. A stray cell among numbers or dates is an error.
    """
    import pandas as pd

    check_options(options)
    is_path = isinstance(source, str | os.PathLike)
    with files.naming(str(source) if is_path else "frame"):
        if is_path:
            sheet = files.sheets(files.load(Path(source).expanduser()), dated=False)[0][1]
        else:
            sheet = read_frame(source)
        if sheet.findings:
            raise InputError(sheet.findings[0].message.replace("were left out", "cannot be read"))
        columns = {}
        for index, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
            name = name.strip().lower() or str(index + 1)
            if name in columns:
                raise InputError(f"has two columns named {quoted(name)}")
            values: np.ndarray
            if fold(name) in map(fold, text) or meaning(name) in (("symbol", 0), ("symbol", 1)):
                columns[name] = _text(column)
                continue
            if holds_dates(column) and (meaning(name)[0] == "date" or not holds_numbers(column)):
                values = parse_stamps(column, options.date_order).times
            elif holds_numbers(column):
                values = parse_numbers(
                    column, decimal_mark(column, sheet.columns, options.decimal, sheet.decimal)
                ).values
            else:
                columns[name] = _text(column)
                continue
            filled = (tidy(column) if is_text(column) else column).is_null(nan_is_null=True).to_numpy() == 0
            for row in np.flatnonzero(np.isnan(values) & filled)[:1]:
                cell = quoted(column[row].as_py())
                raise InputError(f"cannot read {cell} in column {quoted(name)}, row {sheet.first + row}")
            if filled.any() or sheet.names[index]:
                columns[name] = values
    frame = pd.DataFrame(columns)
    return frame.set_axis(frame.index + sheet.first).dropna(how="all")


def _text(column: Column) -> np.ndarray:
    names, codes = symbols.labels(column)
    return np.array([name or None for name in names], dtype=object)[codes]
