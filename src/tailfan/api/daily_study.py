"""The daily paper's study."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, Models, PathLike
from tailfan.api.backtest import BacktestResult
from tailfan.api.results import Summary
from tailfan.api.running import Setup, summary
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, FitError, InputError
from tailfan.core.files import expanded
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Recipe
from tailfan.engine import inputs
from tailfan.engine.run import historical
from tailfan.engine.walk import Walk
from tailfan.metrics import daily_study as measures
from tailfan.models.composite.standardized import OUT_OF_RANGE
from tailfan.recipes import daily_paper
from tailfan.recipes.catalogue import named
from tailfan.report import daily_study as view
from tailfan.report import daily_study_tables as tables
from tailfan.report.page import Page
from tailfan.storage import runs
from tailfan.storage.folder import check_folder, write_folder

MOST_SEEDS = 100
_NEXT_DAY = (1,)
# A run's first model is the one that `trade` takes by default, so it is a sound one.
_USUAL = ("bnn", *tables.MODELS)
# The slowest fits start first, so that the others run beside them and not before them.
_SLOWEST = ("paper-lstm", "paper-plain-lstm", "paper-gp", "paper-bnn")


@dataclass(frozen=True, eq=False, repr=False)
class DailyStudy(BacktestResult):
    """A backtest with the paper's tables and figures.

    `run` holds the real models under the first seed, and nothing else. `repeats` has the errors under every seed, and
    `leaks` those of the diagnostic; each is empty unless it was asked for.
    """

    splits: pd.DataFrame
    repeats: pd.DataFrame
    leaks: pd.DataFrame

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The study's tables, by the name of their CSV file."""
        extra = {"split": self.splits, "seeds": self.repeats, "diagnostic": self.leaks}
        return tables.compute(self.run, self.metrics) | extra

    def summary(self) -> Summary:
        return view.summary(self.run, self.tables)

    def page(self) -> Page:
        return view.page(self.run, self.tables)

    def files(self) -> dict[str, pd.DataFrame | str]:
        return super().files() | {f"{name}.csv": table for name, table in self.tables.items()}


def daily(
    source: Any = None,
    *,
    model: Models | None = None,
    start: Any = None,
    seeds: int = 1,
    diagnostic: bool = False,
    demo: bool = False,
    out: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> DailyStudy:
    """Fit each model once, forecast the next close from every later bar, and compute the paper's tables.

    `start` is the first origin: by default that of the last 20% of each share's bars. `model` runs only the models
    named, and `naive`. `seeds` repeats the fits under that many seeds, counting up from `seed`. `diagnostic` also
    fits each printed model with the open, high and low of the day being forecast, apart from all other results.
    Rows of zero volume are kept, as in the paper. The other arguments are those of `backtest`.
    """
    given, recipes = reading.sources(source, demo), arguments.recipes(_USUAL if model is None else model)
    if all(recipe.name != "naive" for recipe in recipes):
        recipes.append(named("naive"))
    first = None if start is None else arguments.date(start)
    repeats, leaks = _repeats(recipes, seeds), _leaks(recipes) if diagnostic else {}
    folder = None if out is None else expanded(out)
    if folder:
        check_folder(folder, [*runs.FILES, *(f"{name}.csv" for name in tables.NAMES)])
    setup, starts = _split(Setup.read(given, recipes, _NEXT_DAY, {"keep_zero_volume": True, **options}), first)

    fitted = _slowest_first({**{recipe: recipe.name for recipe in recipes}, **leaks}, repeats)
    settings = {"start": first and str(first), "refit": "never", "seeds": seeds, "diagnostic": diagnostic}
    whole = replace(setup, recipes=fitted).run("reproduce daily", partial(_forecasts, starts), True, **settings)
    real = whole.table[whole.table["model"].isin([recipe.name for recipe in recipes])]
    if real.empty:
        raise FitError(summary(whole.failures))
    run = replace(whole, recipes=recipes, table=real.reset_index(drop=True))
    result = DailyStudy(
        run,
        measures.splits(run.panel, starts, daily_paper.VALIDATION),
        measures.by_seed(whole.table, {one.name: pair for one, pair in repeats.items()}, options.get("seed", 0)),
        measures.with_leaks(whole.table, {one.name: name for one, name in leaks.items()}, run.panel),
    )
    if folder:
        write_folder(folder, result.files())
    return result


def _repeats(recipes: Sequence[Recipe], seeds: int) -> dict[Recipe, tuple[str, int]]:
    """Each further fit, with the model that it repeats and what it adds to the seed."""
    if not isinstance(seeds, Integral) or not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"--seeds {seeds!r} must be a whole number from 1 to {MOST_SEEDS}")
    return {daily_paper.reseeded(recipe, step): (recipe.name, step) for recipe in recipes for step in range(1, seeds)}


