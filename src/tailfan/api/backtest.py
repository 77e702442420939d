"""Walk-forward tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, Horizons, Models, PathLike
from tailfan.api.results import Result, Summary, bars_of, chosen
from tailfan.api.running import Setup
from tailfan.api.worth import Ablation
from tailfan.core.errors import Failure, InputError
from tailfan.core.files import expanded
from tailfan.engine import schedule
from tailfan.engine.inputs import least_needed
from tailfan.engine.run import Run, historical
from tailfan.metrics.summary import overall, summarise
from tailfan.plots import prices, style
from tailfan.recipes.catalogue import named
from tailfan.report import backtest as view
from tailfan.report.page import Page, render
from tailfan.storage import runs
from tailfan.storage.checkpoints import CheckpointFolder
from tailfan.storage.folder import check_folder, write_folder
from tailfan.storage.spool import ROWS, Spool

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class BacktestResult(Result):
    """Past forecasts with their outcomes, and how good they were.

    `inputs` says what each extra input was worth. A large run's table is not held: `stored` has its file and metrics.
    """

    run: Run
    inputs: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    stored: tuple[Path, pd.DataFrame] | None = field(default=None, kw_only=True)

    @property
    def failures(self) -> Sequence[Failure]:
        return self.run.failures

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per symbol, model and horizon."""
        return self.stored[1] if self.stored else summarise(self.run.table)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """A row per model and horizon, over all symbols."""
        return overall(self.run.table)

    def to_frame(self) -> pd.DataFrame:
        """The forecast table: a row per symbol, model, origin and horizon."""
        return pd.read_parquet(self.stored[0]) if self.stored else self.run.table.copy(deep=False)

    def plot(self, symbol: str | None = None, model: str | None = None, horizon: int | None = None) -> "Figure":
        """Past 95% ranges against outcomes for a symbol, model and horizon; by default the first."""
        rows = chosen(self.run.table, symbol=symbol, model=model, horizon=horizon)
        return style.figure(prices.track(bars_of(self.run.panel, rows), rows))

    def summary(self) -> Summary:
        verdict = view.verdict(self.comparison, self.run.recipes[0].name)
        worth = ["", view.inputs_table(self.inputs), view.INPUTS_GUIDE] if len(self.inputs) else []
        return [view.scope(self.run), view.comparison_table(self.comparison), view.GUIDE, *worth, "", *verdict]

    def page(self) -> Page:
        return view.page(self.run, self.metrics, self.comparison, self.inputs)

    def files(self) -> dict[str, pd.DataFrame | str]:
        """The contents of the run's folder, by file name."""
        return {
            "forecasts.parquet": self.run.table,
            "metrics.csv": self.metrics,
            "comparison.csv": self.comparison,
            "report.html": render(self.page()),
            "run.json": runs.manifest(self.run),
            "bars.parquet": runs.bars_frame(self.run.panel),
        }


def backtest(
    source: Any = None,
    *,
    model: Models = "ensemble,garch,naive",
    horizon: Horizons = (1, 5, 20),
    start: Any = None,
    refit: str | None = None,
    demo: bool = False,
    out: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> BacktestResult:
    """Forecast from every bar dated `start` or later, using only what was known then, and score the forecasts.

    `start` defaults to the last 30% of the dates. Models are refitted every `refit`, such as "6m" or "never": by
    default "1y" on daily bars and "3m" on intraday bars. `naive` always runs, for comparison. `out` is a folder for
    the run's files; run again after a kill, and finished fits are taken up from it.
    The other arguments are those of `forecast`.
    """
    given, recipes, horizons = reading.sources(source, demo), arguments.recipes(model), arguments.horizons(horizon)
    if all(recipe.name != "naive" for recipe in recipes):
        recipes.append(named("naive"))
    first = None if start is None else arguments.date(start)
    schedule.period(refit or "never")
    folder = None if out is None else expanded(out)
    if folder:
        check_folder(folder, [*runs.FILES, "inputs.csv"])
    setup = Setup.read(given, recipes, horizons, options)
    first, refit = _first_origin(setup, first), refit or schedule.usual_refit(setup.panel)
    ablation, checkpoints = Ablation(recipes, setup.panel), CheckpointFolder(folder) if folder else None
    rows = sum(len(bars) - bars.times.searchsorted(first) for bars in setup.panel) * len(horizons) * len(recipes)
    spool = (
        Spool(checkpoints.folder, int(rows), [one.name for one in recipes]) if checkpoints and rows > 3 * ROWS else None
    )
    setup = replace(setup, recipes=[*recipes, *ablation.twins.values()], checkpoints=checkpoints, spool=spool)
    settings = {"start": str(first), "refit": refit}
    run = setup.run("backtest", lambda walk: ablation.divert(historical(walk, first, refit)), True, **settings)
    stored = (folder / "forecasts.parquet", spool.metrics) if folder and spool else None
    result = BacktestResult(replace(run, recipes=recipes), inputs=ablation.table(horizons), stored=stored)
    if folder and checkpoints:
        if checkpoints.recalled:
            reading.log.warning("resumed: %s fits were taken from an interrupted run", f"{checkpoints.recalled:,}")
        files: dict = result.files() | ({"forecasts.parquet": spool.file} if spool else {})
        files |= {"inputs.csv": result.inputs} if len(result.inputs) else {}
        write_folder(folder, files)
        checkpoints.clear()
    return result


def _first_origin(setup: Setup, start: np.datetime64 | None) -> np.datetime64:
    """The date on which forecasts begin, from which at least one outcome must be known."""
    panel, step = setup.panel, min(setup.horizons)
    least = least_needed(setup.recipes, setup.horizons)
    scorable = [bars for bars in panel if len(bars) >= least + step]
    if not scorable:
        raise InputError(f"{panel[0].source}: too little history: a backtest needs at least {least + step:,} bars")
    earliest, latest = min(bars.days[least - 1] for bars in scorable), max(bars.days[-1 - step] for bars in scorable)
    if start is None:
        tuned = [np.datetime64(one.tuned_until) + schedule.DAY for one in setup.recipes if one.tuned_until]
        start = min(max(schedule.usual_start(panel), earliest, *tuned), latest)
    if start > latest:
        raise InputError(f"{panel[0].source}: --start {start} is too late: the last origin with an outcome is {latest}")
    if start < earliest:
        reading.log.warning("forecasts start on %s, because %s bars of history are needed first", earliest, least)
    if ended := [bars.symbol for bars in panel if bars.days[-1] < start]:
        reading.log.warning("no forecasts of %s, whose prices end before %s", ", ".join(ended), start)
    return max(start, earliest)
