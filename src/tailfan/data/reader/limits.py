"""How much input is accepted. A panel of 5,000 shares over 20 years is 25 million rows and under 3 GB of text."""

from tailfan.core.errors import InputError

BYTES = 4 * 2**30
ROWS = 40_000_000
COLUMNS = 60_000
CELLS = 400_000_000
WORKBOOK_BYTES = 2**29
WORKBOOK_CELLS = 20_000_000
EXPANSION = 200
SMALL = 2**26


def check(count: int, limit: int, what: str) -> None:
    """Refuse more than `limit` of `what`."""
    if count > limit:
        raise InputError(f"is past the limit of {limit:,} {what}")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is too long or too wide."""
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")


def check_unpacked(size: int, packed: int) -> None:
    """Refuse data that unpacks past the size limit, or far further than any table of prices does."""
    check(size, BYTES, "bytes after decompression")
    if size > SMALL:
        check(size // max(packed, 1), EXPANSION, "times its own size after decompression")
