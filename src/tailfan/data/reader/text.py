"""Delimited text, in any encoding and with any separator, as a sheet."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from tailfan.core.bars import Finding
from tailfan.core.errors import InputError
from tailfan.data.reader import limits
from tailfan.data.reader.cells import Sheet
from tailfan.data.reader.header import HEAD, Header, Row, find_header
from tailfan.data.reader.names import meaning
from tailfan.data.reader.stamps import is_date

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_SEPARATORS = "\t;|,"
_LONGEST_LINE = 2**22


def _utf8(data: bytes) -> bytes:
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if match is None:
        raise InputError("is not text, Parquet or a workbook; save it as CSV in UTF-8")
    return data if match.encoding in ("ascii", "utf_8") and not match.bom else str(match).encode()


def _cells(line: str, separator: str) -> Row:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines evenly. A comma comes last, since it may be a decimal mark."""
    lines = [re.sub(r'"[^"]*"', "", line[:2000]) for line in lines if line.strip()]
    lines = lines[-30:]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line.strip() for line in lines) > len(lines):
            return separator
    best = max(_SEPARATORS, key=lambda separator: sum(separator in line for line in lines))
    return best if any(best in line for line in lines) else " "


def read_text(data: bytes, *, dated: bool) -> Sheet:
    """The table in `data`, with every cell as text."""
    data = _utf8(data)
    if b"\n" not in data[:_LONGEST_LINE]:
        data = data.replace(b"\r", b"\n")
    raw = _head(data)
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in raw]
    if re.match(r"\s*(<(!doctype|html|\?xml)|[\[{]\s*[\"{\[])", "".join(lines[:3]), re.IGNORECASE):
        raise InputError("is a web page, XML or JSON, not a table; export it as CSV")
    separator = _separator(lines)
    if separator == " " and not dated and not all(" " in line for line in lines if line):
        separator = ";"
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +(?=[ \r\n])", b"", data)
    elif any(f'{separator} "' in line for line in lines):
        data = re.sub(rb'(?<=[,;|\t]) +"', b'"', data)
    raw = _head(data)
    rows = [_cells(line.decode(errors="replace"), separator) for line in raw]
    header = find_header(rows, dated=dated)
    if header is None or (not any(map(any, rows[header.start :])) and len(rows) < HEAD):
        raise InputError("has no rows of data")
    body = [row for row in rows[header.start :] if any(row)] or [header.names]
    width = Counter(map(len, body)).most_common(1)[0][0]
    names = _aligned(header, body, width)
    width = max(width, max((index + 1 for index, name in enumerate(names) if name), default=0))
    limits.check_shape(
        data.count(b"\n") - header.start if len(data) > min(limits.ROWS, limits.CELLS // width) else 0, width
    )
    table, findings = _body(data, sum(map(len, raw[: header.start])), separator, width, header.start + 1)
    names = (names + [""] * width)[:width]
    owners = header.owners and (header.owners + [""] * width)[:width]
    return Sheet(names, table.columns, owners, header.start + 1, None if separator == ";" else ".", findings)


def _head(data: bytes) -> list[bytes]:
    stream = io.BytesIO(data)
    lines = list(islice(iter(lambda: stream.readline(_LONGEST_LINE + 1), b""), HEAD))
    limits.check(max(map(len, lines), default=0), _LONGEST_LINE, "bytes in a line")
    return lines


def _aligned(header: Header, body: list[Row], width: int) -> Row:
    """The names over the right columns. R leaves out the name of its first column."""
    names = header.names
    if not names or 2 * sum(any(row[len(names) :]) for row in body) <= len(body):
        return names
    if width == len(names) + 1 and not (meaning(names[0])[0] in ("date", "time") and is_date(body[0][0])):
        dates = [index for index, cell in enumerate(body[0]) if is_date(cell)]
        if dates and (dates[0] == 0 or meaning(names[dates[0] - 1])[0] == "date"):
            return ["", *names]
    raise InputError(
        f"line {header.start + 1} has {width} cells under a header of {len(names)}; "
        "a number that holds the separator needs quotes"
    )


def _body(data: bytes, offset: int, separator: str, width: int, first: int) -> tuple[pa.Table, tuple[Finding, ...]]:
    """Every line from `offset` on as one row. A line whose cells cannot be matched to the columns is left blank."""
    names = [str(index) for index in range(width)]
    quotes = data.find(b'"', offset) >= 0
    uneven: dict[int, Row] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = _cells(row.text, separator)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data).slice(offset)),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=max(2**22, 4096 * width)),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=quotes, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=["", "null"], strings_can_be_null=True
        ),
    )
    total = len(table) + len(uneven)
    if quotes and data.count(b'"', offset) % 2 and total < data.count(b"\n", offset):
        raise InputError("has a quotation mark that is never closed")
    if not uneven:
        return table, ()
    lengths = Counter(map(len, uneven.values()))
    # One short line may have been cut off or lost a cell; many alike have only left out empty cells at the end.
    broken = [
        index
        for index, row in uneven.items()
        if any(row[width:]) or (len(row) < width and lengths[len(row)] < 3 and sum(map(bool, row)) > 1)
    ]
    uneven.update({index: [] for index in broken})
    cells = zip(*((row + [""] * width)[:width] for row in uneven.values()), strict=True)
    mended = pa.table([pa.array([cell or None for cell in column], pa.string()) for column in cells], names)
    is_uneven = np.zeros(total, dtype=bool)
    is_uneven[list(uneven)] = True
    order = np.where(is_uneven, len(table) + is_uneven.cumsum(), (~is_uneven).cumsum()) - 1
    table = pa.concat_tables([table, mended]).take(order)
    if not broken:
        return table, ()
    message = f"{len(broken)} line(s) without {width} cells were left out, first line {first + broken[0]}"
    return table, (Finding("unreadable", message),)
