"""Which rows of a long panel belong to which symbol."""

import unicodedata
from collections import defaultdict

import numpy as np

from tailfan.data.reader.cells import Column, distinct

_MAIN_SERIES = ("EQ", "BE", "BZ", "SM")


def _clean(text: str) -> str:
    bare = unicodedata.normalize("NFKC", text).strip(" \t\r\n\0\u200b\ufeff").lstrip("'")
    return (bare[1:] if bare.startswith('="') else bare).strip('"')


def labels(column: Column) -> tuple[list[str], np.ndarray]:
    """The different labels in a column and each row's place among them, without a spreadsheet's marks for text."""
    texts, rows = distinct(column)
    places: dict[str, int] = {}
    mapping = [places.setdefault(_clean(text), len(places)) for text in texts]
    return list(places), np.array(mapping, dtype=np.int16 if len(places) < 2**15 else np.int32)[rows]


def group_rows(column: Column, times: np.ndarray) -> dict[str, np.ndarray]:
    """Each symbol's rows, in the file's order. Rows without a symbol are under ""."""
    names, codes = labels(column)
    if "" in names and len(names) > 1:
        written = codes != names.index("")
        if len(names) == 2:
            codes = np.full_like(codes, 1 - names.index(""))
        elif written.sum() == len(names) - 1:  # each symbol is written once, above its rows
            codes = codes[np.maximum.accumulate(np.where(written, np.arange(len(codes)), 0))]
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes, minlength=len(names)).cumsum()[:-1])
    groups = {name: rows for name, rows in zip(names, parts, strict=True) if len(rows)}
    spellings = defaultdict(list)
    for name in groups:
        spellings[name.casefold().rstrip(".")].append(name)
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        # Some vendors tell a preferred share by case alone, and then both trade on the same days.
        stamps = np.concatenate([np.unique(times[groups[name]]) for name in alike])
        if len(np.unique(stamps)) == len(stamps):
            usual = max(alike, key=lambda name: len(groups[name]))
            groups[usual] = np.sort(np.concatenate([groups.pop(name) for name in alike]))
    return groups


def join_renamed(
    groups: dict[str, np.ndarray], times: np.ndarray, close: np.ndarray, previous: np.ndarray
) -> dict[str, np.ndarray]:
    """One history under its latest name, if each symbol starts where another stopped and carries on from its close."""
    if not 1 < len(groups) < 10:
        return groups
    ends = {name: rows[np.argsort(times[rows])[[0, -1]]] for name, rows in groups.items()}
    chain = sorted(groups, key=lambda name: times[ends[name][0]])
    for old, new in zip(chain, chain[1:], strict=False):  # noqa: RUF007
        last, first = ends[old][1], ends[new][0]
        if not (times[last] < times[first] and previous[first] == close[last]):
            return groups
    return {chain[-1]: np.concatenate([groups[name] for name in chain])}


def main_series(rows: np.ndarray, times: np.ndarray, names: list[str], codes: np.ndarray) -> np.ndarray:
    """India's exchanges list a company's bonds and block deals under its symbol. Keep the share's rows."""
    present = [names[code] for code in np.unique(codes[rows])]
    if len(present) < 2:
        return rows
    main = [names.index(name) for name in _MAIN_SERIES if name in present] or [int(np.bincount(codes[rows]).argmax())]
    rows = rows[np.isin(codes[rows], main)]
    first = codes[rows] == main[0]
    return rows[first | ~np.isin(times[rows], times[rows[first]])]
