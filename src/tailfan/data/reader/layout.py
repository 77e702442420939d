"""Which column of a sheet holds what: one symbol, a long panel with a symbol column, or a wide one."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.core.errors import InputError
from tailfan.data.reader.cells import Sheet, quoted, sample, tidy
from tailfan.data.reader.names import VALUES, fold, meaning, meanings, split_name, stated_unit
from tailfan.data.reader.numbers import decimal_mark, holds_numbers, parse_numbers
from tailfan.data.reader.stamps import holds_dates, is_clock

_RANGE = ("open", "high", "low")
Candidates = dict[str, list[int]]


@dataclass(frozen=True)
class Block:
    """Columns that belong together, by index. `values` lists each field's candidates, the likeliest first.

    `owner` is the symbol that the header gives. `labels` holds the columns "time", "symbol", "series" and "unit".
    """

    date: int
    values: Candidates
    owner: str | None = None
    labels: dict[str, int] = field(default_factory=dict)


def _listed(sheet: Sheet, indices: list[int]) -> str:
    names = [quoted(sheet.names[index]) if sheet.names[index] else f"column {index + 1}" for index in indices[:8]]
    return ", ".join(names) + ", ..." * (len(indices) > 8)


def _texts(sheet: Sheet, index: int) -> list[str]:
    return tidy(sample(sheet.columns[index], 40).cast(pa.string())).drop_null().to_pylist()


def _ranked(known: list[tuple[str, int]], indices: list[int]) -> Candidates:
    found = defaultdict(list)
    for index in sorted(indices, key=lambda index: known[index][1]):
        found[known[index][0]].append(index)
    return found


def _date_and_time(sheet: Sheet, named: Candidates) -> tuple[int, int | None]:
    """Named columns come first. A "time" column may hold whole stamps or only the time of day."""
    columns = sheet.columns
    stamped = [
        index for index in named["time"] if holds_dates(columns[index]) and not is_clock(_texts(sheet, index)[0])
    ]
    date = next((index for index in stamped + named["date"] if holds_dates(columns[index], serial=True)), None)
    if date is None:
        others = sorted(named[""][:10] + named["other"] + named["quote"] + named["close"][:2] + named["symbol"][:1])
        others.sort(key=lambda index: index > 0 and holds_numbers(columns[index]))
        dates = (i for i in others if holds_dates(columns[i]) and (i == 0 or not holds_numbers(columns[i])))
        date = next(dates, None)
    if date is None and named["date"]:
        example = next(iter(_texts(sheet, named["date"][0])), "")
        raise InputError(f"the column {_listed(sheet, named['date'][:1])} holds no dates: it has {quoted(example)}")
    if date is None:
        raise InputError(f"has no date column among {_listed(sheet, list(range(len(columns))))}")
    clocks = [index for index in named["time"] if index not in stamped]
    if not clocks and date + 1 in named[""] and any(map(is_clock, _texts(sheet, date + 1))):
        clocks = [date + 1]
    return date, next(iter(clocks), None)


def with_whole_dates(sheet: Sheet) -> Sheet:
    """A sheet that has the year, the month and perhaps the day in columns of their own, with these as one date."""
    keys = [fold(name) for name in sheet.names[:20]]
    if not {"year", "month"} <= set(keys) or any(meaning(name) == ("date", 0) for name in sheet.names[:20]):
        return sheet
    parts = [keys.index(key) for key in ("year", "month", "day") if key in keys]
    columns, names = list(sheet.columns), list(sheet.names)
    columns[parts[0]] = pc.binary_join_element_wise(*(columns[index].cast(pa.string()) for index in parts), "-")
    names[parts[0]] = "date"
    return replace(sheet, names=names, columns=columns)


def find_blocks(sheet: Sheet, close: str | None, *, series: bool) -> list[Block]:
    """One block, or one a symbol where the header names symbols. A `series` may have any name for its value."""
    names, owners = sheet.names, sheet.owners
    known = meanings(names)
    everything = list(range(len(names)))
    named = _ranked(known, everything)
    date, time = _date_and_time(sheet, named)
    labels = {} if time is None else {"time": time}
    rest = [index for index in everything if index not in (date, time)]
    if not rest:
        raise InputError("has dates but no close column")
    if not any(names[index] for index in rest):
        return [_headless(sheet, date, labels, rest, close)]
    if owners is None and all(
        names[index].startswith("('") for name in VALUES for index in named[name] if index != date
    ):
        pairs = [None if index not in rest else split_name(name) for index, name in enumerate(names)]
        fields = meanings([pair[1] if pair else "" for pair in pairs])
        if _joined(pairs, fields):
            known, owners = fields, [pair[0] if pair else "" for pair in pairs]
            names = [pair[1] if pair else name for pair, name in zip(pairs, names, strict=True)]
    if owners is not None:
        return _wide(sheet, names, known, owners, date, labels, close)
    if close is None and _is_wide(sheet, named):
        columns = [index for index in rest if names[index] and (known[index][0] == "" or names[index].isupper())]
        columns = [index for index in columns if holds_numbers(sheet.columns[index])]
        if len(columns) > 1 and all(index in (date, *columns) for index in named["symbol"]):
            return [Block(date, {"close": [index]}, names[index], labels) for index in columns]
    for label in ("symbol", "series", "unit"):
        if usable := [index for index in named[label] if index != date and _is_label(sheet, index, known[index][1])]:
            labels[label] = usable[0]
    if "symbol" not in labels or known[labels["symbol"]][1] > 2:
        words = [labels.pop("symbol")] if "symbol" in labels else []
        words += [index for index in named[""][:20] if index in rest and not holds_numbers(sheet.columns[index])]
        stamp = [date] if time is None else [date, time]
        if (found := next((index for index in words if _tells_apart(sheet, stamp, index)), None)) is not None:
            labels["symbol"] = found
    rest = [index for index in rest if index not in labels.values()]
    if series and "symbol" not in labels and not any(named[name] for name in ("close", "adj_close", *_RANGE)):
        columns = [
            index for index in rest if known[index][0] in ("", "quote") and fold(names[index]) not in ("", "index")
        ]
        columns = [index for index in columns if _texts(sheet, index) and holds_numbers(sheet.columns[index])]
        if len(columns) > 1 and not any(fold(names[index]) in ("y", "value") for index in columns):
            return [Block(date, {"close": [index]}, names[index], labels) for index in columns]
    return [Block(date, _values(sheet, names, known, rest, close, series=series), None, labels)]


def _is_label(sheet: Sheet, index: int, rank: int) -> bool:
    """A weak name for a symbol, such as "Valor" or "Stock", may also head a column of figures."""
    column = sheet.columns[index]
    figures = rank and any(re.fullmatch(r"-?\d+[.,][\d.,e+-]+", text) for text in _texts(sheet, index))
    return column.null_count < len(column) and not figures


def _tells_apart(sheet: Sheet, stamp: list[int], index: int) -> bool:
    """Whether a column of words is what separates the rows that share a stamp. A company's name can also change."""

    def count(indices: list[int]) -> int:
        keys = list(map(str, indices))
        return len(pa.table([sheet.columns[index] for index in indices], keys).group_by(keys).aggregate([]))

    return count([*stamp, index]) > 1.2 * count(stamp)


