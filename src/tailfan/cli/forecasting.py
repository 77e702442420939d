"""The commands that forecast."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Demo, Folder, Horizon, Model, Report, Sources, Start, taking
from tailfan.cli.terminal import show


@taking(FITTING)
def forecast(
    sources: Sources = None,
    demo: Demo = False,
    model: Model = "ensemble",
    horizon: Horizon = "1,5,20",
    out: Annotated[str | None, Option(metavar="FILE", help="Write the table: .csv, .parquet or .json.")] = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Forecast price ranges from the last bar."""
    show(tailfan.forecast(sources, demo=demo, model=model, horizon=horizon, out=out, report=report, **options))


@taking(FITTING)
def backtest(
    sources: Sources = None,
    *,
    out: Folder,
    demo: Demo = False,
    model: Model = "ensemble,garch,naive",
    horizon: Horizon = "1,5,20",
    start: Start = None,
    refit: Annotated[
        str | None, Option(metavar="PERIOD", help="Such as 6m, 2w or never.  [default: 1y; 3m for intraday bars]")
    ] = None,
    **options: Any,
) -> None:
    """Show how good past forecasts would have been.

    Without --start, the last 30% of the dates are tested.
    """
    show(
        tailfan.backtest(sources, demo=demo, model=model, horizon=horizon, start=start, refit=refit, out=out, **options)
    )