def _leaks(recipes: Sequence[Recipe]) -> dict[Recipe, str]:
    """The diagnostic's twin of each printed model, with that model's name."""
    twins = {daily_paper.leaked(recipe): recipe.name for recipe in recipes if daily_paper.is_printed(recipe)}
    if not twins:
        raise InputError("--diagnostic tests the printed models: name one in --model, such as paper-bnn")
    return twins


def _slowest_first(models: Mapping[Recipe, str], repeats: Mapping[Recipe, tuple[str, int]]) -> list[Recipe]:
    names = {**models, **{recipe: name for recipe, (name, _) in repeats.items()}}
    return sorted(names, key=lambda recipe: (*_SLOWEST, names[recipe]).index(names[recipe]))


def _split(setup: Setup, start: np.datetime64 | None) -> tuple[Setup, dict[str, np.datetime64]]:
    """Each share's first origin. One that not every model could forecast from there is left out."""
    if setup.panel[0].interval is not None:
        raise InputError(f"{setup.panel[0].source}: has intraday bars, but this study is daily: add --interval 1d")
    least = max(inputs.needed(member, _NEXT_DAY) for recipe in setup.recipes for member in recipe.members)
    starts, failures = {}, []
    for bars in setup.panel:
        day = bars.days[int((1 - daily_paper.TEST) * len(bars))] if start is None else start
        before = int(bars.days.searchsorted(day))
        if before < least:
            reason = f"too little history: {before:,} bars before the test start {day}, but {least:,} are needed"
            failures.append(Failure(bars.source, bars.symbol, reason))
        elif before >= len(bars) - 1:
            reason = f"--start {day} is too late: the last origin with an outcome is {bars.days[-2]}"
            failures.append(Failure(bars.source, bars.symbol, reason))
        else:
            _refuse_long(setup.recipes, bars, day)
            starts[bars.symbol] = day
    if not starts:
        raise InputError(summary(failures))
    panel = [bars for bars in setup.panel if bars.symbol in starts]
    return replace(setup, panel=panel, failures=setup.failures + failures), starts


def _refuse_long(recipes: Sequence[Recipe], bars: Bars, start: np.datetime64) -> None:
    """The exact process's own refusal would come only when its turn did, perhaps after minutes of other fits."""
    for member in (recipe.members[0] for recipe in recipes if recipe.name == "paper-gp"):
        from tailfan.models.gp.posterior import MOST_ROWS

        if len(bars) > MOST_ROWS and isinstance(own := inputs.compute(member, bars, _NEXT_DAY), inputs.Inputs):
            train, _ = inputs.Pool(bars.symbol, member, _NEXT_DAY, (own,)).split(start)
            if train is not None and len(train) > MOST_ROWS:
                raise InputError(
                    f"{bars.source}: {bars.symbol} has {len(train):,} training rows, and paper-gp takes at most "
                    f"{MOST_ROWS:,}: name gp in its place with --model, or give an earlier --start"
                )


def _forecasts(starts: Mapping[str, np.datetime64], walk: Walk) -> Iterator[tuple[str, Forecast]]:
    """A walk for each first origin. Only shares that have it in common are pooled, so none sees another's future."""
    groups = defaultdict(list)
    for bars in walk.panel:
        groups[starts[bars.symbol]].append(bars)
    for start, panel in groups.items():
        part = replace(walk, panel=panel)
        yield from historical(part, start, "never")
        walk.failures += part.failures
        walk.fits += part.fits
        walk.failed_fits += part.failed_fits
        # The study says once, with a figure, how often prices left the training range.
        walk.notes += [note for note in part.notes if not note.endswith(OUT_OF_RANGE)]
