"""What was read, what was repaired, and descriptive statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, PathLike, ReadKeywords
from tailfan.api.results import Result, Summary, bars_of, chosen
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.engine.table import stamped
from tailfan.metrics.describe import describe
from tailfan.plots import prices, style
from tailfan.report import common
from tailfan.report import inspection as view
from tailfan.report.page import Page

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    """The bars that were read, as the models would see them."""

    panel: Sequence[Bars]
    settings: Mapping[str, object]
    unread: Sequence[Failure] = field(default=())

    @property
    def failures(self) -> Sequence[Failure]:
        return self.unread

    def records(self) -> list[dict[str, Any]]:
        """A plain object per symbol, as `--json` prints it."""
        return [_record(bars) for bars in self.panel]

    def to_frame(self) -> pd.DataFrame:
        """A row per symbol."""
        return pd.DataFrame(self.records())

    def plot(self, symbol: str | None = None) -> "Figure":
        """A symbol's adjusted closes; by default the first's."""
        return style.figure(prices.history(bars_of(self.panel, chosen(self.to_frame(), symbol=symbol))))

    def summary(self) -> Summary:
        findings = common.findings_table(self.panel, most=12).itertuples(index=False)
        lines = [f"{symbol}: {message}" + (f" ({dates})" if dates else "") for symbol, message, dates in findings]
        return [*view.summary_tables(self.to_frame()), view.GUIDE, "", *(lines or ["Nothing needed repair."])]

    def page(self) -> Page:
        return view.page(self.panel, self.to_frame(), self.failures, self.settings)


def _record(bars: Bars) -> dict[str, Any]:
    ends = stamped(pd.Series(bars.times[[0, -1]]), [bars])
    first, last = (end.date().isoformat() if bars.interval is None else end.isoformat() for end in ends)
    held = [name for name in ("open", "high", "low", "close", "volume", "trades") if getattr(bars, name) is not None]
    return {
        "symbol": bars.symbol,
        "source": bars.source,
        "bars": len(bars),
        "interval": bars.size,
        "first": first,
        "last": last,
        "last_close": float(bars.traded[-1]),
        "unit": bars.unit,
        "calendar": bars.calendar.name,
        "columns": held,
        **describe(bars),
        "findings": [asdict(finding) | {"dates": list(finding.dates)} for finding in bars.findings],
    }


def inspect(
    source: Any = None,
    *,
    demo: bool = False,
    report: PathLike | None = None,
    outside: Any = None,
    **options: Unpack[ReadKeywords],
) -> Inspection:
    """Read prices as `forecast` would, and show what was read and repaired. It needs no minimum history."""
    given, keywords = reading.sources(source, demo), FitKeywords(**options, outside=outside)
    report_file = arguments.output_file(report, [*given, *arguments.listed(outside)])
    panel, failures = reading.read(given, keywords)
    for failure in failures:
        reading.log.warning("%s", failure)
    result = Inspection(panel, reading.described(given, keywords), failures)
    if report_file:
        result.report(report_file)
    return result
