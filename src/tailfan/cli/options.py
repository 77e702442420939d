"""Options that several commands share, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

Sources = Annotated[
    list[str] | None, Argument(metavar="SOURCE...", help="Files, folders or yahoo:SYMBOL.", show_default=False)
]
Demo = Annotated[bool, Option("--demo", help="Use the S&P 500 from 1999 to 2018 in place of a SOURCE.")]
Model = Annotated[str, Option(metavar="A,B", help="Model names or recipe files.")]
Horizon = Annotated[str, Option(metavar="1,5,20", help="Bars ahead; a range such as 1-13 works too.")]
Start = Annotated[str | None, Option(metavar="DATE", help="The first origin, as 2015-01-31.")]
Folder = Annotated[str, Option(metavar="DIR", help="The folder to write.")]
Load = Annotated[str | None, Option(metavar="FILE", help="Use a saved model, with its horizons, and do not refit.")]
Report = Annotated[str | None, Option(metavar="FILE", help="Write an HTML report.")]


def _option(name: str, kind: Any, default: Any, *flags: str, **settings: Any) -> inspect.Parameter:
    annotation = Annotated[kind, Option(*flags, **settings)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


READING = (
    _option("outside", list[str] | None, None, "--with", metavar="FILE", help="A dated series to use as an input."),
    _option("exchange", str | None, None, metavar="NAME", help="The trading calendar, such as JSE or NYSE."),
    _option("close", str | None, None, metavar="COLUMN", help="The column to take as the close."),
    _option("date_order", str | None, None, metavar="dmy|mdy|ymd", help="How dates such as 01/02/03 are meant."),
    _option("decimal", str | None, None, metavar=".|,", help="The decimal mark."),
    _option("interval", str | None, None, metavar="SIZE", help="Resample to coarser bars, such as 30min or 1d."),
    _option("stamps", str | None, None, metavar="start|end", help="Which end of an intraday bar its stamp marks."),
    _option("extended_hours", bool, False, "--extended-hours", help="Keep bars outside the regular session."),
    _option("repair", bool, True, help="Repair vendors' faults."),
)
FITTING = (
    _option("seed", int, 0, metavar="N", help="The same seed gives the same numbers."),
    _option("jobs", int | None, None, metavar="N", help="Fits to run side by side.  [default: one per core]"),
    _option("scheduler", str | None, None, metavar="ADDRESS", help="Run the fits on this Dask cluster."),
    _option("events", list[str] | None, None, metavar="FILE", help="Dates known ahead, such as results days."),
    _option(
        "nmp", str | None, None, metavar="FILE", help="Your own market prediction, for the intraday paper's models."
    ),
    _option("limit", str | None, None, metavar="10%", help="The venue's daily price limit."),
    *READING,
)


def taking(shared: tuple[inspect.Parameter, ...]) -> Callable[[Callable], Callable]:
    """Declare the options that a command receives in its `**options`."""

    def declare(command: Any) -> Callable:
        signature = inspect.signature(command)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        command.__signature__ = signature.replace(parameters=[*own, *shared])
        return command

    return declare
