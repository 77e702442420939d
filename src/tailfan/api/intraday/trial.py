"""Running every model of the study on one symbol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tailfan.api import reading
from tailfan.api.running import Setup
from tailfan.core import quantiles
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Recipe
from tailfan.engine.run import Run, historical
from tailfan.engine.table import stamped, targets
from tailfan.engine.walk import Walk
from tailfan.features.nmp.market import HISTORY
from tailfan.features.nmp.targets import NmpReturn, NmpVolatility
from tailfan.metrics.intraday import Scored
from tailfan.recipes.intraday_paper import Design

YEAR = np.timedelta64(365, "D")
TARGETS = {"return": NmpReturn(), "volatility": NmpVolatility()}
Scores = dict[tuple[str, str], Scored]


@dataclass(frozen=True, eq=False)
class Trial:
    """One symbol's forecasts from `start`, by quantity and name: the `models`, and the `ablations` of gp-cprice."""

    bars: Bars
    start: np.datetime64
    horizons: tuple[int, ...]
    run: Run
    volatility: pd.DataFrame
    models: Scores
    ablations: Scores

    @property
    def training(self) -> slice:
        """The last year of rows before `start`."""
        days = self.bars.days
        end = int(np.searchsorted(days, self.start))
        return slice(int(np.searchsorted(days, days[end - 1] - YEAR)), end)

    def training_outcomes(self, quantity: str) -> np.ndarray:
        """As (training rows, horizons), and NaN where they were not known by `start`."""
        known = self.bars.until(self.bars.times[self.training.stop - 1])
        return TARGETS[quantity].outcomes(known, self.horizons)[self.training]

    def normaliser(self, quantity: str) -> float:
        """The M of NMAPE: the width of the limit band, or else the range of the training outcomes."""
        if self.bars.limit:
            return float(np.log1p(self.bars.limit) - np.log1p(-self.bars.limit))
        outcomes = self.training_outcomes(quantity)
        return float(np.nanmax(outcomes) - np.nanmin(outcomes)) or np.nan


def first_origin(bars: Bars, start: np.datetime64 | None, horizon: int) -> np.datetime64:
    """`start`, or by default the end of the first year, if that leaves a month or so to test on."""
    least = max(HISTORY, 3 * horizon)
    if len(bars) <= least + 2 * horizon:
        raise InputError(f"too little history: {len(bars):,} bars, but over {least + 2 * horizon:,} are needed")
    earliest, latest = bars.days[least - 1], bars.days[-1 - horizon]
    if start is None:
        start = bars.days[0] + YEAR
        if start > latest - np.timedelta64(20, "D"):
            start = max(bars.days[int(0.7 * len(bars))], earliest)
            reading.log.warning("%s: too short for a year of training, so the test starts on %s", bars.symbol, start)
    if start > latest:
        raise InputError(f"--start {start} is too late: the last origin with a day of outcomes is on {latest}")
    if start < earliest:
        reading.log.warning(
            "%s: the test starts on %s, after the %s bars that a fit needs", bars.symbol, earliest, least
        )
    return max(start, earliest)


def run_trial(setup: Setup, design: Design, start: np.datetime64, refit: str) -> Trial:
    """The trial of the one symbol in `setup`, whose recipes are the study's models of returns."""
    (bars,), horizons = setup.panel, setup.horizons
    outcomes = {quantity: target.outcomes(bars, horizons) for quantity, target in TARGETS.items()}
    parts: dict[tuple[str, str], list[Scored]] = defaultdict(list)
    failures: list[Failure] = []

    def scoring(walk: Walk, quantity: str = "return") -> Iterator[tuple[str, Forecast]]:
        for name, one in historical(walk, start, refit):
            parts[quantity, name].append(Scored.of(one.rows, one.quantiles, outcomes[quantity][one.rows]))
            yield name, one

    def aside(recipes: Sequence[Recipe], quantity: str) -> Iterator[tuple[str, Forecast]]:
        """Forecasts that stay out of the table of prices."""
        with replace(setup, recipes=recipes).walking() as walk:
            yield from scoring(walk, quantity)
        for failure in walk.failures:
            failures.append(replace(failure, model=f"{failure.model} ({quantity})"))
            reading.log.warning("%s", failures[-1])

    run = setup.run("reproduce intraday", scoring, scored=True)
    made = aside([pair["volatility"] for pair in design.models()], "volatility")
    frames = [_volatility_rows(name, one, outcomes["volatility"]) for name, one in made]
    models = list(parts)
    for quantity in TARGETS:
        for _ in aside([pair[quantity] for pair in design.ablations() if quantity in pair], quantity):
            pass
    scores = {key: Scored.joined(own) for key, own in parts.items()}
    return Trial(
        bars,
        start,
        horizons,
        replace(run, failures=[*run.failures, *failures]),
        pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(),
        {key: scores.pop(key) for key in models},
        scores,
    )


def _volatility_rows(model: str, forecast: Forecast, outcomes: np.ndarray) -> pd.DataFrame:
    bars, rows, horizons = forecast.bars, forecast.rows, forecast.horizons
    levels = quantiles.at_levels(forecast.quantiles, quantiles.REPORTED).reshape(-1, len(quantiles.COLUMNS))
    return pd.DataFrame(
        {
            "symbol": bars.symbol,
            "model": model,
            "horizon": np.tile(horizons, len(rows)),
            "origin": stamped(pd.Series(forecast.origins.repeat(len(horizons))), [bars]),
            "target": stamped(pd.Series(targets(bars, rows, horizons).ravel()), [bars]),
            **dict(zip(quantiles.COLUMNS, levels.astype(np.float32).T, strict=True)),
            "actual": outcomes[rows].ravel(),
        }
    )
