"""The worksheets of an Excel or OpenDocument workbook, as sheets."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from tailfan.core.errors import InputError
from tailfan.data.reader import limits
from tailfan.data.reader.cells import Sheet, as_text
from tailfan.data.reader.header import HEAD, find_header
from tailfan.data.reader.text import read_text


def _check_size(data: bytes) -> None:
    """A worksheet is held as a full rectangle, so one far-off cell costs as much as filling every cell up to it."""
    limits.check(len(data), limits.WORKBOOK_BYTES, "bytes in a workbook")
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.WORKBOOK_BYTES, "bytes in a workbook after decompression")
        limits.check_unpacked(size, len(data))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                rows = max(map(int, re.findall(rb'<row r="(\d{1,9})"', xml)), default=0)
                wide = set(re.findall(rb'<c r="([A-Z]{2,3})\d[^>/]*>', xml))
                columns = max((sum((c - 64) * 26**i for i, c in enumerate(ref[::-1])) for ref in wide), default=1)
                limits.check(rows * columns, limits.WORKBOOK_CELLS, "cells in a worksheet")


def read_workbook(data: bytes, *, dated: bool) -> Iterator[tuple[str, Sheet]]:
    """The name and the table of each visible worksheet that holds one."""
    _check_size(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
                continue
            worksheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = [
                [cell.value if isinstance(cell, CellError) else as_text(cell) for cell in row]
                for row in worksheet.to_python(preserve_errors=True)
            ]
            if rows and len(rows[0]) == 1 and dated:  # the lines of a CSV file, each in one cell
                with suppress(InputError):
                    yield about.name, read_text("\n".join(row[0] for row in rows).encode() + b"\n", dated=dated)
                continue
            header = find_header(rows[:HEAD], dated=dated)
            if header and worksheet.start and header.start < len(rows):
                columns = [
                    pa.chunked_array([[cell or None for cell in cells]], pa.string())
                    for cells in zip(*rows[header.start :], strict=True)
                ]
                names = header.names or [""] * len(columns)
                yield about.name, Sheet(names, columns, header.owners, worksheet.start[0] + header.start + 1)
    except CalamineError as error:
        raise InputError(f"is not a readable workbook: {error}") from error
