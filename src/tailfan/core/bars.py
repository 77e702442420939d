"""One symbol's validated price history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import numpy as np

from tailfan.core.filters import streak

SHARE_CHANGE = np.log(1.19)  # A larger step in the adjustment is a split or a bonus issue, and not a dividend.
_COLUMNS = ("times", "close", "traded", "open", "high", "low", "volume", "trades")
_HALT_BARS, _HALT_TIME = 10, np.timedelta64(7, "D")


class Calendar(Protocol):
    """When a market trades, known without looking at later rows."""

    def __hash__(self) -> int: ...

    @property
    def name(self) -> str: ...

    def shift(self, times: np.ndarray, steps: int) -> np.ndarray:
        """The stamp of the bar `steps` (one or more) bars after each of `times`."""
        ...


@runtime_checkable
class IntradayCalendar(Calendar, Protocol):
    """The calendar of bars that have an `interval`. Its methods take stamps as `Bars.times` holds them."""

    @property
    def slot_count(self) -> int:
        """The number of bars in a full day."""
        ...

    def slots(self, times: np.ndarray) -> np.ndarray:
        """Each bar's place in the day's timetable, from 0. One outside it gets the next slot, or else the last."""
        ...

    def days(self, times: np.ndarray) -> np.ndarray:
        """Each bar's trading day, as `datetime64[D]`."""
        ...

    def ends(self, times: np.ndarray) -> np.ndarray:
        """When each bar ends, on the exchange's clock."""
        ...


@dataclass(frozen=True)
class Finding:
    """Something noticed in a symbol's data, with the ISO stamps at which it occurs."""

    kind: str
    message: str
    dates: tuple[str, ...] = ()
    repaired: bool = True


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars in strictly increasing time, with finite positive prices. Nothing later re-checks them.

    `times` is `datetime64[ns]` on the input's own wall clock, as the input stamps it: midnight for daily bars. `zone`
    names that clock only when intraday input carried one. `open`, `high`, `low` and `close` are adjusted for splits
    and dividends; `traded` is the close as it traded, from which forecasts are quoted. A column that the input
    lacks is None, and an unknown volume is NaN. `interval` is None for daily bars. `limit` is the venue's daily
    price limit as a fraction. `outside` holds each outside series' latest value known at each bar, NaN before the
    first; `trades` is the count of trades. `events` holds, by kind, sorted dates that were announced ahead.
    """

    symbol: str
    times: np.ndarray
    close: np.ndarray
    traded: np.ndarray
    calendar: Calendar
    open: np.ndarray | None = None
    high: np.ndarray | None = None
    low: np.ndarray | None = None
    volume: np.ndarray | None = None
    trades: np.ndarray | None = None
    outside: Mapping[str, np.ndarray] = field(default_factory=dict)
    events: Mapping[str, np.ndarray] = field(default_factory=dict)
    interval: np.timedelta64 | None = None
    zone: str | None = None
    limit: float | None = None
    unit: str | None = None
    source: str = ""
    findings: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        for column in (*self._columns().values(), *self.outside.values()):
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.times)

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name in _COLUMNS if (column := getattr(self, name)) is not None}

    @property
    def size(self) -> str:
        """The bar size, such as "1d" or "30min"."""
        return "1d" if self.interval is None else f"{self.interval / np.timedelta64(1, 'm'):g}min"

    @property
    def days(self) -> np.ndarray:
        """The date of each bar."""
        return self.times.astype("datetime64[D]")

    @property
    def returns(self) -> np.ndarray:
        """The log return into each bar; zero for the first."""
        return np.log(self.close / np.concatenate([self.close[:1], self.close[:-1]]))

    @cached_property
    def halted(self) -> np.ndarray:
        """Whether the price has stood still for ten bars and a week, or ever since the first bar.

        Such bars are a suspension or a stale quote: they say nothing of how far the price moves when it does.
        """
        still = np.abs(self.returns) < 1e-9
        if self.high is not None and self.low is not None:
            still &= self.high <= self.low * (1 + 1e-9)
        still[:1] = False
        bars = streak(still)
        moved = np.arange(len(self)) - bars
        return still & ((moved == 0) | ((bars >= _HALT_BARS) & (self.times - self.times[moved] >= _HALT_TIME)))

    def until(self, time: np.datetime64) -> Self:
        """The bars stamped at or before `time`, as views."""
        end = int(np.searchsorted(self.times, time, side="right"))
        columns: dict = {name: column[:end] for name, column in self._columns().items()}
        return replace(self, **columns, outside={name: column[:end] for name, column in self.outside.items()})


def input_names(panel: Sequence[Bars]) -> list[str]:
    """The outside series and kinds of event that a panel carries."""
    return sorted({name for bars in panel for name in (*bars.outside, *bars.events)})
