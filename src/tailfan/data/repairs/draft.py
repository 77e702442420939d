"""Rows under repair, and the record of what was done to them."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Finding
from tailfan.data.calendars.clock import changes, dates

RANGE = ("open", "high", "low")
PRICES = (*RANGE, "close")
RECENT = 20
HALT = np.timedelta64(7, "D")
_MOST_STAMPS = 500


def iso(times: np.ndarray) -> tuple[str, ...]:
    """Stamps as a finding lists them: dates for daily rows, and for intraday rows too when they are very many."""
    days = dates(times)
    if len(times) > _MOST_STAMPS or (days == times).all():
        return tuple(np.datetime_as_string(days[changes(days)] if len(days) else days).tolist())
    return tuple(np.datetime_as_string(times, "s").tolist())


def usual(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The median of the positive values among the 20 before each of `rows`; NaN if there is none."""
    earlier = rows[:, None] - 1 - np.arange(RECENT)
    window = values[np.maximum(earlier, 0)]
    valid = (earlier >= 0) & (window > 0)
    return np.sort(np.where(valid, window, np.nan), axis=1)[np.arange(len(rows)), valid.sum(axis=1) // 2]


def previous(values: np.ndarray) -> np.ndarray:
    """The value in the row before; the first row stands in for its own."""
    return np.concatenate([values[:1], values[:-1]])


@dataclass(eq=False)
class Draft:
    """Columns are replaced and never written into, since they may be the caller's own arrays."""

    times: np.ndarray
    columns: dict[str, np.ndarray]
    findings: list[Finding]

    def __len__(self) -> int:
        return len(self.times)

    def present(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name in self.columns]

    def note(self, kind: str, message: str, rows: np.ndarray, repaired: bool = True) -> None:
        """Record a finding at `rows` (a mask or positions), if there are any. "{bars}" in the message counts them."""
        if count := len(times := self.times[rows]):
            text = message.replace("{bars}", f"{count:,} bar{'s' * (count > 1)}")
            self.findings.append(Finding(kind, text, iso(times), repaired))

    def drop(self, kind: str, message: str, mask: np.ndarray) -> None:
        if mask.any():
            self.note(kind, message, mask)
            self.take(np.flatnonzero(~mask))

    def take(self, rows: np.ndarray) -> None:
        self.times = self.times[rows]
        self.columns = {name: column[rows] for name, column in self.columns.items()}

    def put(self, name: str, rows: np.ndarray, values: np.ndarray | float) -> None:
        if len(rows):
            self.columns[name] = self.columns[name].copy()
            self.columns[name][rows] = values

    def scale(self, names: tuple[str, ...], factor: np.ndarray | float) -> None:
        for name in self.present(names):
            self.columns[name] = self.columns[name] * factor

    def surge(self, rows: np.ndarray) -> np.ndarray:
        """Volume at `rows` over its recent median; NaN where either is unknown."""
        if (volume := self.columns.get("volume")) is None:
            return np.full(len(rows), np.nan)
        return np.where(volume[rows] > 0, volume[rows], np.nan) / usual(volume, rows)