def _joined(pairs: list[tuple[str, str] | None], fields: list[tuple[str, int]]) -> bool:
    """Whether names such as `AAPL.Close` give symbols. `Close A` beside `Close B` may be two versions of one price."""
    symbols = [
        pair[0] for pair, (name, _) in zip(pairs, fields, strict=True) if pair and name in ("close", "adj_close")
    ]
    full = sum(pair is not None for pair in pairs) > len(set(symbols))
    return bool(symbols) and (full or all(len(symbol) > 1 and symbol.isupper() for symbol in symbols))


def _is_wide(sheet: Sheet, named: Candidates) -> bool:
    """Whether the columns are closes under their symbols. DIA, NET and LOW are symbols too, among others."""
    unknown = [index for index in named[""] if sheet.names[index]]
    prices = [index for name in VALUES for index in named[name]]
    closes = [index for index in unknown[:50] if re.search("close|price|last", sheet.names[index], re.IGNORECASE)]
    if len(closes) > 1:
        return False
    if not prices:
        words = [sheet.names[index] for name in ("date", "other", "quote", "symbol") for index in named[name] if index]
        return len(unknown) > 1 or (len(unknown) == 1 and any(len(word) < 5 and word.isupper() for word in words))
    among = len(unknown) > 100 or (not named["close"] and len(unknown) >= len(prices) and len(prices) < 3)
    return among and all(sheet.names[index].isupper() for index in prices)


