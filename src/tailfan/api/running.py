"""The steps that every function which fits goes through: read, screen, walk, and say what went wrong."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tailfan.api import reading
from tailfan.api.arguments import FitKeywords
from tailfan.api.progress import progress_bar
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, FitError, InputError
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Recipe
from tailfan.engine.inputs import needed, too_short
from tailfan.engine.run import Run
from tailfan.engine.table import assemble
from tailfan.engine.walk import Walk


@dataclass(frozen=True, eq=False)
class Setup:
    """A panel that is fit to forecast, the symbols that were not, and what to run on it."""

    panel: list[Bars]
    failures: list[Failure]
    recipes: Sequence[Recipe]
    horizons: tuple[int, ...]
    options: FitKeywords
    settings: Mapping[str, object]

    @classmethod
    def read(
        cls, given: Sequence[Any], recipes: Sequence[Recipe], horizons: tuple[int, ...], options: FitKeywords
    ) -> Self:
        if (jobs := options.get("jobs")) is not None and jobs < 1:
            raise InputError(f"--jobs {jobs} must be 1 or more")
        read, failures = reading.read(given, options)
        least = min(max(needed(member, horizons) for member in recipe.members) for recipe in recipes)
        reasons = {bars.symbol: _unusable(bars, least) for bars in read}
        failures += [Failure(bars.source, bars.symbol, reason) for bars in read if (reason := reasons[bars.symbol])]
        panel = [bars for bars in read if not reasons[bars.symbol]]
        if not panel:
            raise InputError(summary(failures))
        if odd := next((bars for bars in panel if str(bars.interval) != str(panel[0].interval)), None):
            pair = " and ".join(f"{bars.source} ({bars.symbol})" for bars in (panel[0], odd))
            raise InputError(f"{pair} have bars of different sizes: run them apart, or resample with --interval")
        reading.announce_repairs(panel)
        chosen = {"models": [recipe.name for recipe in recipes], "horizons": horizons, "seed": options.get("seed", 0)}
        return cls(panel, failures, recipes, horizons, options, reading.described(given, options) | chosen)

    def run(
        self,
        command: str,
        forecasts: Callable[[Walk], Iterable[tuple[str, Forecast]]],
        scored: bool,
        **settings: object,
    ) -> Run:
        """Walk the panel, and gather what `forecasts` picks from the walk into a table."""
        with progress_bar("Fitting") as progress:
            seed, jobs = self.options.get("seed", 0), self.options.get("jobs")
            walk = Walk(self.panel, self.recipes, self.horizons, seed, jobs, progress)
            table = assemble(forecasts(walk), self.panel, scored)
        failures = list(dict.fromkeys([*self.failures, *walk.failures]))
        if table.empty:
            raise (FitError if walk.failed_fits else InputError)(summary(walk.failures or failures))
        for message in (*walk.notes, *failures):
            reading.log.warning("%s", message)
        settings = {**self.settings, **settings}
        return Run(command, settings, self.panel, self.recipes, table, failures, walk.notes, walk.fits)


def _unusable(bars: Bars, least: int) -> str | None:
    if len(bars) < least:
        return too_short(bars, least)
    if np.ptp(bars.close) <= 1e-12 * bars.close[0]:
        return f"the price is constant at {bars.traded[-1]:g}, so there is nothing to learn from"
    return None


def summary(failures: Sequence[Failure]) -> str:
    """One line for a run in which everything failed."""
    return f"{failures[0]}" + (f" (and {len(failures) - 1:,} more failed)" if len(failures) > 1 else "")
