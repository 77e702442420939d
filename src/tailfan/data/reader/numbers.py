"""Numbers as people write them: either decimal mark, digit groups, currency signs and K, M or B."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailfan.core.errors import InputError
from tailfan.data.reader.cells import Column, distinct, is_text, quoted, sample, tidy
from tailfan.data.reader.names import CURRENCIES

_POWERS = {
    **dict.fromkeys(("k", "tsd", "tys", "mil", "thousand"), 3),
    **dict.fromkeys(("m", "mm", "mn", "mln", "mio", "mi", "million", "millions"), 6),
    **dict.fromkeys(("b", "bn", "md", "mld", "mrd", "bi", "billion"), 9),
    **{"t": 12, "万": 4, "萬": 4, "亿": 8, "億": 8, "l": 5, "lakh": 5, "cr": 7, "crore": 7},
}
_UNIT = "|".join(map(re.escape, CURRENCIES))
_PARTS = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>{_UNIT})? {{0,40}}(?P<inner>[-+(]?)(?P<digits>[\d.,](?:[\d.,'’ ]*\d)?\.?)"  # noqa: RUF001
    rf"(?P<exponent>[eE][-+]?\d{{1,3}})? ?(?:(?P<power>(?i:{'|'.join(_POWERS)}))\.?)? ?"
    rf"(?:(?P<after>{_UNIT})|[%手股]|Stk\.?|[Pp]ts)?(?P<end>[-)]?)$"
)
_NUMBER = re.compile(_PARTS)
_RATIO = re.compile(
    r"(\d+(?:[.,]\d+)?)(?:[ -]*(?::|/|for)[ -]*(\d+(?:[.,]\d+)?)(?::00)?)?( stock splits?)?", re.IGNORECASE
)
_OTHER = {".": ",", ",": "."}
# Digits that can be read only with this decimal mark, and all the digits that can be read with it.
_PROOF = {
    mark: re.compile(rf"(?:(?:0?|\d{{4,}}|[^{mark}]*[^\d{mark}]\d{{3}})[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}}))"
                     rf"|\d+(?:[{other}]\d{{2,3}})+[{other}]\d{{3}}")
    for mark, other in _OTHER.items()
}  # fmt: skip
_GROUP = {mark: f"[{other}'’ ]" for mark, other in _OTHER.items()}  # noqa: RUF001
_VALID = {
    mark: rf"^(?:(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)$"
    for mark, group in _GROUP.items()
}


@dataclass(frozen=True)
class Numbers:
    """A column's values, NaN where missing; the rows that held something else; and the currency that cells state."""

    values: np.ndarray
    unreadable: np.ndarray
    unit: str | None = None


def is_number(text: str) -> bool:
    return _NUMBER.match(text) is not None


def holds_numbers(column: Column) -> bool:
    """Whether most of the filled cells are numbers. A column with none filled counts."""
    if not is_text(column):
        return pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_null(column.type)
    cells = tidy(sample(column, 40)).drop_null().to_pylist()
    return 2 * sum(map(is_number, cells)) >= len(cells)


def _any(column: Column, mark: str) -> bool:
    return any(mark.encode() in chunk.buffers()[2].to_pybytes() for chunk in column.chunks if chunk.buffers()[2])


def _digits(column: Column, size: int) -> list[str]:
    cells = sample(column, size).drop_null().to_pylist() if is_text(column) else []
    matches = (_NUMBER.match(cell.strip().replace("\xa0", " ").replace("\u202f", " ")) for cell in cells)
    return [match["digits"] for match in matches if match and not match["exponent"]]


