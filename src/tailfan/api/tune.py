"""Searching for a model's settings on validation data."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from tailfan.api import arguments, reading
from tailfan.api.arguments import FitKeywords, Horizons, PathLike
from tailfan.api.progress import progress_bar
from tailfan.api.results import Result, Summary
from tailfan.api.running import Setup
from tailfan.core.errors import Failure, InputError, extra
from tailfan.core.files import atomic
from tailfan.core.recipe import Recipe
from tailfan.engine import schedule
from tailfan.engine.inputs import needed
from tailfan.plots import style
from tailfan.recipes.plain import to_toml
from tailfan.report import common, text
from tailfan.report.page import Page, Section
from tailfan.tuning import space
from tailfan.tuning.journal import Journal
from tailfan.tuning.search import Search, search
from tailfan.tuning.validation import Validation

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_TRIALS = 1000
_FEWEST_BARS = 20


@dataclass(frozen=True, eq=False, repr=False)
class TuneResult(Result):
    """The trials of a search, and the `recipe` of the best."""

    search: Search
    validation: Validation
    unread: Sequence[Failure]
    settings: Mapping[str, object]

    @property
    def failures(self) -> Sequence[Failure]:
        return [*self.unread, *self.search.trials[0].failures]

    @property
    def recipe(self) -> Recipe:
        best = self.search.trials[self.search.best].recipe
        until = max(str(self.validation.days[-1]), best.tuned_until or "")
        return replace(best, name=f"{best.name.removesuffix('-tuned')}-tuned", tuned_until=until)

    @property
    def p_luck(self) -> float:
        """The chance of so large a gain if no trial were truly better than the starting settings."""
        return self.search.luck

    def to_frame(self) -> pd.DataFrame:
        """A row per trial, with its settings and either its `score` (the CRPS over trial 0's) or an `error`."""
        rows = []
        for number, trial in enumerate(self.search.trials):
            new = [one for one in trial.failures if one not in self.failures]
            error = (str(new[0]) if new else "it made other forecasts than trial 0") if np.isnan(trial.score) else None
            values = {one.label: value for one, value in trial.values.items()}
            rows.append({"trial": number, "score": trial.score, **values, "error": error})
        return pd.DataFrame(rows)

    def plot(self) -> "Figure":
        """Each trial's score, and the best so far."""
        return style.figure(self._chart())

    def _chart(self) -> style.Spec:
        table = self.to_frame()
        best = np.fmin.accumulate(table["score"].to_numpy())
        traces = [
            style.line(table["trial"], table["score"], "trial", 0, mode="markers"),
            style.line(table["trial"], best, "best so far", line={"color": style.INK, "shape": "hv"}),
        ]
        return style.chart("Validation CRPS over that of the starting settings", traces, style.titled("trial"))

    def _answer(self) -> list[str]:
        found, period, first = self.search, self.validation, self.search.trials[0]
        horizons, failed = ", ".join(map(str, period.horizons)), sum(np.isnan(one.score) for one in found.trials)
        scope = (
            f"Tuned {first.recipe.name} on {common.subject(period.panel)} in {text.count(len(found.trials), 'trial')}"
            f"{f', of which {failed} failed' if failed else ''}, by the CRPS of forecasts from {period.days[0]} to "
            f"{period.days[-1]} at horizons of {horizons} bars (refit {period.refit}, seed {period.seed})."
        )
        gain = f"Trial {found.best} lowered it by {first.score - found.trials[found.best].score:.2%}"
        if not found.best:
            verdict = "No trial beat the starting settings, so they are kept."
        elif np.isnan(found.luck):
            verdict = f"{gain}. That could be luck: the period is too short to tell. Prefer the starting settings."
        elif found.luck > 0.05:
            verdict = f"{gain}. That could be luck (p = {found.luck:.2f}, allowing for the number of trials)."
            verdict += " There is no good evidence for leaving the starting settings."
        else:
            verdict = f"{gain}. That is unlikely to be luck (p = {text.p_value(found.luck)}, allowing for the number"
            verdict = verdict.replace("= <", "< ") + " of trials), but expect a smaller gain on new data."
        return [scope, verdict, f"Only a backtest that starts after {self.recipe.tuned_until} is a fair test of it."]

    def _changes(self) -> pd.DataFrame:
        def shown(value: Any) -> str:
            return ", ".join(f"{one:g}" for one in np.atleast_1d(value))

        best = self.search.trials[self.search.best].values
        rows = [(one.label, shown(one.start), shown(value)) for one, value in best.items()]
        return pd.DataFrame(rows, columns=["setting", "start", "tuned"])

    def summary(self) -> Summary:
        scope, *verdict = self._answer()
        return [scope, self._changes(), *verdict]

    def page(self) -> Page:
        trials = self.to_frame().round({"score": 5}).astype(object).fillna("").astype(str)
        sections = [Section("Settings", tables=[self._changes()]), Section("Trials", "", [trials], [self._chart()])]
        appendix = [*common.problems(self.failures), common.settings_section(self.settings)]
        return Page(f"Tuning on {common.subject(self.validation.panel)}", self._answer(), sections, appendix=appendix)

    def toml(self) -> str:
        """The recipe file's text, under a comment on how it was found."""
        # Symbols are users' text: escaped, they cannot end the comment.
        lines = [
            line for one in self._answer() for line in textwrap.wrap(json.dumps(one, ensure_ascii=True)[1:-1], 110)
        ]
        return "".join(f"# {line}\n" for line in lines) + "\n" + to_toml(self.recipe)


def tune(
    source: Any = None,
    *,
    model: str | Recipe = "ensemble",
    horizon: Horizons = (1, 5, 20),
    start: Any = None,
    refit: str | None = None,
    trials: int = 24,
    demo: bool = False,
    out: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> TuneResult:
    """Search for the settings of `model` with the least CRPS, on prices dated before `start` alone.

    `start` is where a later backtest may begin, and defaults to the same date as there. Each trial walks forward over
    the last 30% of the earlier dates. `out` is a .toml file for the best recipe. Finished trials go in a journal
    beside it, from which the same call resumes. The other arguments are those of `backtest`.
    """
    given, horizons = reading.sources(source, demo), arguments.horizons(horizon)
    recipe, *others = arguments.recipes(model)
    if others:
        raise InputError("tune takes one model at a time")
    if not (searched := space.settings(recipe)):
        raise InputError(f"{recipe.name} has no settings to tune: its fit estimates all that it needs")
    if not isinstance(trials, int | np.integer) or not 2 <= trials <= MOST_TRIALS:
        raise InputError(f"--trials {trials} must be a whole number from 2 to {MOST_TRIALS:,}")
    first = None if start is None else arguments.date(start)
    schedule.period(refit or "never")
    file = arguments.output_file(out, [*given, model, *arguments.listed(options.get("outside"))])
    if file and file.suffix.lower() != ".toml":
        raise InputError(f"{file}: --out must end in .toml, so that --model takes it for a recipe")
    optuna, setup = extra("optuna", "tune"), Setup.read(given, [recipe], horizons, options)
    validation = _validation(setup, schedule.usual_start(setup.panel) if first is None else first, refit)
    journal, done = Journal(file and Path(f"{file}.journal"), validation), []
    with progress_bar("Trials") as progress:
        for trial in search(optuna, recipe, searched, trials, validation, journal):
            done.append(trial)
            if progress:
                progress(len(done), trials)
    if resumed := sum(journal.held(trial.recipe) for trial in done):
        reading.log.warning("took %s from %s", text.count(resumed, "finished trial"), journal.path)
    result = TuneResult(Search(done, validation.overlap), validation, setup.failures, setup.settings)
    for failure in result.failures:
        reading.log.warning("%s", failure)
    if file:
        with atomic(file) as scratch:
            scratch.write_text(result.toml(), encoding="utf-8")
    return result


def _validation(setup: Setup, end: np.datetime64, refit: str | None) -> Validation:
    """All that is dated `end` or later is cut off here, before any feature is computed."""
    horizons, seed = setup.horizons, setup.options.get("seed", 0)
    least = max(needed(member, horizons) for member in setup.recipes[0].members)
    earlier = [bars.until(end - np.timedelta64(1, "ns")) for bars in setup.panel]
    enough = least + max(horizons) + _FEWEST_BARS
    if not (panel := [bars for bars in earlier if len(bars) >= enough]):
        raise InputError(
            f"{setup.panel[0].source}: too little history to tune on: {max(map(len, earlier)):,} bars before {end}, "
            f"but at least {enough:,} are needed; give a later --start"
        )
    if short := [bars.symbol for bars in earlier if len(bars) < enough]:
        reading.log.warning("not tuned on %s, with under %s bars before %s", ", ".join(short), enough, end)
    latest = max(bars.days[-max(horizons) - _FEWEST_BARS] for bars in panel)
    start = min(max(schedule.usual_start(panel), min(bars.days[least - 1] for bars in panel)), latest)
    return Validation(panel, horizons, start, refit or schedule.usual_refit(panel), seed, setup.workers)
