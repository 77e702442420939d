"""The steps that every function which fits goes through: read, screen, walk, and say what went wrong."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, Horizons, Models, PathLike
from tailfan.api.progress import progress_bar
from tailfan.api.saved import adapt, open_saved
from tailfan.batch.cluster import Cluster
from tailfan.batch.local import Local
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, FitError, InputError
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Recipe, distinct_members
from tailfan.engine.inputs import least_needed, too_short
from tailfan.engine.run import Run
from tailfan.engine.table import assemble
from tailfan.engine.walk import Walk
from tailfan.engine.workers import Checkpoints, Workers
from tailfan.storage.models import SavedModel
from tailfan.storage.spool import Spool

Picker = Callable[[Walk], Iterable[tuple[str, Forecast]]]


@dataclass(frozen=True, eq=False)
class Setup:
    """A panel that is fit to forecast, the symbols that were not, and what to run on it.

    `onlookers` are those too short or too flat so far. Of a `saved` model's horizons, `horizons` are shown.
    """

    panel: list[Bars]
    failures: list[Failure]
    recipes: Sequence[Recipe]
    horizons: tuple[int, ...]
    options: FitKeywords
    settings: Mapping[str, object]
    workers: Workers
    checkpoints: Checkpoints | None = None
    spool: Spool | None = None
    onlookers: Sequence[Bars] = ()
    saved: SavedModel | None = None
    notes: Sequence[str] = ()

    @classmethod
    def read(
        cls, given: Sequence[Any], recipes: Sequence[Recipe], horizons: tuple[int, ...], options: FitKeywords
    ) -> Self:
        options = {**options, "seed": arguments.whole(options.get("seed", 0), "--seed")}
        _check_inputs(recipes, options)
        workers = _workers(options)
        read, failures = reading.read(given, options)
        least = least_needed(recipes, horizons)
        reasons = {bars.symbol: _unusable(bars, least) for bars in read}
        failures += [Failure(bars.source, bars.symbol, reason) for bars in read if (reason := reasons[bars.symbol])]
        panel = [bars for bars in read if not reasons[bars.symbol]]
        if not panel:
            raise InputError(summary(failures))
        if odd := next((bars for bars in panel if bars.size != panel[0].size), None):
            pair = " and ".join(f"{bars.source} ({bars.symbol})" for bars in (panel[0], odd))
            raise InputError(f"{pair} have bars of different sizes: run them apart, or resample with --interval")
        reading.announce_repairs(panel)
        reading.announce_broken_limits(panel)
        chosen = {"models": [recipe.name for recipe in recipes], "horizons": horizons, "seed": options["seed"]}
        settings = reading.described(given, options) | chosen
        onlookers = [bars for bars in read if reasons[bars.symbol] and bars.size == panel[0].size]
        return cls(panel, failures, recipes, horizons, options, settings, workers, onlookers=onlookers)

    @classmethod
    def live(
        cls,
        given: Sequence[Any],
        model: Models | None,
        horizon: Horizons | None,
        usual: tuple[int, ...],
        load: PathLike | None,
        options: FitKeywords,
    ) -> Self:
        """For a forecast from the last bar: by the model saved in `load`, or else by `ensemble` at `usual` horizons."""
        if load is None:
            recipes = arguments.recipes("ensemble" if model is None else model)
            return cls.read(given, recipes, arguments.horizons(usual if horizon is None else horizon), options)
        saved, shown = open_saved(load, model, horizon)
        setup = cls.read(given, saved.recipes, saved.horizons, {**options, "seed": saved.seed})
        panel, failures, notes = adapt(saved, setup.panel)
        if not panel:
            raise InputError(summary(failures))
        settings = {**setup.settings, "horizons": shown, "load": os.fspath(load)}
        setup = replace(setup, panel=panel, failures=setup.failures + failures, notes=notes, settings=settings)
        return replace(setup, horizons=shown, saved=saved)

    @contextmanager
    def walking(self) -> Iterator[Walk]:
        """A walk over the panel, with a progress bar."""
        with progress_bar("Fitting") as progress:
            fitted, stages = (self.saved.horizons, self.saved.stages) if self.saved else (self.horizons, ())
            what = self.panel, self.recipes, fitted, self.options.get("seed", 0)
            yield Walk(*what, self.workers, progress, self.checkpoints, stages, self.horizons, self.onlookers)

    def run(self, command: str, forecasts: Picker, scored: bool, **settings: object) -> Run:
        """Walk the panel, and gather what `forecasts` picks from the walk into a table."""
        with self.walking() as walk:
            parts = forecasts(walk)
            table = self.spool.gather(parts, self.panel) if self.spool else assemble(parts, self.panel, scored)
        failures, notes = list(dict.fromkeys([*self.failures, *walk.failures])), [*self.notes, *walk.notes]
        if table.empty:
            raise (FitError if walk.failed_fits else InputError)(summary(walk.failures or failures))
        for message in (*notes, *_grouped(failures)):
            reading.log.warning("%s", message)
        settings = {**self.settings, **settings}
        return Run(command, settings, self.panel, self.recipes, table, failures, notes, walk.fits, walk.stages)


def _check_inputs(recipes: Sequence[Recipe], options: FitKeywords) -> None:
    """Say so where no model reads an input that was given."""
    read = {option for member in distinct_members(recipes) for one in member.features for option in one.reads}
    if options.get("nmp") is not None and "--nmp" not in read:
        raise InputError("--nmp is read by the intraday paper's models alone, such as --model gp-cprice")
    for option, given in (("--with", options.get("outside")), ("--events", options.get("events"))):
        if arguments.listed(given) and option not in read:
            reading.log.warning("%s changes nothing, since none of these models reads it; ensemble does", option)


def _workers(options: FitKeywords) -> Workers:
    if (jobs := options.get("jobs")) is not None and arguments.whole(jobs, "--jobs") < 1:
        raise InputError(f"--jobs {jobs} must be 1 or more")
    return Cluster(address) if (address := options.get("scheduler")) else Local(jobs)


def _unusable(bars: Bars, least: int) -> str | None:
    if len(bars) < least:
        return too_short(bars, least)
    if np.ptp(bars.close) <= 1e-12 * bars.close[0]:
        return f"the price is constant at {bars.traded[-1]:g}, so there is nothing to learn from"
    return None


def _grouped(failures: Sequence[Failure]) -> list[str]:
    """A line for each symbol and model, however many of its refits failed."""
    groups: dict[object, list[Failure]] = {}
    for one in failures:
        groups.setdefault(replace(one, reason="") if one.model else one, []).append(one)
    return [summary(group) for group in groups.values()]


def summary(failures: Sequence[Failure]) -> str:
    """One line for several failures."""
    return f"{failures[0]}" + (f" (and {len(failures) - 1:,} more failed)" if len(failures) > 1 else "")
