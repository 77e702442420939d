"""Columns of cells as Arrow arrays, and the sheet that holds them."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.core.bars import Finding

Column: TypeAlias = pa.ChunkedArray

_NULLS = r"(?i)^(|[-–—.?*]+|null|none|nil|nat?|nan|#?n[/.]?[adv]\.?( .*)?|<na>|k\.a\.|s/d|b/d|missing|\\n)$"  # noqa: RUF001


@dataclass(frozen=True)
class Sheet:
    """The body of a table under its header.

    `names` is empty text where a column has no name, and `owners` gives each column's symbol where the header does.
    `first` is the line of the first row. `decimal` is the mark that this kind of file usually has, and `proved` the
    mark that its typed columns were written with. `places` gives each row's distance from `first`, if rows were merged.
    """

    names: list[str]
    columns: list[Column]
    owners: list[str] | None = None
    first: int = 1
    decimal: str | None = "."
    findings: tuple[Finding, ...] = ()
    proved: str | None = None
    places: np.ndarray | None = None

    def line(self, row: int) -> int:
        """Where a row is in the file."""
        return self.first + int(row if self.places is None else self.places[row])

    def texts(self, index: int) -> list[str]:
        """Some filled cells from all along a column."""
        return tidy(sample(self.columns[index], 40).cast(pa.string())).drop_null().to_pylist()

    def listed(self, indices: list[int]) -> str:
        """Columns as a message names them."""
        names = [quoted(self.names[index]) if self.names[index] else f"column {index + 1}" for index in indices[:8]]
        return ", ".join(names) + ", ..." * (len(indices) > 8)

    def count(self, indices: list[int]) -> int:
        """How many different rows some columns hold."""
        keys = list(map(str, range(len(indices))))
        return len(pa.table([self.columns[index] for index in indices], keys).group_by(keys).aggregate([]))


def is_text(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string())


def tidy(column: Column) -> Column:
    """Text without padding or wide forms, and null where it holds a marker for a missing value."""
    if not pc.all(pc.string_is_ascii(column), min_count=0).as_py():
        column = pc.replace_substring(pc.utf8_normalize(column, "NFKC"), "\N{MINUS SIGN}", "-")
    column = pc.utf8_trim(column, " \t\r\n\"'=\u200b\u200e\ufeff")
    return pc.if_else(pc.match_substring_regex(column, _NULLS), pa.scalar(None, column.type), column)


def sample(column: Column, size: int = 200) -> Column:
    """About `size` cells from all along a column."""
    if len(column) <= size:
        return column
    starts = ((len(column) - size // 4) * part // 3 for part in range(4))
    return pa.chunked_array([chunk for start in starts for chunk in column.slice(start, size // 4).chunks])


def distinct(column: Column) -> tuple[list[str], np.ndarray]:
    """The different cells of a column as text, in order of appearance, and each row's place among them."""
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    return [text or "" for text in encoded.dictionary.cast(pa.string()).to_pylist()], encoded.indices.to_numpy()


def quoted(text: object) -> str:
    """A user's cell, short and safe to print."""
    return repr(str(text)[:40])


def as_text(cell: object) -> str:
    """A typed cell among text. A fraction gets an exponent, which reads the same under either decimal mark."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.16e}"
    return "" if cell is None else str(cell).strip()
