"""Scoring recipes by a walk forward over the last part of the data that tuning may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.core.recipe import Recipe
from tailfan.engine.run import historical
from tailfan.engine.walk import Walk
from tailfan.engine.workers import Workers
from tailfan.metrics.scores import crps


@dataclass(frozen=True, eq=False)
class Losses:
    """A recipe's summed CRPS as (days, horizons), the number of forecasts in it, and what failed."""

    totals: np.ndarray
    count: int
    failures: tuple[Failure, ...]


@dataclass(frozen=True, eq=False)
class Validation:
    """Forecasts from `start` to the panel's end."""

    panel: Sequence[Bars]
    horizons: tuple[int, ...]
    start: np.datetime64
    refit: str
    seed: int
    workers: Workers

    @cached_property
    def days(self) -> np.ndarray:
        return np.unique(np.concatenate([bars.days[bars.days >= self.start] for bars in self.panel]))

    @property
    def overlap(self) -> int:
        """The number of days that the longest horizon spans."""
        per_day = sum(map(len, self.panel)) / sum(len(np.unique(bars.days)) for bars in self.panel)
        return int(np.ceil(max(self.horizons) / per_day))

    def losses(self, recipes: Sequence[Recipe]) -> list[Losses]:
        """All recipes go in one walk, so that their fits run side by side."""
        named = [replace(recipe, name=str(number), tuned_until=None) for number, recipe in enumerate(recipes)]
        totals, counts = np.zeros((len(named), len(self.days), len(self.horizons))), [0] * len(named)
        walk = Walk(self.panel, named, self.horizons, self.seed, self.workers)
        for name, forecast in historical(walk, self.start, self.refit):
            number, bars = int(name), forecast.bars
            outcomes = named[number].members[0].target.outcomes(bars, self.horizons)[forecast.rows]
            scores = np.nan_to_num(crps(forecast.quantiles, outcomes))
            np.add.at(totals[number], self.days.searchsorted(bars.days[forecast.rows]), scores)
            counts[number] += int(np.isfinite(outcomes).sum())
        failures = [[replace(one, model=None) for one in walk.failures if one.model == own.name] for own in named]
        return list(map(Losses, totals, counts, (tuple(dict.fromkeys(failed)) for failed in failures)))
