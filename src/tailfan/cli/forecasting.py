"""The commands that forecast."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Demo, Folder, Horizon, Load, Model, Report, Sources, Start, taking
from tailfan.cli.terminal import show


@taking(FITTING)
def forecast(
    sources: Sources = None,
    demo: Demo = False,
    model: Annotated[
        str | None, Option(metavar="A,B", help="Model names or recipe files.  [default: ensemble]")
    ] = None,
    horizon: Annotated[str | None, Option(metavar="1,5,20", help="Bars ahead.  [default: 1,5,20]")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Write the table: .csv, .parquet or .json.")] = None,
    report: Report = None,
    save: Annotated[str | None, Option(metavar="FILE", help="Keep the fitted models.")] = None,
    load: Load = None,
    ledger: Annotated[
        str | None, Option(metavar="DIR", help="Keep each forecast as issued, and score it later.")
    ] = None,
    **options: Any,
) -> None:
    """Forecast price ranges from the last bar."""
    options |= {"out": out, "report": report, "save": save, "load": load, "ledger": ledger}
    show(tailfan.forecast(sources, demo=demo, model=model, horizon=horizon, **options))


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
