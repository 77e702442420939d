"""The command for the intraday paper's study."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Folder, Sources, Start, taking
from tailfan.cli.terminal import show


@taking(FITTING)
def intraday(
    sources: Sources = None,
    *,
    out: Folder,
    start: Start = None,
    refit: Annotated[str, Option(metavar="PERIOD", help="Such as 6m or never.")] = "1y",
    implied: Annotated[str | None, Option(metavar="FILE", help="Implied volatility to compare with, as VIX.")] = None,
    high: Annotated[str, Option(metavar="price|volatility", help="What the high subset is split on.")] = "price",
    upper: Annotated[float | None, Option(metavar="PRICE", help="Censor training prices here.")] = None,
    **options: Any,
) -> None:
    """Forecast each bar's return and volatility up to a day ahead, with the intraday paper's tables.

    Without --start, each symbol's first year is for training.
    """
    chosen = {"start": start, "refit": refit, "implied": implied, "high": high, "upper": upper}
    show(tailfan.reproduce("intraday", sources, out=out, **chosen, **options))
