"""From a sheet to one table a symbol. Whatever cannot be read is reported, never dropped in silence."""

from functools import cache

import numpy as np

from tailfan.core.bars import Finding
from tailfan.core.errors import Failure, InputError
from tailfan.data.options import ReadOptions
from tailfan.data.reader import symbols
from tailfan.data.reader.cells import Sheet, is_text, quoted
from tailfan.data.reader.clock import settle
from tailfan.data.reader.dating import with_whole_dates
from tailfan.data.reader.layout import Block, find_blocks
from tailfan.data.reader.melted import unmelted
from tailfan.data.reader.names import PRICES, meaning, stated_unit
from tailfan.data.reader.numbers import Numbers, decimal_mark, parse_numbers, parse_ratios
from tailfan.data.reader.stamps import Stamps, parse_stamps
from tailfan.data.table import Table


def to_tables(
    sheet: Sheet, source: str, name: str, options: ReadOptions, *, series: bool
) -> tuple[list[Table], list[Failure]]:
    """The symbols of a sheet. `name` is the symbol if the sheet gives none."""
    if not sheet.columns or not len(sheet.columns[0]):
        raise InputError("has no rows of data")
    sheet = unmelted(with_whole_dates(sheet))
    blocks = find_blocks(sheet, options.close, series=series)

    @cache
    def stamps_in(date: int, time: int | None) -> Stamps:
        return parse_stamps(sheet.columns[date], options.date_order, None if time is None else sheet.columns[time])

    tables, failures = [], []
    for block in blocks:
        reader = _BlockReader(sheet, block, stamps_in(block.date, block.labels.get("time")), options.decimal)
        for symbol, rows in reader.groups(block.owner or name, wide=len(blocks) > 1).items():
            try:
                tables.append(reader.table(source, symbol, rows))
            except InputError as error:
                failures.append(Failure(source, symbol, str(error)))
    if not tables:
        raise InputError(failures[0].reason if failures else "has no rows of data")
    return tables, failures


def _numbers(sheet: Sheet, block: Block, name: str, index: int, decimal: str | None) -> Numbers:
    column = sheet.columns[index]
    if name == "split" and is_text(column):
        return parse_ratios(column)
    beside = (other for place, other in enumerate(sheet.columns[:40]) if place not in (index, block.date))
    large = name in ("volume", "trades", "turnover")
    return parse_numbers(column, decimal_mark(column, beside, decimal or sheet.proved, sheet.decimal, large=large))


def _in_order(times: np.ndarray) -> bool:
    ticks = times.view(np.int64)
    return bool((ticks[1:] >= ticks[:-1]).all())


def _mistyped(times: np.ndarray) -> int | None:
    """The place of a date with the wrong year: it stands amid rows in order, yet lies far beyond the first or last."""
    for place in {int(times.argmin()), int(times.argmax())} - {0, len(times) - 1}:
        rest = np.delete(times, place)
        if len(rest) > 20 and (_in_order(rest) or _in_order(rest[::-1])):
            beyond = np.abs(rest[[0, -1]] - times[place]).min()
            if beyond > max(np.timedelta64(30, "D"), 3 * np.abs(np.diff(rest)).max()):
                return place
    return None


def _empty(values: np.ndarray) -> bool:
    return bool(np.isnan(values[0]) and np.isnan(values).all())


