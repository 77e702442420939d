"""Which columns of a sheet hold the date and the time of day."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.core.errors import InputError
from tailfan.data.reader.cells import Sheet, quoted, sample
from tailfan.data.reader.names import fold, meaning
from tailfan.data.reader.numbers import holds_numbers
from tailfan.data.reader.stamps import holds_dates, is_clock, parse_stamps

_PARTS = (
    "year ano annee jahr rok 年",
    "month mes mois monat miesiac 月",
    "day dia jour tag dzien 日",
    "hour",
    "minute",
)


def with_whole_dates(sheet: Sheet) -> Sheet:
    """A sheet that has the year, the month and perhaps finer parts in columns of their own, with these as one date."""
    keys = [fold(name) for name in sheet.names[:20]]
    found = [next((keys.index(name) for name in names.split() if name in keys), None) for names in _PARTS]
    parts = [index for index in found[: [*found, None].index(None)] if index is not None]
    if len(parts) < 2 or any(meaning(name) == ("date", 0) for name in sheet.names[:20]):
        return sheet
    cells = [sheet.columns[index].cast(pa.string()) for index in parts]
    stamps = pc.binary_join_element_wise(*cells[:3], "-")
    if len(parts) > 3:
        minutes = pc.utf8_lpad(cells[4], 2, "0") if len(parts) > 4 else "00"
        stamps = pc.binary_join_element_wise(stamps, " ", cells[3], ":", minutes, "")
    columns, names = list(sheet.columns), list(sheet.names)
    for index in parts:
        columns[index], names[index] = pa.chunked_array([pa.nulls(len(stamps), pa.string())]), "ignore"
    columns[parts[0]], names[parts[0]] = stamps, "date"
    return replace(sheet, names=names, columns=columns)


def date_and_time(sheet: Sheet, named: dict[str, list[int]]) -> tuple[int, int | None]:
    """Named columns come first. A "time" column may hold whole stamps or only the time of day."""
    columns = sheet.columns
    stamped = [index for index in named["time"] if holds_dates(columns[index]) and not is_clock(sheet.texts(index)[0])]
    found = [index for index in stamped + named["date"][:4] if holds_dates(columns[index], serial=True)]
    date = _finest(sheet, found, stamped) if found else _unnamed(sheet, named)
    clocks = [index for index in named["time"] if index not in stamped]
    if not clocks:
        others = [date + 1] * (date + 1 in named[""]) + named["date"][:4]
        clocks = [index for index in others if index != date and any(map(is_clock, sheet.texts(index)))]
    return date, next(iter(clocks), None)


def _unnamed(sheet: Sheet, named: dict[str, list[int]]) -> int:
    """Figures count as dates only in the first column, or after the row numbers of a table without names."""
    columns, first = sheet.columns, 0 if any(sheet.names) else 1
    others = sorted(named[""][:10] + named["other"] + named["quote"] + named["close"][:2] + named["symbol"][:1])
    others.sort(key=lambda index: index > 0 and holds_numbers(columns[index]))
    for index in others:
        if holds_dates(columns[index]) and (index <= first or not _figures(sheet, index)):
            return index
    if named["date"]:
        example = next(iter(sheet.texts(named["date"][0])), "")
        raise InputError(f"the column {sheet.listed(named['date'][:1])} holds no dates: it has {quoted(example)}")
    raise InputError(f"has no date column among {sheet.listed(list(range(len(columns))))}")


def _figures(sheet: Sheet, index: int) -> bool:
    """Whether a column holds numbers, which 31.01.2024 only resembles."""
    return holds_numbers(sheet.columns[index]) and not any(text.count(".") == 2 for text in sheet.texts(index))


def _finest(sheet: Sheet, found: list[int], stamped: list[int]) -> int:
    """The first of several columns, unless another adds the time of day, or it is only the time of the download."""
    best = found[0]
    for other in found[1:]:
        if _same_days(sheet, best, other):
            best = other if sheet.count([other]) > 1.5 * sheet.count([best]) else best
        elif best in stamped and meaning(sheet.names[other]) == ("date", 0):
            best = other
    return best


def _same_days(sheet: Sheet, one: int, other: int) -> bool:
    """Dates that cannot be read on their own are taken to agree."""
    try:
        a, b = (parse_stamps(sample(sheet.columns[index])).times for index in (one, other))
    except InputError:
        return True
    return bool(np.mean(np.abs(a - b) > np.timedelta64(36, "h")) < 0.5)


def own_dates(sheet: Sheet, date: int) -> list[int]:
    """Each column's date column. Series that were pasted side by side repeat it, and need not share their days."""
    dates, own = [], date
    name = sheet.names[date]
    for index, heading in enumerate(sheet.names):
        repeats = index > own + 1 and re.sub(r"(?<=[a-zA-Z])[._ ]?\d+$", "", heading) == name
        if repeats and (name or not _figures(sheet, index)) and holds_dates(sheet.columns[index], serial=True):
            own = own if sheet.columns[index].equals(sheet.columns[own]) else index
        dates.append(own)
    return dates
