"""A positions file: what is held of each symbol, in value or in shares."""

import os
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailfan.core.errors import InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_table
from tailfan.data.reader.cells import quoted
from tailfan.data.reader.names import CURRENCIES, fold, meaning

# Within a field, an earlier name is preferred.
_NAMES = {
    "value": "value marketvalue mktvalue mktval positionvalue currentvalue mv exposure notional amount wert",
    "shares": "shares quantity qty units numberofshares noofshares sharesheld",
    "weight": "weight weights weighting allocation",
    "currency": "currency ccy curr moneda moeda devise wahrung",
    "price_unit": "priceunit pricecurrency",
    "side": "side longshort direction",
}
_SIDES = {"long": 1, "l": 1, "buy": 1, "b": 1, "short": -1, "s": -1, "sell": -1}
_SIGN = re.compile(
    rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))})(?![A-Za-z])"
)


@dataclass(frozen=True)
class Lot:
    """One row. It has a `value` or else `shares`; a short is negative.

    The units are as written, or "": `sign` beside the value or in its heading, and the others in their own columns.
    """

    row: int
    symbol: str
    value: float | None
    shares: float | None
    sign: str
    currency: str
    price_unit: str


def read_positions(source: Any, options: ReadOptions) -> tuple[str, list[Lot]]:
    """The source's name and its rows. It is a file, a frame, or a mapping or series from symbol to value."""
    name = str(source) if isinstance(source, str | os.PathLike) else "positions"
    if isinstance(source, dict | pd.Series):
        heading = source.name if isinstance(source, pd.Series) and source.name in _NAMES else "value"
        source = pd.DataFrame([(str(key), held) for key, held in source.items()], columns=["symbol", heading])
    columns = _columns(name, read_table(source, options, needed=lambda _: False))
    money = tuple(column for column in columns.values() if "value" in fold(column))
    table = read_table(source, options, (columns["symbol"],), money, lambda column: column in columns.values())
    cells = {field: table[column].dropna().to_dict() for field, column in columns.items()}
    for field in columns.keys() & {"value", "shares"}:
        for row, cell in cells[field].items():
            if not isinstance(cell, float):
                raise InputError(f"{name}: {quoted(cell)} in column {quoted(columns[field])}, row {row} is no number")
    written = _written_units(source, options, columns["value"]) if "value" in columns else {}
    lots: list[Lot] = []
    for row in table.index:
        own = {field: values[row] for field, values in cells.items() if row in values}
        symbol, amount = own.get("symbol", ""), own.get("value", own.get("shares"))
        if fold(symbol) in ("", "total", "totals", "sum", "grandtotal") and _is_total(own.get("value"), lots):
            continue
        if not symbol or amount is None:
            raise InputError(f"{name}: row {row} has no {f'amount of {symbol}' if symbol else 'symbol'}")
        if side := own.get("side"):
            if (sign := _SIDES.get(fold(str(side)))) is None or (sign > 0 > amount):
                raise InputError(f"{name}: row {row} holds {amount:g} {quoted(side)}; write long or short to match")
            amount = sign * abs(amount)
        value, shares = (amount, None) if "value" in own else (None, amount)
        units = (str(own.get(field, "")) for field in ("currency", "price_unit"))
        lots.append(Lot(row, symbol, value, shares, written.get(row, ""), *units))
    if not lots:
        raise InputError(f"{name}: has no positions")
    return name, lots


def _columns(name: str, table: pd.DataFrame) -> dict[str, str]:
    """The column that holds each field. Two columns without a header are the symbol and the value."""
    if list(table.columns) == ["1", "2"]:
        return {"symbol": "1", "value": "2"}
    bare = {fold(re.sub(r"[(\[].*[)\]]|[\s_](in )?[a-z]{3}$", "", column)): column for column in table.columns[::-1]}
    bare |= {fold(column): column for column in table.columns}
    found = {field: [bare[word] for word in words.split() if word in bare] for field, words in _NAMES.items()}
    columns = {field: names[0] for field, names in found.items() if names}
    if (weight := columns.pop("weight", None)) and not columns.keys() & {"value", "shares"}:
        columns["value"] = weight
    symbols = sorted(
        (column for column in table.columns if meaning(column)[0] == "symbol" or column == "1"),
        key=lambda column: (column == "1", meaning(column)[1]),
    )
    if not symbols or not columns.keys() & {"value", "shares"}:
        has = ", ".join(map(quoted, table.columns[:8])) or "none"
        raise InputError(f"{name}: needs the columns symbol and either value or shares, but has {has}")
    for column in table.columns:
        if table[column].dtype.kind == "M" and meaning(column) == ("date", 0) and _repeats(table, symbols[0], column):
            raise InputError(f"{name}: seems to hold positions on several dates; keep one, or drop the date column")
    return columns | {"symbol": symbols[0]}


def _repeats(table: pd.DataFrame, symbol: str, date: str) -> bool:
    return bool(table.groupby(symbol)[date].nunique().max() > 1)


def _written_units(source: Any, options: ReadOptions, column: str) -> dict[int, str]:
    """The currency sign in each cell of a column, or else in its name."""
    table = read_table(source, options, (column,), needed=lambda _: False)
    words, cells = re.split(r"[\s_()\[\]]+", table.attrs["headings"][column])[1:], table[column].dropna()
    heading = next((sign for word in words for sign in (word, word.upper()) if sign in CURRENCIES), "")
    return {row: found[0] if (found := _SIGN.search(cell)) else heading for row, cell in cells.items()}


def _is_total(value: float | None, lots: list[Lot]) -> bool:
    """Whether a row without a symbol of its own only sums up those above it, to within rounding."""
    values = np.array([lot.value or 0.0 for lot in lots])
    if value is None:
        return bool(values.any())
    return bool(np.isclose(value, [values.sum(), np.abs(values).sum()], atol=1e-3 * np.abs(values).sum()).any())
