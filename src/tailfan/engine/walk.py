"""Walking forward: fit at each cutoff, forecast until the next, blend, and calibrate."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tailfan.calibration import Calibrator
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure
from tailfan.core.forecast import Forecast
from tailfan.core.model import State
from tailfan.core.recipe import Member, Recipe, distinct_members
from tailfan.engine import inputs
from tailfan.engine.blend import blend
from tailfan.engine.inputs import POOLED, Inputs, Pool
from tailfan.engine.jobs import Job, Outcome
from tailfan.engine.limits import within_limits
from tailfan.engine.schedule import Fold, Stage
from tailfan.engine.workers import Checkpoints, Threads, Workers

Progress = Callable[[int, int], None]
Planned = list[tuple[Job, Pool]]
Finished = list[tuple[Job, Pool, Outcome]]


@dataclass(frozen=True)
class Fit:
    """A record of one fit. `symbol` is "" when it was pooled."""

    model: str
    symbol: str
    cutoff: str
    diagnostics: dict[str, float | str]


@dataclass(eq=False)
class Walk:
    """One pass over a panel. The fields that are not arguments fill as `run` goes.

    A member that several recipes share is fitted once. `progress` is told the jobs done and their total. `saved` and
    `shown` are for live forecasts: the stages to start from, and the horizons to keep if not all. `onlookers` are
    symbols that cannot be forecast, but that pooled fits learn from.
    """

    panel: Sequence[Bars]
    recipes: Sequence[Recipe]
    horizons: tuple[int, ...]
    seed: int = 0
    workers: Workers = field(default_factory=Threads)
    progress: Progress | None = None
    checkpoints: Checkpoints | None = None
    saved: Sequence[Stage] = ()
    shown: tuple[int, ...] = ()
    onlookers: Sequence[Bars] = ()
    failures: list[Failure] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    fits: list[Fit] = field(default_factory=list, init=False)
    failed_fits: int = field(default=0, init=False)
    stages: list[Stage] = field(default_factory=list, init=False)

    def run(self, folds: Sequence[Fold]) -> Iterator[tuple[Recipe, list[Forecast]]]:
        """Each recipe's forecasts, fold after fold, so that only a few folds' tables are held at a time."""
        pools = self._prepare(folds)
        calibrators = {
            one.name: Calibrator.start(one.calibration, self.horizons) for one in self.recipes if one.calibration
        }
        for fold, results in zip(folds, self._execute(folds, [self._plan(fold, pools) for fold in folds]), strict=True):
            calibrators |= fold.stage.calibrators if fold.stage else {}
            if fold.live:
                fits = {(pool.member, pool.key): (pool.names, done.state) for _, pool, done in results if done.state}
                earlier = fold.stage.fits if fold.stage else {}
                self.stages.append(Stage(fold.start, {**earlier, **fits}, dict(calibrators)))
            for recipe in self._active(fold):
                forecasts, target = self._combine(recipe, results, fold), recipe.members[0].target
                if recipe.calibration and forecasts:
                    outcomes = [inputs.lessons(target, one.bars, self.horizons)[one.rows] for one in forecasts]
                    calibrators[recipe.name] = calibrators[recipe.name].observe(forecasts, outcomes)
                if fold.warm_up or not forecasts:
                    continue
                if recipe.calibration:
                    calibrators[recipe.name], forecasts = calibrators[recipe.name].apply(forecasts)
                yield recipe, list(map(within_limits, forecasts)) if target.quantity == "return" else forecasts

    def _active(self, fold: Fold) -> list[Recipe]:
        return [recipe for recipe in self.recipes if recipe.calibration or not fold.warm_up]

    def _prepare(self, folds: Sequence[Fold]) -> dict[Member, list[Pool]]:
        members = distinct_members(self.recipes)
        since = {
            member: folds[0].start
            for member in members
            if member.compact and folds and all(fold.saved(member, POOLED) for fold in folds)
        }
        computed = [
            [inputs.compute(one, bars, self.horizons, since.get(one)) for one in members] for bars in self.panel
        ]
        fitted = {key: names for fold in folds if fold.stage for key, (names, _) in fold.stage.fits.items()}
        pools = {}
        for member, results in zip(members, zip(*computed, strict=True), strict=True):
            names = {key: names for (owner, key), names in fitted.items() if owner == member}
            usable = [one for one in results if isinstance(one, Inputs)]
            left = [bars for bars, one in zip(self.panel, results, strict=True) if isinstance(one, Failure)]
            usable += filter(None, (inputs.onlooker(member, bars, self.horizons) for bars in (*left, *self.onlookers)))
            pools[member] = inputs.pools(member, sorted(usable, key=lambda one: one.symbol), self.horizons, names)
            for recipe in self.recipes:
                if any(own.unweighted == member for own in recipe.members):
                    self.failures += [replace(one, model=recipe.name) for one in results if isinstance(one, Failure)]
        return pools

    def _plan(self, fold: Fold, pools: dict[Member, list[Pool]]) -> Planned:
        recipes = self._active(fold)
        origins = fold.origins(self.panel, any(recipe.calibration for recipe in recipes))
        wanted = (pool for member in distinct_members(recipes) for pool in pools[member])
        return [(job, pool) for pool in wanted if (job := Job.plan(pool, fold, origins, self.seed))]

    def _known(self, fold: Fold, job: Job, pool: Pool) -> State | None:
        if saved := fold.saved(pool.member, pool.key):
            return saved
        return self.checkpoints.recall(job, pool) if self.checkpoints else None

    def _execute(self, folds: Sequence[Fold], plans: Sequence[Planned]) -> Iterator[Finished]:
        """Run the jobs, just enough folds ahead of the one in hand to keep the workers busy."""
        done, total = 0, sum(map(len, plans))
        remaining, running = deque(zip(folds, plans, strict=True)), deque[list]()
        unfitted = [pool for fold, plan in remaining for _, pool in plan if not fold.saved(pool.member, pool.key)]
        with self.workers.open(unfitted) as submit:
            while remaining or running:
                while remaining and (len(running) < 2 or self._idle(running)):
                    fold, plan = remaining.popleft()
                    tasks = [(job, pool, self._known(fold, job, pool)) for job, pool in plan]
                    running.append(list(zip(tasks, submit(tasks), strict=True)))
                results = []
                for (job, pool, known), pending in running.popleft():
                    if self.progress:
                        self.progress(done, total)
                    results.append((job, pool, outcome := pending.result()))
                    self._record(job, pool, outcome, fresh=known is None)
                    done += 1
                yield results
                results.clear()  # Its tables are large, and the caller still holds the list.

    def _idle(self, running: Sequence[list]) -> bool:
        return len(running) <= self.workers.width and sum(map(len, running)) < 100 * self.workers.width

    def _record(self, job: Job, pool: Pool, outcome: Outcome, fresh: bool) -> None:
        if outcome.state is None:
            self.failed_fits += 1
            return
        model = type(pool.member.model).__name__
        self.fits.append(Fit(model, pool.key, str(job.cutoff), dict(outcome.state.diagnostics)))
        if fresh and self.checkpoints:
            self.checkpoints.keep(job, pool, outcome.state)

    def _combine(self, recipe: Recipe, results: Finished, fold: Fold) -> list[Forecast]:
        """Blend the members. A symbol for which any of them failed gets no forecast."""
        panel = {bars.symbol: bars for bars in self.panel}
        made: dict[Member, dict[str, Forecast]] = {member.unweighted: {} for member in recipe.members}
        for job, pool, outcome in results:
            if (forecasts := made.get(pool.member)) is None:
                continue
            served = [panel[pool.inputs[position].symbol] for position in job.spans]
            for bars, rows, table in zip(served, job.spans.values(), outcome.tables, strict=False):
                forecasts[bars.symbol] = Forecast(bars, np.arange(rows.start, rows.stop), self.horizons, *table)
            if outcome.error and fold.warm_up:
                self._note(pool.key, recipe.name, f"calibration has fewer outcomes, because {outcome.error}")
            elif outcome.error:
                self.failures += [Failure(bars.source, bars.symbol, outcome.error, recipe.name) for bars in served]
            for note in () if fold.warm_up else outcome.notes:
                self._note(pool.key, recipe.name, note)
        members = [made[member.unweighted] for member in recipe.members]
        symbols = [symbol for symbol in members[0] if all(symbol in member for member in members)]
        return [blend(recipe.members, [member[symbol] for member in members]) for symbol in symbols]

    def _note(self, *parts: str) -> None:
        if (note := ": ".join(filter(None, parts))) not in self.notes:
            self.notes.append(note)