def _proved(digits: list[str]) -> str | None:
    points, commas = (sum(_PROOF[mark].fullmatch(text) is not None for text in digits) for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _by_size(digits: list[str], mark: str) -> str | None:
    """Cells without a mark tell the scale of those with one: 1.005 beside 998 is a thousand and five."""
    bare = [float(text) for text in digits if text.isdecimal() and float(text)]
    marked = [float(text.replace(mark, ".")) for text in digits if re.fullmatch(rf"\d+[{mark}]\d{{3}}", text)]
    if not bare or not marked:
        return None
    return _OTHER[mark] if max(bare) < 1000 and np.median(bare) > 32 * np.median(marked) else mark


def decimal_mark(
    column: Column,
    beside: Iterable[Column] = (),
    given: str | None = None,
    usual: str | None = None,
    *,
    large: bool = False,
) -> str:
    """A column's decimal mark: what its cells prove, else `given`, else what the columns `beside` it prove.

    `usual` is the mark that the kind of file suggests, which is taken only if that is the mark in the cells.
    `large` says that the values are counts or sums of money, which are not written to three decimals.
    """
    if not is_text(column):
        return "."
    if mark := _proved(_digits(column, 24)):
        return mark
    if not (_any(column, ".") or _any(column, ",")):
        return "."
    marked = column.filter(pc.match_substring_regex(column, r"\d[.,]\d+(?:[^\deE]|$)"))
    digits = _digits(marked, 4000)
    if mark := _proved(digits) or given:
        return mark
    if not digits:
        return "."
    seen = "," if "," in digits[0] else "."
    others = [text for other in beside for text in _digits(other, 200)]
    if mark := _proved(others) or _by_size(_digits(column, 4000), seen):
        return mark
    if seen == usual:
        return seen
    if large:
        return _OTHER[seen]
    raise InputError(
        f"{quoted(digits[0])} could be a decimal or a number of thousands; give --decimal . or --decimal ,"
    )


def parse_numbers(column: Column, decimal: str = ".") -> Numbers:
    """The numbers in a column of any type. A percentage keeps its written size."""
    if not is_text(column):
        return _finite(column if column.type == pa.float64() else column.cast(pa.float64(), safe=False))
    if decimal == "." and (plain := _plain(column)):
        return plain
    column = tidy(column)
    if decimal == "." and (plain := _plain(column)):
        return plain
    if decimal == "," and not _any(column, ".") and (plain := _plain(pc.replace_substring(column, ",", "."))):
        return plain
    parts = pc.extract_regex(column.cast(pa.string()), _PARTS)
    sign, before, inner, digits, exponent, power, after, end = parts.flatten()
    scientific = pc.and_(pc.not_equal(exponent, ""), pc.match_substring_regex(digits, r"^\d+([.,]\d+)?$"))
    valid = pc.or_(scientific, pc.and_(pc.equal(exponent, ""), pc.match_substring_regex(digits, _VALID[decimal])))
    digits = pc.if_else(scientific, digits, pc.replace_substring_regex(digits, _GROUP[decimal], ""))
    powers = pa.array([f"e{power}" for power in _POWERS.values()])
    scale = pc.take(powers, pc.index_in(pc.utf8_lower(power), pa.array(list(_POWERS))))
    text = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), pc.coalesce(scale, exponent), "")
    values = pc.if_else(valid, text, pa.scalar(None, pa.string())).cast(pa.float64())
    negative = pc.match_substring_regex(pc.binary_join_element_wise(sign, inner, end, ""), r"-|\(.*\)")
    values = _finite(pc.if_else(negative, pc.negate(values), values)).values
    units = {unit for unit in (*pc.unique(before).to_pylist(), *pc.unique(after).to_pylist()) if unit}
    unreadable = np.flatnonzero(np.isnan(values) & column.is_valid().to_numpy())
    return Numbers(values, unreadable, units.pop() if len(units) == 1 else None)


def parse_ratios(column: Column) -> Numbers:
    """New shares for each old one, from text such as 2, 2:1, 3/2 or 1-for-10."""
    texts, rows = distinct(tidy(column))
    ratios = np.full(len(texts), np.nan)
    for place, text in enumerate(texts):
        with suppress(ValueError, ZeroDivisionError):
            new, old = match.group(1, 2) if (match := _RATIO.fullmatch(text)) else (text, None)
            ratios[place] = float(new.replace(",", ".")) / float((old or "1").replace(",", "."))
    return Numbers(ratios[rows], np.flatnonzero((np.isnan(ratios) & np.array([text != "" for text in texts]))[rows]))


def _plain(column: Column) -> Numbers | None:
    """The quick way, for cells that a program wrote. A sample goes first, because a failing cast is slow."""
    with suppress(pa.ArrowInvalid):
        column.slice(0, 20).cast(pa.float64())
        return _finite(column.cast(pa.float64()))
    return None


def _finite(column: Column) -> Numbers:
    values = column.to_numpy()
    infinite = np.isinf(values)
    return Numbers(np.where(infinite, np.nan, values) if infinite.any() else values, np.flatnonzero(infinite))
