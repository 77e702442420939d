"""The lines under a header as columns, with one row a line so that messages can point to it."""

import csv
import mmap
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tailfan.core.bars import Finding
from tailfan.core.errors import InputError
from tailfan.data.reader.cells import Column
from tailfan.data.reader.header import Row
from tailfan.data.reader.names import VALUES, meanings

Data = bytes | mmap.mmap

_NULLS = ["", "null"]
_STAMPS = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?\n)+")
_FIGURES = re.compile(r"(?:(?:-?\d+(?:\.\d+)?|null)?\n)+")
_DECIMALS = re.compile(r"\.(?:\d\d?|\d{4,})\n")


def split_line(line: str, separator: str) -> Row:
    if '"' in line:
        with suppress(csv.Error):
            return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
    return list(map(str.strip, line.split(separator)))


def plain_types(names: Row, rows: list[Row], *, bare: bool) -> dict[int, pa.DataType]:
    """The columns whose first rows are ISO stamps, or numbers in which a point can only be a decimal point.

    `bare` says that cells are separated by commas and unquoted, so that none can use a decimal comma.
    """
    types = {}
    even = [row for row in rows if len(row) == len(names)]
    for index, (cells, (field, _)) in enumerate(zip(zip(*even, strict=True), meanings(names), strict=False)):
        text = "\n".join(cells) + "\n"
        if _STAMPS.fullmatch(text):
            types[index] = pa.timestamp("ns")
        elif field != "symbol" and _FIGURES.fullmatch(text):
            if _DECIMALS.search(text) or (bare and field in VALUES):
                types[index] = pa.float64()
            elif field in VALUES and "." not in text:
                types[index] = pa.int64()
    return types


def read_body(
    data: Data, offset: int, first: int, separator: str, width: int, types: dict[int, pa.DataType]
) -> tuple[list[Column], tuple[Finding, ...]]:
    """The columns from byte `offset`, which is line `first`. `types` are tried, and given up if any cell differs."""
    names = [str(index) for index in range(width)]
    quotes = data.find(b'"', offset) >= 0
    uneven: dict[int, Row] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = split_line(row.text, separator)
        return "skip"

    def parse(types: dict[int, pa.DataType], handler: Callable | None) -> pa.Table:
        threads = handler is None and len(data) > 2**20  # Threads would leave the handler without line numbers.
        block = max(2**20 if handler is None else 2**23, 4096 * width)
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(offset)),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quotes, ignore_empty_lines=False, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(
                column_types={name: types.get(index, pa.string()) for index, name in enumerate(names)},
                null_values=_NULLS,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    try:
        table = parse(types, None)
    except pa.ArrowInvalid:
        table = parse({}, keep)
    if quotes and _swallowed(len(table) + len(uneven), np.frombuffer(data, np.uint8, offset=offset)):
        raise InputError("has a quotation mark that is never closed")
    return _mended(table, uneven, first) if uneven else (table.columns, ())


def _swallowed(rows: int, body: np.ndarray) -> bool:
    """Whether an open quotation mark took in the lines after it. A note that spans lines has its closing mark."""
    return np.count_nonzero(body == ord('"')) % 2 == 1 and bool(rows < np.count_nonzero(body == ord("\n")))


def _mended(table: pa.Table, uneven: dict[int, Row], first: int) -> tuple[list[Column], tuple[Finding, ...]]:
    """Put lines with too many or too few cells back in place, blank if their cells cannot be matched to columns."""
    width = table.num_columns
    lengths = Counter(map(len, uneven.values()))
    # One short line may have been cut off or lost a cell; many alike have only left out empty cells at the end.
    broken = [
        index
        for index, row in uneven.items()
        if any(row[width:]) or (len(row) < width and lengths[len(row)] < 3 and sum(map(bool, row)) > 1)
    ]
    rows: dict[int, Row] = uneven | {index: [] for index in broken}
    cells = zip(*((row + [""] * width)[:width] for row in rows.values()), strict=True)
    extra = pa.table([pa.array([cell or None for cell in column], pa.string()) for column in cells], table.column_names)
    is_uneven = np.zeros(len(table) + len(rows), dtype=bool)
    is_uneven[list(rows)] = True
    order = np.where(is_uneven, len(table) + is_uneven.cumsum(), (~is_uneven).cumsum()) - 1
    columns = pa.concat_tables([table, extra]).take(order).columns
    if not broken:
        return columns, ()
    message = f"{len(broken)} line(s) without {width} cells were left out, first line {first + broken[0]}"
    return columns, (Finding("unreadable", message),)
