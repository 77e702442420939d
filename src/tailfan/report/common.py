"""Sections that several reports share."""

from collections.abc import Iterable, Mapping, Sequence, Sized

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.core.versions import versions
from tailfan.engine.run import Run
from tailfan.report.page import CHARTED, Section
from tailfan.report.text import count


def subject(panel: Sequence[Bars]) -> str:
    """The symbols, or their number when they are many."""
    return ", ".join(bars.symbol for bars in panel) if len(panel) <= 3 else count(len(panel), "symbol")


def findings_table(panel: Sequence[Bars], most: int | None = None) -> pd.DataFrame:
    """Every finding, with up to `most` of its dates."""
    rows = []
    for bars in panel:
        for finding in bars.findings:
            dates = finding.dates[:most]
            more = f" and {len(finding.dates) - len(dates):,} more" if len(dates) < len(finding.dates) else ""
            rows.append((bars.symbol, finding.message, ", ".join(dates) + more))
    return pd.DataFrame(rows, columns=["symbol", "finding", "dates"], dtype=object)


def data_section(panel: Sequence[Bars]) -> Section:
    table = findings_table(panel, most=12 if len(panel) <= 20 else 3)
    if table.empty:
        return Section("Data", "Nothing needed repair.")
    return Section("Data", "What was repaired or noticed while reading. tailfan inspect lists every date.", [table])


def problems(failures: Iterable[Failure], notes: Iterable[str] = ()) -> list[Section]:
    """Failures and cautions, where there are any."""
    rows = [("failed", str(failure)) for failure in failures] + [("caution", note) for note in notes]
    return [Section("Failures and cautions", tables=[pd.DataFrame(rows, columns=["kind", "what"])])] if rows else []


def settings_section(settings: Mapping[str, object]) -> Section:
    def text(value: object) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    rows = [(name, text(value)) for name, value in {**settings, **versions()}.items() if value not in (None, [], ())]
    return Section("Settings and versions", tables=[pd.DataFrame(rows, columns=["setting", "value"])])


def appendix(run: Run) -> list[Section]:
    return [*problems(run.failures, run.notes), data_section(run.panel), settings_section(run.settings)]


def uncharted(panel: Sized, charted: int = CHARTED) -> list[str]:
    """A line for the top of a page, where it has too many symbols to chart."""
    return [f"The first {charted:,} symbols have charts, and the tables have all."] if len(panel) > charted else []


def left_out(failures: Sequence[Failure]) -> list[str]:
    """A line for the top of a page, where something failed."""
    return [f"{count(len(failures), 'failure')} left forecasts out; see “Failures and cautions”."] if failures else []