class _BlockReader:
    """The parsed columns of one block, from which each symbol's rows are taken."""

    def __init__(self, sheet: Sheet, block: Block, stamps: Stamps, decimal: str | None) -> None:
        self.sheet, self.block, self.stamps = sheet, block, stamps
        self.values: dict[str, np.ndarray] = {}
        self.unreadable: dict[int, np.ndarray] = {}
        heading = sheet.names[block.values["close"][0]]
        self.unit, (self.named, rank) = stated_unit(heading), meaning(heading)
        self.standing = 3 if "high" in block.values else 2 - int(rank) if self.named in PRICES else 0
        for name, candidates in block.values.items():
            for index in candidates:
                numbers = _numbers(sheet, block, name, index, decimal)
                self.values[name] = numbers.values
                if len(candidates) == 1 or (numbers.values > 0).any():
                    break
            if len(numbers.unreadable):
                self.unreadable[index] = np.bincount(numbers.unreadable, minlength=len(stamps.times)) > 0
            self.unit = self.unit or (numbers.unit if name in PRICES else None)
        self.labels = {
            label: symbols.labels(sheet.columns[block.labels[label]])
            for label in ("series", "unit")
            if label in block.labels
        }

    def groups(self, name: str, *, wide: bool) -> dict[str, np.ndarray]:
        """Each symbol's rows, without blank ones. In a wide panel, a blank is a day when only others traded."""
        times, close = self.stamps.times, self.values["close"]
        used = ~np.isnan(close) | (False if wide else ~np.isnat(times))
        for mask in self.unreadable.values():
            used |= mask & ~np.isnat(times)
        if "symbol" not in self.block.labels:
            return {name: np.flatnonzero(used)}
        groups = symbols.group_rows(self.sheet.columns[self.block.labels["symbol"]], times)
        if not used.all():
            groups = {symbol: rows[used[rows]] for symbol, rows in groups.items() if used[rows].any()}
        if "prev_close" in self.values:
            groups = symbols.join_renamed(groups, times, close, self.values["prev_close"])
        return groups

    def _cell(self, index: int, row: int) -> str:
        return f"{quoted(self.sheet.columns[index][row].as_py() or '')} in row {self.sheet.line(row)}"

    def table(self, source: str, symbol: str, rows: np.ndarray) -> Table:
        stamps, findings = self.stamps, list(self.sheet.findings)
        if not len(rows):
            raise InputError("the close column holds no numbers")
        if not symbol:
            raise InputError(f"{len(rows)} row(s) have no symbol, first row {self.sheet.line(rows[0])}")
        if stamps.remark:
            findings.append(Finding("date_order", stamps.remark, repaired=False))
        if (undated := np.isnat(stamps.times[rows])).any():
            problem = (
                f"{undated.sum()} row(s) have no readable date, first {self._cell(self.block.date, rows[undated][0])}"
            )
            if undated.mean() > 0.5:
                raise InputError(problem)
            findings.append(Finding("unreadable", f"{problem}; they were left out"))
            rows = rows[~undated]
        if "series" in self.labels:
            kept = symbols.main_series(rows, stamps.times, *self.labels["series"])
            if len(kept) < len(rows):
                findings.append(
                    Finding("other_series", f"{len(rows) - len(kept)} row(s) of other series were left out")
                )
            rows = kept
        # The rows of a file that is sorted by symbol and time need no copy.
        taken = slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows
        times = stamps.times[taken]
        if not _in_order(times):
            if (mistyped := _mistyped(times)) is not None:
                cell = self._cell(self.block.date, rows[mistyped])
                findings.append(Finding("unreadable", f"the date {cell} is far from all the others; it was left out"))
                rows, times = np.delete(rows, mistyped), np.delete(times, mistyped)
            taken = rows = rows[np.argsort(times, kind="stable")]
            times = stamps.times[rows]
        times, zone = settle(times, stamps.zone, None if stamps.offsets is None else stamps.offsets[rows])
        if zone == "UTC" and not _in_order(times):
            order = np.argsort(times, kind="stable")
            taken = rows = rows[order]
            times = times[order]
        columns = {name: values[taken] for name, values in self.values.items()}
        findings += self._unreadable(rows, times)
        if _empty(columns["close"]):
            bad = self.unreadable.get(index := self.block.values["close"][0])
            example = f": it has {self._cell(index, rows[bad[rows]][0])}" if bad is not None and bad[rows].any() else ""
            raise InputError(f"the close column holds no numbers{example}")
        columns = _finished(columns)
        if self.named != "close" and _off_scale(columns):
            columns = {name: values for name, values in columns.items() if name not in ("open", "high", "low")}
            findings.append(
                Finding("range", "the open, high and low are not on the scale of the close, and are not used")
            )
        return Table(source, symbol, times, columns, zone, self._unit(rows), tuple(findings), self.standing)

    def _unreadable(self, rows: np.ndarray, times: np.ndarray) -> list[Finding]:
        findings = []
        for index, mask in self.unreadable.items():
            if (bad := mask[rows]).any():
                name = quoted(self.sheet.names[index] or index + 1)
                message = (
                    f"{bad.sum()} cell(s) of column {name} are not numbers, first {self._cell(index, rows[bad][0])}"
                )
                dates = tuple(np.datetime_as_string(times[bad], unit="auto").tolist())
                findings.append(Finding("unreadable", f"{message}; they count as missing", dates))
        return findings

    def _unit(self, rows: np.ndarray) -> str | None:
        if "unit" not in self.labels:
            return self.unit
        names, codes = self.labels["unit"]
        return names[codes[rows[-1]]] or self.unit


def _finished(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Without empty columns, with 1 for no split, and with the range on the scale of an adjusted close."""
    if (traded := columns.pop("traded", None)) is not None:
        factor = columns["close"] / np.where(traded > 0, traded, np.nan)
        columns |= {name: columns[name] * factor for name in ("open", "high", "low") if name in columns}
    if "split" in columns:
        columns["split"] = np.where(columns["split"] > 0, columns["split"], 1.0)
    return {name: values for name, values in columns.items() if not _empty(values)}


def _off_scale(columns: dict[str, np.ndarray]) -> bool:
    """Whether the close is often outside the day's range, as an adjusted close is beside traded prices."""
    close = columns["close"]
    return bool(np.mean((close > columns.get("high", np.inf)) | (close < columns.get("low", -np.inf))) > 0.2)
