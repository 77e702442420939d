"""The ledger: every forecast as issued, scored once its outcome arrives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tailfan.api.arguments import PathLike
from tailfan.api.outcomes import due, settle
from tailfan.api.reading import log
from tailfan.api.results import Result, Summary, chosen
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.core.files import expanded
from tailfan.engine.run import Run
from tailfan.metrics.summary import KEY, summarise
from tailfan.plots import calibration, style
from tailfan.report import ledger as view
from tailfan.report.page import Page
from tailfan.storage import ledger as store
from tailfan.storage.ledger import Month

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class LedgerResult(Result):
    """A ledger, whose rows are read when first asked for.

    After `update_ledger`, `added`, `repeated` and `scored` count what that run did.
    """

    folder: Path
    months: Mapping[str, Month]
    added: int = 0
    repeated: int = 0
    scored: int = 0

    @property
    def failures(self) -> Sequence[Failure]:
        return ()

    @cached_property
    def _table(self) -> pd.DataFrame:
        rows = pd.concat([store.read_month(self.folder, month) for month in self.months])
        return rows.sort_values(store.KEY, ignore_index=True)

    @cached_property
    def _known(self) -> pd.DataFrame:
        return self._table[self._table["actual"].notna()]

    @cached_property
    def record(self) -> pd.DataFrame:
        """A row per model and horizon: `forecasts` issued, `n` scored, `picp`, `below_99` and `crps_return`."""
        totals = pd.DataFrame([row for month in self.months.values() for row in month.totals])
        sums = totals.groupby(["model", "horizon"]).sum()
        means = sums[["inside", "below", "crps_return"]].div(sums["n"], axis=0)
        return (
            sums[["forecasts", "n"]].join(means.rename(columns={"inside": "picp", "below": "below_99"})).reset_index()
        )

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per symbol, model and horizon that has outcomes, as in a backtest."""
        return summarise(self._known) if len(self._known) else pd.DataFrame(columns=[*KEY, "n"])

    def to_frame(self) -> pd.DataFrame:
        """Every forecast, with its outcome and scores where they have arrived."""
        return self._table.copy(deep=False)

    def plot(self, horizon: int | None = None) -> "Figure":
        """Where outcomes fell in the forecasts at a horizon; by default the first."""
        if self._known.empty:
            raise InputError(f"{self.folder}: no outcome has arrived yet, so there is nothing to plot")
        return style.figure(calibration.pit_histogram(chosen(self._known, horizon=horizon)))

    def summary(self) -> Summary:
        news = [view.evening(self.added, self.repeated, self.scored)] if self.added or self.repeated else []
        scores = [view.record_table(self.record), view.GUIDE] if self.record["n"].any() else []
        return [*news, view.standing(self.folder, self.record), *scores]

    def page(self) -> Page:
        return view.page(self.folder, self.record, self._known, self.metrics)


def read_ledger(folder: PathLike) -> LedgerResult:
    """The ledger that `forecast(..., ledger=folder)` keeps, with its scores."""
    path = expanded(folder)
    months, _ = store.survey(path)
    if not months:
        raise InputError(f"{path}: {'holds no ledger' if path.exists() else 'does not exist'}; see forecast --ledger")
    return LedgerResult(path, months)


def check_ledger(folder: PathLike, panel: Sequence[Bars] = ()) -> None:
    """Refuse, before any fitting, a folder that `update_ledger` could not add `panel`'s forecasts to."""
    path = expanded(folder)
    months, others = store.survey(path)
    if others and not months:
        raise InputError(f"{path}: holds {others[0]} and no ledger; give --ledger a new or empty folder")
    if panel:
        _same_bars(path, months, _bar(panel))
    with store.locked(path):
        pass


def update_ledger(folder: PathLike, run: Run) -> LedgerResult:
    """Add the run's forecasts that the ledger lacks, and score all that the run's bars can."""
    path, panel, bar = expanded(folder), {bars.symbol: bars for bars in run.panel}, _bar(run.panel)
    added, scored, lost = 0, 0, set[str]()
    with store.locked(path):
        now, (months, others) = pd.Timestamp.now("UTC").floor("us"), store.survey(path)
        _same_bars(path, months, bar)
        offered = _as_issued(run.table, panel, now)
        new = dict(list(offered.groupby(offered["origin"].dt.strftime("%Y-%m"))))
        older = [name for name, own in months.items() if due(name, own.waiting, panel)]
        # Tonight's forecasts go first: outcomes can be filled in later, and an issue time cannot.
        for month in dict.fromkeys([*new, *older]):
            kept = store.read_month(path, month) if month in months else offered[:0]
            rows = pd.concat([kept, new.get(month)]).drop_duplicates(store.KEY, ignore_index=True)
            arrived, skipped = settle(rows, panel, now)
            if arrived or len(rows) > len(kept):
                months[month] = store.write_month(path, month, rows, bar)
            added, scored, lost = added + len(rows) - len(kept), scored + arrived, lost | skipped
    if lost:
        symbols = ", ".join(sorted(lost))
        log.warning("%s: some forecasts of %s stay unscored, because the prices lack their origin's bar", path, symbols)
    if others:
        log.warning("%s: is no part of the ledger, and keeps pandas.read_parquet from opening it", path / others[0])
    return LedgerResult(path, dict(sorted(months.items())), added, len(offered) - added, scored)


def _as_issued(table: pd.DataFrame, panel: Mapping[str, Bars], now: pd.Timestamp) -> pd.DataFrame:
    """Forecasts from the last bar as ledger rows, with stamps on each symbol's wall clock."""
    symbols = table["symbol"]
    return store.conformed(
        table.assign(
            origin=style.values(table["origin"]),
            target=style.values(table["target"]),
            previous=symbols.map({symbol: bars.traded[-2] for symbol, bars in panel.items()}),
            zone=symbols.map({symbol: bars.zone for symbol, bars in panel.items()}).astype("str"),
            issued=now,
        )
    )


def _bar(panel: Sequence[Bars]) -> str:
    """The size of the bars, in which horizons are counted."""
    if panel[0].interval is not None:
        return f"{panel[0].interval / np.timedelta64(1, 'm'):g}-minute"
    usual = min(np.median(np.diff(bars.days[-60:]).astype(int)) for bars in panel)
    return "daily" if usual < 6 else "weekly" if usual < 20 else "monthly"


def _same_bars(path: Path, months: Mapping[str, Month], bar: str) -> None:
    if other := next((month.bar for month in months.values() if month.bar != bar), None):
        raise InputError(f"{path}: holds forecasts of {other} bars, and these are {bar}; keep a ledger for each")
