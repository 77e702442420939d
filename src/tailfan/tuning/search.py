"""Bayesian optimisation by Optuna's tree-structured Parzen estimator, and a test of what it found."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from tailfan.core.errors import Failure, FitError
from tailfan.core.recipe import Recipe
from tailfan.core.seeds import derive
from tailfan.metrics.confidence_set import mean_errors
from tailfan.tuning.journal import Journal
from tailfan.tuning.space import Setting, varied
from tailfan.tuning.validation import Losses, Validation

BATCH = 4  # Trials in a walk. It is fixed, so that the number of workers cannot change the search.
_RANDOM = 8


@dataclass(frozen=True, eq=False)
class Trial:
    """`daily` is each day's part of the `score`: the CRPS over the first trial's, averaged over horizons."""

    values: Mapping[Setting, Any]
    recipe: Recipe
    daily: np.ndarray
    failures: tuple[Failure, ...]

    @property
    def score(self) -> float:
        """NaN if it did not make the same forecasts as the first trial."""
        return float(self.daily.sum())


@dataclass(frozen=True, eq=False)
class Search:
    """Trials, of which the first has the starting settings. Losses within `overlap` days share their outcomes."""

    trials: Sequence[Trial]
    overlap: int

    @property
    def best(self) -> int:
        return int(np.nanargmin([trial.score for trial in self.trials]))

    @cached_property
    def luck(self) -> float:
        """The chance that the best of these trials would gain as much if none were truly better than the first.

        It is White's reality check, with each gain in units of its own error. NaN if the period is too short to tell.
        """
        gains = self.trials[0].daily[:, None] - np.column_stack([trial.daily for trial in self.trials])
        if len(gains) < 5 * self.overlap:
            return np.nan
        errors = mean_errors(np.nan_to_num(gains), self.overlap)
        deviations = np.sqrt((errors**2).mean(axis=0)) + 1e-300
        return float(((errors / deviations).max(axis=1) >= gains[:, self.best].mean() / deviations[self.best]).mean())


@contextmanager
def _quiet(optuna: ModuleType) -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


def search(
    optuna: ModuleType, start: Recipe, space: Sequence[Setting], count: int, validation: Validation, journal: Journal
) -> Iterator[Trial]:
    """`count` trials. A resumed search asks the same questions again, and the journal answers those it knows."""
    with _quiet(optuna):
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM, seed=derive(validation.seed, "tune"))
        study = optuna.create_study(sampler=sampler)
        study.enqueue_trial({one.label: 1.0 for one in space})
        factors = {
            one.label: optuna.distributions.FloatDistribution(1 / one.reach, one.reach, log=True) for one in space
        }
        for done in range(0, count, BATCH):
            questions = [study.ask(factors) for _ in range(min(BATCH, count - done))]
            values = [{one: one.at(question.params[one.label]) for one in space} for question in questions]
            recipes = [varied(start, chosen) for chosen in values]
            if fresh := [recipe for recipe in dict.fromkeys(recipes) if recipe not in journal]:
                for recipe, losses in zip(fresh, validation.losses(fresh), strict=True):
                    journal.keep(recipe, losses)
            for question, chosen, recipe in zip(questions, values, recipes, strict=True):
                losses = journal[recipe]
                trial = Trial(chosen, recipe, _daily(losses, journal[start]), losses.failures)
                study.tell(question, np.inf if np.isnan(trial.score) else trial.score)
                yield trial


def _daily(losses: Losses, first: Losses) -> np.ndarray:
    scale = first.totals.sum(axis=0)
    if not scale.all():
        raise FitError(f"{first.failures[0]}" if first.failures else "the starting settings made no forecast to score")
    return (losses.totals / scale).mean(axis=1) * (1 if losses.count == first.count else np.nan)
