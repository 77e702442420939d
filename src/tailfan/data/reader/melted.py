"""Tables with one row a field, such as `date,symbol,variable,value`, as one row a bar."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.data.reader import limits, symbols
from tailfan.data.reader.cells import Sheet, distinct
from tailfan.data.reader.names import VALUES, meaning, meanings, split_name
from tailfan.data.reader.numbers import holds_numbers
from tailfan.data.reader.stamps import holds_dates


def unmelted(sheet: Sheet) -> Sheet:
    """`sheet` with a column for each field that its rows name, or as it is if they name none."""
    if (roles := _roles(sheet)) is None:
        return sheet
    keys, variable, value = roles
    labels, codes = symbols.labels(sheet.columns[variable])
    spellings: dict[str, str] = {}
    usual = [spellings.setdefault("".join(label.casefold().split()).rstrip("."), label) for label in labels]
    places = {name: place for place, name in enumerate(spellings.values())}
    names, fields = list(places), np.array([places[name] for name in usual])[codes]
    bars = _groups([distinct(sheet.columns[index])[1] for index in keys])
    # A field that is given twice starts a second row, which is then checked like any repeated row.
    bars = _groups([bars, _repeats(bars * len(names) + fields)])
    firsts = np.unique(bars, return_index=True)[1]
    limits.check_shape(len(firsts), len(names))
    rows = np.full((len(names), len(firsts)), -1)
    rows[fields, bars] = np.arange(len(bars))
    columns = [sheet.columns[index].take(firsts) for index in keys]
    columns += [sheet.columns[value].take(pa.array(taken, mask=taken < 0)) for taken in rows]
    return replace(sheet, names=[sheet.names[index] for index in keys] + names, columns=columns, places=firsts)


def _roles(sheet: Sheet) -> tuple[list[int], int, int] | None:
    """The columns that identify a bar, the one that names the field, and the one that holds its value."""
    if sheet.owners or not 3 <= len(sheet.names) <= 8:
        return None
    known = meanings(sheet.names)
    if ("close", 0) in known or any(field in ("open", "high", "low", "adj_close") for field, _ in known):
        return None
    figures = [index for index, column in enumerate(sheet.columns) if holds_numbers(column)]
    stamps = [index for index, (field, _) in enumerate(known) if field in ("date", "time")]
    words = [index for index in range(len(known)) if index not in figures + stamps]
    variable = next((index for index in words if known[index] != ("symbol", 0) and _names_fields(sheet, index)), None)
    values = [index for index in figures if index not in stamps and known[index][0] != "other" and sheet.texts(index)]
    if len(values) > 1:  # Row numbers and numeric symbols are no values, but a last column named "valor" is.
        last = len(known) - 1
        values = [index for index in values if sheet.names[index] and (known[index][0] != "symbol" or index == last)]
    if variable is None or len(values) != 1:
        return None
    codes = [index for index in figures if known[index][0] == "symbol" and index != values[0]]
    keys = [index for index in words if index != variable and (index == 0 or not _follows(sheet, index, variable))]
    return (sorted(stamps + codes + keys), variable, values[0]) if stamps or keys else None


def _names_fields(sheet: Sheet, index: int) -> bool:
    """Whether a column holds names of fields. A few symbols, such as LOW and NAV, spell one too."""
    column = sheet.columns[index]
    if 10 * column.null_count > len(column) or holds_dates(column):
        return False
    names = symbols.labels(column)[0]
    names = [_field_in(name) for name in names[:500]]
    known = [meaning(name) for name in names if len(name) > 3 or not name.isupper()]
    fields = [field for field, _ in known if field in VALUES]
    if 2 * len(fields) > len(known):
        return "close" in fields or "adj_close" in fields
    return ("close", 0) in known and len(fields) > 1


def _field_in(name: str) -> str:
    """The "Close" of "AAPL Close". "Gold Price" is only the name of a series."""
    pair = None if meaning(name)[0] else split_name(name)
    return name if pair is None or (meaning(pair[1])[0] == "close" and meaning(pair[1])[1]) else pair[1]


def _follows(sheet: Sheet, index: int, variable: int) -> bool:
    """Whether a column only describes the field, as its unit does."""
    return 1 < sheet.count([index]) <= sheet.count([index, variable]) == sheet.count([variable])


def _groups(codes: list[np.ndarray]) -> np.ndarray:
    """A number for each different combination of codes, in order of appearance."""
    groups = np.zeros(len(codes[0]), np.int64)
    for code in codes:
        groups = (
            pc.dictionary_encode(pa.array(groups * (int(code.max()) + 1) + code)).indices.to_numpy().astype(np.int64)
        )
    return groups


def _repeats(codes: np.ndarray) -> np.ndarray:
    """How often each code has occurred before."""
    order = np.argsort(codes, kind="stable")
    repeats = np.empty(len(codes), np.int64)
    repeats[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return repeats