def _wide(
    sheet: Sheet,
    names: list[str],
    known: list[tuple[str, int]],
    owners: list[str],
    date: int,
    labels: dict[str, int],
    close: str | None,
) -> list[Block]:
    groups = defaultdict(list)
    for index, owner in enumerate(owners):
        if owner and index != date:
            groups[owner].append(index)
    blocks = []
    for owner, indices in groups.items():
        own = next((index for index in indices if known[index][0] == "date"), date)
        if rest := [index for index in indices if index != own]:
            blocks.append(Block(own, _values(sheet, names, known, rest, close, series=False), owner, labels))
    return blocks


def _values(
    sheet: Sheet, names: list[str], known: list[tuple[str, int]], indices: list[int], close: str | None, *, series: bool
) -> Candidates:
    named = _ranked(known, indices)
    values = {name: named[name] for name in VALUES if named[name]}
    chosen = [index for index in indices if names[index] == close] or [
        index for index in indices if close and (fold(names[index]) == fold(close) or close == str(index + 1))
    ]
    if close and not chosen and not series:
        raise InputError(f"has no column {quoted(close)} for --close among {_listed(sheet, indices)}")
    closes = chosen or [index for index in named["close"] if known[index][1] == known[named["close"][0]][1]]
    closes = closes or named["adj_close"][:1]
    if not closes:
        spare = [index for index in sorted(named["quote"] + named[""] + named["symbol"]) if names[index]]
        spare = [index for index in (spare or indices * series) if holds_numbers(sheet.columns[index])]
        if len(spare) > 1:
            spare = [index for index in spare if fold(names[index]) != "index"]
            spare = [index for index in spare if fold(names[index]) in ("y", "value")] or spare
        if not spare or (any(name in values for name in _RANGE) and not series):
            raise InputError(f"has no close column among {_listed(sheet, indices)}; name one with --close")
        closes = spare
    if len(closes) > 1:
        closes = [index for index in closes if _texts(sheet, index) and holds_numbers(sheet.columns[index])] or closes
    if any(not sheet.columns[index].equals(sheet.columns[closes[0]]) for index in closes[1:]):
        raise InputError(
            f"any of {_listed(sheet, closes)} could be the close; choose with --close NAME or --close NUMBER"
        )
    if series:
        return {"close": closes[:1]}
    unit = stated_unit(names[closes[0]])
    for name in values.keys() & set(_RANGE):  # A file may have each price in two currencies.
        values[name] = sorted(values[name], key=lambda index: stated_unit(names[index]) != unit)
    if closes[0] in named["adj_close"]:  # The events are in this close already; the traded one scales the range.
        values = {name: found for name, found in values.items() if name in (*_RANGE, "volume", "trades")}
        values |= {"traded": named["close"][:1]} if named["close"] else {}
    return values | {"close": closes[:1]}


def _headless(sheet: Sheet, date: int, labels: dict[str, int], rest: list[int], close: str | None) -> Block:
    """Without names, the high and the low are the columns that bound the others, and the open precedes the close."""
    rest = [index for index in rest if _texts(sheet, index)]
    figures = [index for index in rest if index > date and holds_numbers(sheet.columns[index])]
    if words := [index for index in rest if not holds_numbers(sheet.columns[index])]:
        labels = labels | {"symbol": words[0]}
    if close and close.isdecimal() and int(close) - 1 in figures:
        return Block(date, {"close": [int(close) - 1]}, None, labels)
    if len(figures) == 1:
        return Block(date, {"close": figures}, None, labels)
    cells = [sample(sheet.columns[index]) for index in figures[:6]]
    x = [parse_numbers(column, decimal_mark(column, given=".")).values for column in cells]
    for o, h, low, c in permutations(range(4)) if len(figures) >= 4 else ():
        if o < c and np.mean((x[h] >= np.maximum(x[o], x[c])) & (x[low] <= np.minimum(x[o], x[c]))) > 0.8:
            values = {"open": o, "high": h, "low": low, "close": c}
            adjusted = len(figures) == 6 and np.mean((x[4] <= x[c]) & (x[4] > 0.05 * x[c]) & (x[5] % 1 == 0)) > 0.9
            values |= {"adj_close": 4, "volume": 5} if adjusted else {"volume": 4} if len(figures) > 4 else {}
            return Block(date, {name: [figures[place]] for name, place in values.items()}, None, labels)
    raise InputError("has no header, and its close is not evident; give the column's number, as in --close 2")
