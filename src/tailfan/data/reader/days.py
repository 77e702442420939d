"""Calendar days in any spelling, and the choice between day first and month first."""

import re
from datetime import date
from functools import lru_cache

import numpy as np

from tailfan.core.errors import InputError
from tailfan.data.reader.cells import quoted
from tailfan.data.reader.names import fold

ORDERS = ("dmy", "mdy", "ymd")
MISSING = np.iinfo(np.int64).min

_MONTH_NAMES = (
    "january enero janeiro janvier januar janner styczen stycznia",
    "february febrero fevereiro fevrier februar luty lutego",
    "march marzo marco mars marz maerz mrz marzec marca",
    "april abril avril kwiecien kwietnia",
    "may mayo maio mai maj maja",
    "june junio junho juin juni czerwiec czerwca",
    "july julio julho juillet juli lipiec lipca",
    "august agosto aout sierpien sierpnia",
    "september septiembre setembro septembre wrzesien wrzesnia",
    "october octubre outubro octobre oktober pazdziernik pazdziernika",
    "november noviembre novembro novembre listopad listopada",
    "december diciembre dezembro decembre dezember grudzien grudnia",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_JOINERS = {"st", "nd", "rd", "th", "er", "de", "del", "of", "r", "t", "m", "feira", *"年月日년월일"}
_WEEKDAY = re.compile(r"(星期|周)?[一二三四五六日]|(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_EPOCH = date(1970, 1, 1).toordinal()
_NOTHING = (MISSING,) * 3


def _day(year: str, month: str | int, day: str | int) -> int:
    """Days since 1970. A two-digit year is the latest that is no more than a year ahead."""
    if len(year) not in (2, 4):
        return MISSING
    ahead = date.today().year + 1
    full = int(year) if len(year) == 4 else ahead - (ahead - int(year)) % 100
    try:
        return date(full, int(month), int(day)).toordinal() - _EPOCH if 1700 < full < 2200 else MISSING
    except ValueError:
        return MISSING


@lru_cache(maxsize=2**16)
def readings(text: str) -> tuple[int, int, int]:
    """The day that `text` stands for under each of `ORDERS`. A month or a quarter stands for its first day."""
    if len(text) > 48:
        return _NOTHING
    tokens = [token for token in re.findall(r"\d+|[^\W\d_]+", text.lower()) if token not in _JOINERS]
    if len(tokens) == 4 and tokens[0].isalpha():  # a weekday
        tokens = tokens[1:]
    elif len(tokens) == 4 and _WEEKDAY.fullmatch(tokens[3]):
        tokens = tokens[:3]
    numbers = [token for token in tokens if token.isdecimal()]
    words = [fold(token) for token in tokens if not token.isdecimal()]
    if any(len(number) > 8 for number in numbers):
        return _NOTHING
    match numbers, words:
        case [whole], [] if len(whole) == 8 and whole == text:
            if (day := _day(whole[:4], whole[4:6], whole[6:])) != MISSING:
                return day, day, day
            return _day(whole[4:], whole[2:4], whole[:2]), _day(whole[4:], whole[:2], whole[2:4]), MISSING
        case [a, b, c], [] if len(a) == 4:
            day = _day(a, b, c)
        case [a, b, c], [] if re.fullmatch(r"1[0-4]\d/\d\d/\d\d", text):  # Taiwan counts its years from 1912.
            day = _day(str(int(a) + 1911), b, c)
        case [a, b, c], []:
            return _day(c, b, a), _day(c, a, b), _day(a, b, c) if len(c) == 2 else MISSING
        case [a, b], [word] if word in _MONTHS:
            year_first, year_last = _day(a, _MONTHS[word], b), _day(b, _MONTHS[word], a)
            if len(a) == len(b) == 2 and tokens[0] == a:
                return year_last, year_last, year_first
            day = year_first if len(a) == 4 else year_last
        case [year], [word] if word in _MONTHS:
            day = _day(year, _MONTHS[word], 1)
        case [a, b], ["q"] if 4 in (len(a), len(b)):
            year, quarter = (a, b) if len(a) == 4 else (b, a)
            day = _day(year, 3 * int(quarter) - 2, 1)
        case [a, b], [] if 4 in (len(a), len(b)) and not re.search(r"[.,' ]", text):
            day = _day(a, b, 1) if len(a) == 4 else _day(b, a, 1)
        case _:
            day = MISSING
    return day, day, day


def _dense(days: np.ndarray) -> bool:
    """Whether days come at most a quarter apart, without long holes."""
    gaps = np.diff(np.unique(days))
    return len(gaps) > 1 and np.median(gaps) < 95 and gaps.mean() < 2.5 * np.median(gaps)


def _in_order(days: np.ndarray) -> bool:
    steps = np.diff(days)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _unbroken(days: np.ndarray) -> bool:
    """Whether days are evenly spaced in days, weekdays or months."""
    stamps = np.unique(days).astype("datetime64[D]")
    weekdays = np.is_busday(stamps).all() and (np.busday_count(stamps[:-1], stamps[1:]) == 1).all()
    months = np.unique(np.diff(stamps.astype("datetime64[M]")).astype(int))
    return bool(weekdays or len(np.unique(np.diff(stamps))) == 1 or months.tolist() in ([1], [3]))


def _unswapped(table: np.ndarray) -> np.ndarray | None:
    """A spreadsheet set to the other order turns what it can into wrong dates, and leaves days past 12 as text."""
    days, turned = table[:2].max(axis=0), table[0] == table[1]
    left = (table[:2] == MISSING).sum(axis=0) == 1
    if not left.any() or not turned[days != MISSING].any() or not (turned | left).all():
        return None
    known = days != MISSING
    stamps = days[turned & known].astype("datetime64[D]").tolist()
    if any(stamp.day > 12 for stamp in stamps):
        return None
    swapped = days.copy()
    swapped[turned & known] = [_day(str(stamp.year), stamp.day, stamp.month) for stamp in stamps]
    return swapped if _in_order(swapped[known]) and not _in_order(days[known]) else None


def parse_days(texts: list[str], given: str | None) -> tuple[np.ndarray, str | None]:
    """Days since 1970 for distinct texts in the file's order, and a remark if only their sequence settled the order.

    An order is ruled out by dates that it cannot read; then `given` decides; then the sequence of the dates.
    """
    table = np.array([readings(text) for text in texts], dtype=np.int64).reshape(-1, 3).T
    valid = table != MISSING
    if (unswapped := _unswapped(table)) is not None:
        return unswapped, "a spreadsheet had swapped day and month up to the 12th of each month; they were swapped back"
    counts = valid.sum(axis=1)
    best = int(counts.argmax())
    strays = np.flatnonzero(valid[:2].any(axis=0) & ~valid[best])
    if len(strays) > max(1, 0.02 * counts[best]):
        example = texts[np.flatnonzero(valid[best] & ~valid.all(axis=0) & (table[0] != table[1]))[:1].sum()]
        raise InputError(f"mixes day-first and month-first dates: {quoted(example)} and {quoted(texts[strays[0]])}")
    slack = int(0.01 * counts[best])
    orders = [order for order in range(3) if counts[order] >= counts[best] - slack]
    if given and ORDERS.index(given) in orders:
        return table[ORDERS.index(given)], None
    if (
        len(orders) > 1 and orders[-1] == 2 and counts[2]
    ):  # A two-digit year comes first only if that is clearly better.
        spans = [np.ptp(table[order][valid[order]]) for order in orders]
        orders = orders if spans[-1] < min(spans[:-1]) else orders[:-1]
    orders = list({table[order].tobytes(): order for order in reversed(orders)}.values())[::-1]
    if len(orders) == 1 or not counts.any():
        return table[orders[0]], None
    distinct = orders
    for test in (_dense, _in_order, _unbroken):
        orders = [order for order in orders if test(table[order][valid[order]])] or orders
        if len(orders) == 1 and counts[best] > 2:
            order = ORDERS[orders[0]]
            remark = f"dates were read as {order}, judging by their sequence; --date-order overrides this"
            return table[orders[0]], remark
    example = texts[int((table[distinct[0]] != table[distinct[-1]]).argmax())]
    choices = " or ".join(f"--date-order {ORDERS[order]}" for order in distinct)
    raise InputError(f"day and month cannot be told apart in dates such as {quoted(example)}; give {choices}")
