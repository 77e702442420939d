"""Walking forward: fit at each cutoff, forecast until the next, blend, and calibrate."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from threadpoolctl import threadpool_limits

from tailfan.calibration import Calibrator
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Member, Recipe
from tailfan.engine.blend import blend
from tailfan.engine.inputs import Pool, prepare
from tailfan.engine.jobs import Job, Outcome
from tailfan.engine.limits import within_limits
from tailfan.engine.schedule import Fold

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Fit:
    """A record of one fit. `symbol` is "" when it was pooled."""

    model: str
    symbol: str
    cutoff: str
    diagnostics: dict[str, float | str]


@dataclass(eq=False)
class Walk:
    """One pass over a panel. `failures`, `notes` and `fits` fill as `run` goes.

    A member that several recipes share is fitted once. `progress` is told the fits done and their total.
    """

    panel: Sequence[Bars]
    recipes: Sequence[Recipe]
    horizons: tuple[int, ...]
    seed: int = 0
    jobs: int | None = None
    progress: Progress | None = None
    failures: list[Failure] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    fits: list[Fit] = field(default_factory=list, init=False)
    failed_fits: int = field(default=0, init=False)
    calibrators: dict[str, Calibrator] = field(default_factory=dict, init=False)

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Recipe, list[Forecast]]]:
        """Each recipe's forecasts, fold after fold, so that only one fold's tables are held at a time."""
        pools = self._prepare()
        plans = []
        for fold in folds:
            wanted = dict.fromkeys(_shared(member) for recipe in self._active(fold) for member in recipe.members)
            jobs = (Job.plan(pool, fold, self.seed) for member in wanted for pool in pools[member])
            plans.append([job for job in jobs if job])
        for fold, results in zip(folds, self._execute(plans), strict=True):
            for recipe in self._active(fold):
                forecasts = self._calibrate(recipe, self._combine(recipe, results, fold))
                if recipe.members[0].target.quantity == "return":
                    forecasts = [within_limits(forecast) for forecast in forecasts]
                if forecasts and not fold.warm_up:
                    yield recipe, forecasts

    def _active(self, fold: Fold) -> list[Recipe]:
        return [recipe for recipe in self.recipes if recipe.calibration or not fold.warm_up]

    def _prepare(self) -> dict[Member, list[Pool]]:
        prepared = {}
        for recipe in self.recipes:
            for member in map(_shared, recipe.members):
                if member not in prepared:
                    prepared[member] = prepare(member, self.panel, self.horizons)
                self.failures += [replace(failure, model=recipe.name) for failure in prepared[member][1]]
        return {member: pools for member, (pools, _) in prepared.items()}

    def _execute(self, plans: Sequence[list[Job]]) -> Iterator[list[tuple[Job, Outcome]]]:
        """Run the jobs in threads, a few folds ahead of the one that is being consumed."""
        done, total = 0, sum(map(len, plans))
        cores = self.jobs or os.cpu_count() or 1
        workers = max(1, min(cores, total))
        executor, remaining, running = ThreadPoolExecutor(workers), deque(plans), deque[list]()
        try:
            with threadpool_limits(max(1, cores // workers)):
                while remaining or running:
                    while remaining and len(running) <= workers:
                        running.append([(job, executor.submit(job.run)) for job in remaining.popleft()])
                    results = []
                    for job, future in running.popleft():
                        if self.progress:
                            self.progress(done, total)
                        results.append((job, future.result()))
                        self._record(*results[-1])
                        done += 1
                    yield results
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

    def _record(self, job: Job, outcome: Outcome) -> None:
        if outcome.state is None:
            self.failed_fits += 1
        else:
            model = type(job.pool.member.model).__name__
            self.fits.append(Fit(model, job.pool.key, str(job.cutoff), dict(outcome.state.diagnostics)))

    def _combine(self, recipe: Recipe, results: list[tuple[Job, Outcome]], fold: Fold) -> list[Forecast]:
        """Blend the members. A symbol for which any of them failed gets no forecast."""
        made: dict[Member, dict[str, Forecast]] = {_shared(member): {} for member in recipe.members}
        for job, outcome in results:
            if job.pool.member not in made:
                continue
            made[job.pool.member] |= {forecast.bars.symbol: forecast for forecast in outcome.forecasts}
            if outcome.error and fold.warm_up:
                self._note(recipe, job, f"calibration has fewer outcomes, because {outcome.error}")
            elif outcome.error:
                self.failures += [
                    Failure(one.bars.source, one.bars.symbol, outcome.error, recipe.name) for one, _ in job.origins
                ]
            for note in () if fold.warm_up else outcome.notes:
                self._note(recipe, job, note)
        members = [made[_shared(member)] for member in recipe.members]
        symbols = [symbol for symbol in members[0] if all(symbol in member for member in members)]
        return [blend(recipe.members, [member[symbol] for member in members]) for symbol in symbols]

    def _note(self, recipe: Recipe, job: Job, text: str) -> None:
        note = ": ".join(part for part in (job.pool.key, recipe.name, text) if part)
        if note not in self.notes:
            self.notes.append(note)

    def _calibrate(self, recipe: Recipe, forecasts: list[Forecast]) -> list[Forecast]:
        if recipe.calibration is None or not forecasts:
            return forecasts
        calibrator = self.calibrators.get(recipe.name) or Calibrator.start(recipe.calibration, self.horizons)
        outcomes = [recipe.members[0].target.outcomes(one.bars, self.horizons)[one.rows] for one in forecasts]
        self.calibrators[recipe.name], calibrated = calibrator.observe(forecasts, outcomes).apply(forecasts)
        return calibrated


def _shared(member: Member) -> Member:
    return replace(member, weight=1.0)
