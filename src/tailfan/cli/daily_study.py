"""The command that runs the daily paper's study."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Demo, Folder, Sources, Start, taking
from tailfan.cli.terminal import show


@taking(FITTING)
def daily(
    sources: Sources = None,
    *,
    out: Folder,
    demo: Demo = False,
    model: Annotated[
        str | None, Option(metavar="A,B", help="Run only these models, and naive.  [default: the study's nine]")
    ] = None,
    start: Start = None,
    seeds: Annotated[int, Option(metavar="N", help="Fit under this many seeds, and show the spread.")] = 1,
    diagnostic: Annotated[
        bool, Option("--diagnostic", help="Also fit the paper-* models with the target day's prices leaked to them.")
    ] = False,
    **options: Any,
) -> None:
    """Compare the daily paper's Bayesian models, as printed and made sound, with yesterday's close.

    Without --start, the last 20% of each share's bars are tested. The whole study takes a minute or so a share.
    """
    options |= {"model": model, "start": start, "seeds": seeds, "diagnostic": diagnostic}
    show(tailfan.reproduce("daily", sources, demo=demo, out=out, **options))
