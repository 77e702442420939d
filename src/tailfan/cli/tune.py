"""The command that tunes."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Demo, Horizon, Sources, taking
from tailfan.cli.terminal import show


@taking(FITTING)
def tune(
    sources: Sources = None,
    *,
    out: Annotated[str, Option(metavar="FILE", help="The recipe file to write, ending in .toml.")],
    demo: Demo = False,
    model: Annotated[str, Option(metavar="NAME", help="A model name or recipe file.")] = "ensemble",
    horizon: Horizon = "1,5,20",
    start: Annotated[str | None, Option(metavar="DATE", help="Use only prices dated before this.")] = None,
    refit: Annotated[str | None, Option(metavar="PERIOD", help="How often a trial refits, as in backtest.")] = None,
    trials: Annotated[int, Option(metavar="N", help="The number of settings to try.")] = 24,
    **options: Any,
) -> None:
    """Search for a model's settings on validation data.

    Without --start, the last 30% of the dates are left unseen for a backtest. Run it again to resume.
    """
    options |= {"start": start, "refit": refit, "trials": trials, "out": out}
    show(tailfan.tune(sources, demo=demo, model=model, horizon=horizon, **options))
