"""Finding the header and the first row of data among a file's opening rows."""

import re
from dataclasses import dataclass
from itertools import pairwise

from tailfan.data.reader.names import CURRENCIES, VALUES, meaning, meanings
from tailfan.data.reader.numbers import is_number
from tailfan.data.reader.stamps import is_date

HEAD = 150
_LOOK = 30

Row = list[str]


@dataclass(frozen=True)
class Header:
    """`start` is the index of the first row of data. `names` is empty if the file has no header."""

    start: int
    names: Row
    owners: Row | None = None


def _filled(row: Row) -> Row:
    return [cell for cell in row[:_LOOK] if cell]


def _dated(row: Row) -> bool:
    cells = _filled(row)
    return len(cells) > 1 and any(map(is_date, cells)) and any(map(is_number, cells))


def _is_data(row: Row) -> bool:
    """A row of dates or figures, as opposed to names, units or numeric symbols under a label."""
    if _dated(row):  # even if it starts with a symbol such as DIA, which is also a word for the date
        return True
    if not row or meaning(row[0])[0] in ("symbol", "date"):
        return False
    cells = _filled(row)
    figures = sum(map(is_number, cells))
    return any(map(is_date, cells)) or (
        2 * figures >= len(cells) > 1 and (bool(row[0]) or len(set(cells)) == len(cells))
    )


def _score(row: Row) -> float:
    """How much a row looks like a header: the number of known fields, with a date counting for more."""
    cells = _filled(row)
    fields = {field for field, _ in meanings(cells)} - {"", "other"}
    if len(cells) < 2 or not fields or any(map(is_date, cells)):
        return 0
    return len(fields) + 0.5 * bool(fields & {"date", "time"})


def starts_plainly(rows: list[Row]) -> bool:
    """Whether the first row is beyond doubt the whole header, with data right below it."""
    return len(rows) > 1 and _score(rows[0]) > 4 and _dated(rows[1])


def find_header(rows: list[Row], *, dated: bool) -> Header | None:
    """Where the table starts, below any titles and summaries. None if the rows hold no table."""
    used = [index for index, row in enumerate(rows) if any(row)]
    if not dated:
        return _plain_header(rows, used)
    best, top = 1.0, None
    for place, index in enumerate(used):
        if (score := _score(rows[index])) > best and any(_is_data(rows[row]) for row in used[place + 1 : place + 5]):
            best, top = score, place
            if score > 4:
                break
    if top is None:
        runs = (place for place in range(len(used)) if all(_dated(rows[row]) for row in used[place : place + 3]))
        first = next(runs, None)
        if first is None:
            return _plain_header(rows, used)
        while first and _is_data(rows[used[first - 1]]) and any(map(is_date, rows[used[first - 1]][:1])):
            first -= 1
        width = len(_filled(rows[used[first]]))
        above = [place for place in range(max(first - 3, 0), first) if 2 * len(_filled(rows[used[place]])) >= width]
        if not above or len(rows[used[above[-1]]]) < 2:
            return Header(used[first], [])
        top = max(reversed(above), key=lambda place: _telling(rows[used[place]]))
        start = used[first]
    else:
        start = next(row for row in used[top + 1 :] if _is_data(rows[row]))
    below = [rows[row] for row in used[top + 1 :] if row < start]
    return _stacked(start, rows[used[top]], below, [rows[row] for row in reversed(used[max(top - 2, 0) : top])])


def _telling(row: Row) -> tuple[bool, bool]:
    """What a row above the data says of its columns: their fields, or else their symbols."""
    return any(meaning(cell)[0] in VALUES for cell in row), meaning(row[0])[0] == "symbol"


def _plain_header(rows: list[Row], used: list[int]) -> Header | None:
    """A row about as full as the table that has known names, or words above figures."""
    if not used:
        return None
    counts = sorted(len(_filled(rows[index])) for index in used)
    full = [
        index for index in used if len(_filled(rows[index])) >= max(min(2, counts[-1]), counts[len(counts) // 2] - 1)
    ]
    figures = {index: [is_number(cell) or is_date(cell) for cell in rows[index][:_LOOK]] for index in full}
    named = [index for index in full if _score(rows[index]) > 1 and not any(figures[index])]
    for index, after in pairwise(full[:10]):
        pairs = zip(rows[index], figures[index], figures[after], strict=False)
        if any(cell and not figure and below for cell, figure, below in pairs):
            named.append(index)
    if not named and any(figures[full[0]]):
        return Header(full[0], [])
    top = (named or full)[0]
    return Header(top + 1, rows[top])


def _spread(row: Row, width: int) -> Row:
    """Merged cells hold their text only in the first."""
    cells = (row + [""] * width)[:width]
    for index in range(1, width):
        cells[index] = cells[index] or cells[index - 1]
    return cells


def _stacked(start: int, names: Row, below: list[Row], above: list[Row]) -> Header:
    """Pair the row of field names with a row of symbols beside it, if there is one."""
    fields = [field for field, _ in meanings(names)]
    values = [index for index, field in enumerate(fields) if field in VALUES and index]
    repeated = len({re.sub(r"\.\d+$", "", names[index]) for index in values}) < len(values)
    for row in (*below, *above) if values else ():
        cells = [cell for cell in row[1:] if cell]
        labelled = meaning(row[0])[0] == "symbol" and len(row) >= len(names)
        if labelled and row in above and len(cells) == 1 and len(values) > 1 and names[0] not in ("Price", ""):
            continue  # a line about the file, such as "Symbol,AAPL"
        if not labelled and all(meaning(cell)[0] in VALUES and not cell.isupper() for cell in cells):
            continue  # the same fields in other words
        unlabelled = not row[0] or meaning(row[0])[0] == "date"
        alike = unlabelled and len(cells) >= len(values) > 1 and len(set(cells)) == 1 and cells[0].upper() == cells[0]
        alike = alike and "symbol" not in fields and any(map(str.isalnum, cells[0]))
        merged = unlabelled and row in below and not all(names[1:]) and len(cells) == len(row) - 1 > len(values)
        several = repeated and len({cell for cell in row if cell}) > 1
        units = 2 * sum(cell in CURRENCIES for cell in cells) > len(cells)
        if cells and (labelled or (not units and (alike or merged or several))):
            width = max(len(names), len(row))
            if fields.count("date") > 1:  # blocks side by side, each with its own dates
                return Header(start, names, _spread(row, width))
            labels = ["", *row[1:]] if labelled or unlabelled else row
            first = names[0] if fields[0] == "date" else ""
            spread = [first, *_spread(names[1:], width - 1)]
            for index, (name, label) in enumerate(zip(names, row, strict=False)):
                if index and not name and meaning(label) == ("date", 0):
                    spread[index] = label
            return Header(start, spread, _spread(labels, width))
    return Header(start, names)
