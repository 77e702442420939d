"""Frames and Parquet files, as sheets."""

from typing import Any

import pyarrow as pa

from tailfan.core.errors import InputError
from tailfan.data.reader import limits
from tailfan.data.reader.cells import Column, Sheet, as_text
from tailfan.data.reader.names import VALUES, meaning


def read_frame(frame: Any) -> Sheet:
    """A pandas frame or series with its index, or anything that Arrow can read, such as a Polars frame."""
    if hasattr(frame, "iloc"):
        return _from_pandas(frame.to_frame("close" if frame.name is None else frame.name) if frame.ndim == 1 else frame)
    if hasattr(frame, "collect"):
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
        raise InputError(f"expected a path or a pandas or Polars frame, not {type(frame).__name__}")
    table = pa.table(frame)
    limits.check_shape(*table.shape)
    return Sheet(table.column_names, [_simple(column) for column in table.columns])


def read_parquet(data: bytes) -> Sheet:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    about = file.metadata
    limits.check_shape(about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.check(size, limits.BYTES, "bytes after decompression")
    table = file.read()
    return read_frame(table.to_pandas() if b"pandas.period" in table.schema.serialize().to_pybytes() else table)


def _simple(column: Column) -> Column:
    """A column as text, numbers or stamps; empty if it is none of these."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        chunks = [chunk.dictionary.cast(pa.string()).take(chunk.indices) for chunk in column.chunks]
        return pa.chunked_array(chunks, pa.string())
    if pa.types.is_decimal(kind):
        return column.cast(pa.float64())
    if pa.types.is_string_view(kind) or pa.types.is_large_string(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.string())
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_duration(kind):
        return pa.chunked_array([pa.nulls(len(column))])
    return column


def _column(values: Any) -> Column:
    if str(values.dtype).startswith("period"):
        values = values.array.to_timestamp()
    # Arrow would move stamps with differing offsets to the first one's, and refuses cells of mixed types.
    if values.dtype == object:
        values = [None if missing else as_text(cell) for cell, missing in zip(values, values.isna(), strict=True)]
        return pa.chunked_array([values], pa.string())
    array = pa.array(values, from_pandas=True)
    return _simple(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def _from_pandas(frame: Any) -> Sheet:
    limits.check_shape(*frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu" or level.max() > 1e7]
    columns = [_column(values) for values in (*levels, *(values for _, values in frame.items()))]
    names = [str(level.name or "") for level in levels]
    rows = [[str(name) for name in frame.columns.get_level_values(level)] for level in range(frame.columns.nlevels)]
    rows.sort(key=lambda row: -sum(meaning(name)[0] in VALUES for name in row))
    if frame.columns.dtype.kind == "i" and list(frame.columns) == list(range(frame.shape[1])):
        rows = [[""] * frame.shape[1]]
    if len(rows) == 1:
        return Sheet(names + rows[0], columns)
    fields = [field or owner for field, owner in zip(rows[0], rows[1], strict=True)]
    return Sheet(names + fields, columns, [""] * len(names) + rows[1])
