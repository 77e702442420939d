"""Which column of a sheet holds what: one symbol, a long panel with a symbol column, or a wide one."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np

from tailfan.core.errors import InputError
from tailfan.data.reader.cells import Sheet, quoted, sample
from tailfan.data.reader.dating import date_and_time, own_dates
from tailfan.data.reader.names import VALUES, Meaning, fold, is_loose, meaning, meanings, split_name, stated_unit
from tailfan.data.reader.numbers import decimal_mark, holds_numbers, parse_numbers
from tailfan.data.reader.stamps import holds_dates

_RANGE = ("open", "high", "low")
_USUAL = ("y", "value", "obsvalue", "indexvalue", "indexlevel")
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


def _ranked(known: list[Meaning], indices: list[int]) -> Candidates:
    found = defaultdict(list)
    for index in sorted(indices, key=lambda index: known[index][1]):
        found[known[index][0]].append(index)
    return found


def find_blocks(sheet: Sheet, close: str | None, *, series: bool) -> list[Block]:
    """One block, or one a symbol where the header names symbols. A `series` may have any name for its value."""
    numbered = [name for name in sheet.names if name]
    if len(numbered) > 1 and numbered == list(map(str, range(len(numbered)))):  # as pandas saves a table without names
        sheet = replace(sheet, names=[""] * len(sheet.names))
    names, owners = sheet.names, sheet.owners
    known = _meanings(names, series=series)
    everything = list(range(len(names)))
    named = _ranked(known, everything)
    date, time = date_and_time(sheet, named)
    labels = {} if time is None else {"time": time}
    rest = [index for index in everything if index not in (date, time)]
    if not rest:
        raise InputError("has dates but no close column")
    if not any(names[index] for index in rest):
        return [_headless(sheet, date, labels, rest, close)]
    if len(names) > 3 and all(names[::2]) and not any(names[1::2]) and date == 0 and holds_dates(sheet.columns[2]):
        return [Block(index - 1, {"close": [index]}, names[index - 1]) for index in everything[1::2]]
    dates = own_dates(sheet, date)
    rest = [index for index in rest if dates[index] != index]
    fielded = [index for name in VALUES for index in named[name] if index != date]
    if owners is None and all(names[index].startswith("('") or is_loose(known[index][1]) for index in fielded):
        pairs = [None if index not in rest else split_name(name) for index, name in enumerate(names)]
        fields = meanings([pair[1] if pair else "" for pair in pairs])
        if _joined(pairs, fields, named):
            known, owners = fields, [pair[0] if pair else "" for pair in pairs]
            names = [pair[1] if pair else name for pair, name in zip(pairs, names, strict=True)]
    if owners is not None:
        return _wide(sheet, names, known, owners, dates, labels, close)
    if close is None and _is_wide(sheet, named):
        columns = [index for index in rest if names[index] and (known[index][0] == "" or names[index].isupper())]
        columns = [index for index in columns if holds_numbers(sheet.columns[index])]
        if len(columns) > 1 and all(index in (date, *columns) for index in named["symbol"]):
            if not series and _is_one_bar(sheet, columns):
                raise InputError(f"{sheet.listed(columns)} are one share's prices; name the close with --close")
            return [Block(dates[index], {"close": [index]}, names[index], labels) for index in columns]
    labels |= _labels(sheet, known, named, [date, *labels.values()], rest)
    rest = [index for index in rest if index not in labels.values()]
    if series and "symbol" not in labels and not any(named[name] for name in ("close", "adj_close", *_RANGE)):
        columns = [
            index for index in rest if known[index][0] in ("", "quote") and fold(names[index]) not in ("", "index")
        ]
        columns = [index for index in columns if sheet.texts(index) and holds_numbers(sheet.columns[index])]
        if len(columns) > 1 and not any(fold(names[index]) in _USUAL for index in columns):
            return [Block(dates[index], {"close": [index]}, names[index], labels) for index in columns]
    values = _values(sheet, names, known, rest, close, series=series)
    own = dates[values["close"][0]]
    values = {name: kept for name, found in values.items() if (kept := [i for i in found if dates[i] == own])}
    return [Block(own, values, None, labels)]


def _meanings(names: list[str], *, series: bool) -> list[Meaning]:
    """Without a range to show that they are one share's, "Stock Price" and "Oil Price" are just two names."""
    known = meanings(names)
    if not any(is_loose(rank) for _, rank in known) or any(field in _RANGE for field, _ in known):
        return known
    pairs = (split_name(name) for name, (field, _) in zip(names, known, strict=True) if not field)
    if series or any(pair and meaning(pair[1])[0] == "close" for pair in pairs):
        kept = ("date", "symbol") if series else ("date", "symbol", "other", "volume")
        return [("", 0) if is_loose(rank) and field not in kept else (field, rank) for field, rank in known]
    adjusted = any(field == "adj_close" and not is_loose(rank) for field, rank in known)
    fields = [field for name, (field, _) in zip(names, known, strict=True) if name]
    if adjusted or ("" in fields[1:] and not {"volume", "symbol"} & set(fields)):
        return [("", 0) if is_loose(rank) and field == "close" else (field, rank) for field, rank in known]
    return known


