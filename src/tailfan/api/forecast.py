"""Forecasts from the last bar."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, Horizons, Models, PathLike
from tailfan.api.ledger import LedgerResult, check_ledger, update_ledger
from tailfan.api.record import track_record
from tailfan.api.results import Result, Summary, bars_of, chosen
from tailfan.api.running import Setup
from tailfan.core.errors import Failure
from tailfan.core.files import atomic
from tailfan.engine.run import Run, latest
from tailfan.plots import prices, style
from tailfan.report import forecast as view
from tailfan.report.page import Page
from tailfan.storage.models import SavedModel, save_model
from tailfan.storage.tables import table_format, write_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class ForecastResult(Result):
    """Price distributions from each symbol's last bar."""

    run: Run
    ledger: LedgerResult | None = None
    record: Run | None = None

    @property
    def failures(self) -> Sequence[Failure]:
        return self.run.failures

    def to_frame(self) -> pd.DataFrame:
        """The forecast table: a row per symbol, model and horizon."""
        return self.run.table.copy(deep=False)

    def plot(self, symbol: str | None = None, model: str | None = None) -> "Figure":
        """The fan chart of a symbol and model; by default the first."""
        rows = chosen(self.run.table, symbol=symbol, model=model)
        return style.figure(prices.fan(bars_of(self.run.panel, rows), rows))

    def summary(self) -> Summary:
        table, parts = self.run.table, Summary()
        if len(self.run.panel) > 20:
            labels = ("symbol", "model", "last") if len(self.run.recipes) > 1 else ("symbol", "last")
            parts.append(view.forecast_table(table, labels))
        else:
            for _, rows in table.groupby(["symbol", "model"], sort=False):
                parts += [view.heading(rows, bars_of(self.run.panel, rows).unit), view.forecast_table(rows)]
        return [*parts, view.GUIDE, *(["", *self.ledger.summary()] if self.ledger else [])]

    def page(self) -> Page:
        return view.page(self.run, self.record)


def forecast(
    source: Any = None,
    *,
    model: Models | None = None,
    horizon: Horizons | None = None,
    demo: bool = False,
    out: PathLike | None = None,
    report: PathLike | None = None,
    save: PathLike | None = None,
    load: PathLike | None = None,
    ledger: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> ForecastResult:
    """Forecast the distribution of each symbol's close, by default with `ensemble`, 1, 5 and 20 bars after its last.

    `source` is a file, a folder, "yahoo:SYMBOL", a pandas or Polars frame, or a list of these; `demo` takes the S&P
    500 instead. `out` (.csv, .parquet or .json) and `report` (HTML) are files to write. `save` keeps the fitted
    models in a file, and `load` forecasts from such a file without refitting. `ledger` is a folder that keeps every
    forecast as issued and scores it later.

    Bad input raises `InputError`. In a panel, a bad symbol is logged and listed in the result's `failures`, and the
    rest go on.
    """
    given = reading.sources(source, demo)
    inputs = [*given, *(one for name in ("outside", "events", "nmp") for one in arguments.listed(options.get(name)))]
    model_file, table_file = arguments.output_file(save, inputs), arguments.output_file(out, [*inputs, save, load])
    report_file = arguments.output_file(report, [*inputs, save, load, out])
    suffix = table_format(table_file) if table_file else ""
    setup = Setup.live(given, model, horizon, (1, 5, 20), load, options)
    if ledger is not None:
        check_ledger(ledger, setup.panel)
    run = setup.run("forecast", latest, scored=False)
    result = ForecastResult(run, None if ledger is None else update_ledger(ledger, run))
    if model_file:
        fitted = SavedModel.of(run, setup.horizons, setup.options.get("seed", 0))
        save_model(setup.saved.updated(fitted) if setup.saved else fitted, model_file)
    if table_file:
        with atomic(table_file) as scratch:
            write_table(result.to_frame(), scratch, suffix)
    if report_file:
        result = replace(result, record=track_record(setup))
        result.report(report_file)
    return result
