"""Backtests and live forecasts, which are the same walk over different folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError, some
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Recipe
from tailfan.engine.schedule import Stage, backtest_folds, live_folds, saved_folds
from tailfan.engine.walk import Fit, Walk


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run: its forecast table, and all that is needed to explain and repeat it."""

    command: str
    settings: Mapping[str, object]
    panel: Sequence[Bars]
    recipes: Sequence[Recipe]
    table: pd.DataFrame
    failures: Sequence[Failure]
    notes: Sequence[str]
    fits: Sequence[Fit]
    stages: Sequence[Stage] = ()


def _warm_up(walk: Walk) -> int:
    return max((recipe.calibration.warm_up for recipe in walk.recipes if recipe.calibration), default=0)


def historical(walk: Walk, start: np.datetime64, refit: str) -> Iterator[tuple[str, Forecast]]:
    """Each model's forecasts from every origin dated `start` or later."""
    for one in walk.recipes:
        if one.tuned_until and start <= np.datetime64(one.tuned_until):
            raise InputError(
                f"{one.name} was tuned on prices up to {one.tuned_until}, so a test must --start after that"
            )
    for recipe, forecasts in walk.run(backtest_folds(walk.panel, start, refit, _warm_up(walk))):
        yield from ((recipe.name, forecast) for forecast in forecasts)


def latest(walk: Walk) -> Iterator[tuple[str, Forecast]]:
    """Each model's forecast from each symbol's last bar."""
    folds = saved_folds(walk.panel, walk.saved) if walk.saved else live_folds(walk.panel, _warm_up(walk))
    if halted := [bars.symbol for bars in walk.panel if bars.halted[-1]]:
        walk.notes.append(f"the price of {some(halted)} has been standing still; ranges are for when it trades again")
    horizons = walk.shown or walk.horizons
    columns = [walk.horizons.index(horizon) for horizon in horizons]
    for recipe, forecasts in walk.run(folds):
        for one in forecasts:
            if one.rows[-1] == len(one.bars) - 1:
                tables = one.quantiles[-1:, columns], one.model_share[-1:, columns]
                yield recipe.name, Forecast(one.bars, one.rows[-1:], horizons, *tables)