def _labels(sheet: Sheet, known: list[Meaning], named: Candidates, stamp: list[int], rest: list[int]) -> dict[str, int]:
    """The columns of symbols, series and currencies. Without a sure name, symbols are what tells rows apart."""
    labels = {}
    for label in ("symbol", "series", "unit"):
        if usable := [index for index in named[label] if index in rest and _is_label(sheet, index, known[index][1])]:
            labels[label] = usable[0]
    if "symbol" in labels and known[labels["symbol"]][1] < 3:
        return labels
    if "series" in labels and "EQ" in sheet.texts(labels["series"]):  # one Indian share and its bonds
        stamp = [*stamp, labels["series"]]
    words = [labels.pop("symbol")] if "symbol" in labels else []
    others = [index for index in rest[:30] if index not in words and known[index][0] not in VALUES]
    words += [index for index in others if _is_key(sheet, index, known[index][0])]
    if words and (found := _telling_apart(sheet, stamp, words)) is not None:
        return {label: index for label, index in labels.items() if index != found} | {"symbol": found}
    return labels


def _is_label(sheet: Sheet, index: int, rank: float) -> bool:
    """A weak name for a symbol, such as "Valor" or "Stock", may also head a column of figures."""
    column = sheet.columns[index]
    figures = rank and any(re.fullmatch(r"-?\d+[.,][\d.,e+-]+", text) for text in sheet.texts(index))
    return column.null_count < len(column) and not figures


def _is_key(sheet: Sheet, index: int, field: str) -> bool:
    """Whether a column holds words, or numbers that its name calls a code."""
    if holds_numbers(sheet.columns[index]):
        return (
            field != "quote" and fold(sheet.names[index]).endswith(("id", "code", "key")) and _is_label(sheet, index, 1)
        )
    return field not in ("date", "time") or len(sheet.names[index]) == 1


def _telling_apart(sheet: Sheet, stamp: list[int], indices: list[int]) -> int | None:
    """The column that best separates the rows that share a stamp. A name can also change, and a row can have an id."""
    stamps, rows = sheet.count(stamp), len(sheet.columns[0])
    if 1.2 * stamps >= rows:
        return None
    counts = {index: sheet.count([*stamp, index]) for index in indices if stamps < 3 or sheet.count([index]) < rows}
    return max((index for index in counts if counts[index] > 1.2 * stamps), key=counts.__getitem__, default=None)


def _joined(pairs: list[tuple[str, str] | None], fields: list[Meaning], named: Candidates) -> bool:
    """Whether names such as `AAPL.Close` give symbols. `Close A` beside `Close B` may be two versions of one price.

    Where the names also read as one share's, such as "Precio de cierre", it takes several symbols.
    """
    closes = [(pair[0], field) for pair, field in zip(pairs, fields, strict=True) if pair]
    symbols = {symbol for symbol, (name, _) in closes if name in ("close", "adj_close")}
    if named["close"]:
        sure = {symbol for symbol, field in closes if field == ("close", 0)}
        if len(sure if named["high"] else symbols) < 2:
            return False
    full = sum(symbol in symbols for symbol, _ in closes) > len(symbols)
    return bool(symbols) and (full or all(len(symbol) > 1 and symbol.isupper() for symbol in symbols))


def _is_one_bar(sheet: Sheet, indices: list[int]) -> bool:
    """Whether columns of unknown names are an open and a close that keep crossing between a high and a low."""
    if not 4 <= len(indices) <= 12 or len(sheet.columns[0]) < 20:
        return False
    cells = [sample(sheet.columns[index]) for index in indices]
    x = np.array([parse_numbers(column, decimal_mark(column, given=".")).values for column in cells])
    above = (x[:, None] >= x).mean(axis=2) > 0.9
    crossing = np.diff(x[:, None] > x).mean(axis=2) > 0.25
    close_by = (np.abs(x[:, None] - x) < 0.1 * x).mean(axis=2) > 0.5
    bounds = above & close_by
    return any((bounds[:, a] & bounds[:, b]).any() and (bounds[a] & bounds[b]).any() for a, b in np.argwhere(crossing))


def _is_wide(sheet: Sheet, named: Candidates) -> bool:
    """Whether the columns are closes under their symbols. DIA, NET and LOW are symbols too, among others."""
    unknown = [index for index in named[""] if sheet.names[index]]
    prices = [index for name in VALUES for index in named[name]]
    closes = [index for index in unknown[:50] if re.search("close|price|last", sheet.names[index], re.IGNORECASE)]
    if len(closes) > 1 or any(fold(sheet.names[index]) in _USUAL[1:] for index in named["quote"]):
        return False
    if not prices:
        words = [sheet.names[index] for name in ("date", "other", "quote", "symbol") for index in named[name] if index]
        return len(unknown) > 1 or (len(unknown) == 1 and any(len(word) < 5 and word.isupper() for word in words))
    among = len(unknown) > 100 or (not named["close"] and len(unknown) >= len(prices) and len(prices) < 3)
    return among and all(sheet.names[index].isupper() for index in prices)


def _wide(
    sheet: Sheet,
    names: list[str],
    known: list[Meaning],
    owners: list[str],
    dates: list[int],
    labels: dict[str, int],
    close: str | None,
) -> list[Block]:
    groups = defaultdict(list)
    for index, owner in enumerate(owners):
        if owner and index != dates[index]:
            first = re.sub(r"\.\d+$", "", owner)  # pandas numbers the repeats of a name
            groups[first if first in groups else owner].append(index)
    # A column that was added to a table of prices has a heading where the symbols are, but no price.
    priced = {owner: found for owner, found in groups.items() if any(known[index][0] in VALUES for index in found)}
    blocks = []
    for owner, indices in (priced or groups).items():
        own = next((index for index in indices if known[index][0] == "date"), dates[indices[0]])
        if rest := [index for index in indices if index != own]:
            blocks.append(Block(own, _values(sheet, names, known, rest, close, series=False), owner, labels))
    return blocks


def _values(
    sheet: Sheet, names: list[str], known: list[Meaning], indices: list[int], close: str | None, *, series: bool
) -> Candidates:
    named = _ranked(known, indices)
    values = {name: named[name] for name in VALUES if named[name]}
    chosen = [index for index in indices if names[index] == close] or [
        index for index in indices if close and (fold(names[index]) == fold(close) or close == str(index + 1))
    ]
    if close and not chosen and not series:
        raise InputError(f"has no column {quoted(close)} for --close among {sheet.listed(indices)}")
    # A name that is known only by some of its words never overrules a listed one.
    ranks = [known[index][1] for index in named["close"]]
    worst = next((rank for rank in ranks if not is_loose(rank)), min(ranks, default=0))
    closes = chosen or [index for index in named["close"] if known[index][1] <= worst]
    closes = closes or named["adj_close"][:1]
    if not closes:
        spare = [index for index in sorted(named["quote"] + named[""] + named["symbol"]) if names[index]]
        spare = [index for index in (spare or indices * series) if holds_numbers(sheet.columns[index])]
        if len(spare) > 1:
            spare = [index for index in spare if fold(names[index]) != "index"]
            spare = [index for index in spare if fold(names[index]) in _USUAL] or spare
        usual = len(spare) == 1 and fold(names[spare[0]]) in _USUAL
        if not spare or (any(name in values for name in _RANGE) and not series and not usual):
            raise InputError(f"has no close column among {sheet.listed(indices)}; name one with --close")
        closes = spare
    if len(closes) > 1:
        closes = [index for index in closes if sheet.texts(index) and holds_numbers(sheet.columns[index])] or closes
    if any(not sheet.columns[index].equals(sheet.columns[closes[0]]) for index in closes[1:]):
        raise InputError(
            f"any of {sheet.listed(closes)} could be the close; choose with --close NAME or --close NUMBER"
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
    rest = [index for index in rest if sheet.texts(index)]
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
