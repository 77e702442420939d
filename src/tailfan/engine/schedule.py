"""When models are fitted. Every cutoff is a date shared by all symbols, and a fit sees only earlier dates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from tailfan.calibration import Calibrator
from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.core.model import State
from tailfan.core.recipe import Member
from tailfan.core.seeds import derive

_UNITS = {"d": "days", "w": "weeks", "m": "months", "y": "years"}
_NAMES = {"daily": "1d", "weekly": "1w", "monthly": "1m", "quarterly": "3m"}
_NAMES |= dict.fromkeys(("yearly", "annual", "annually"), "1y")
_END = np.datetime64("2262-01-01")
_SAMPLE = 100
DAY = np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class Stage:
    """What a live fold starts from: each pool's columns and fit, by member and key, and each recipe's calibration."""

    cutoff: np.datetime64
    fits: Mapping[tuple[Member, str], tuple[tuple[str, ...], State]]
    calibrators: Mapping[str, Calibrator]


@dataclass(frozen=True)
class Fold:
    """Origins dated from `start` until before `end`.

    A warm-up fold only feeds the calibration. A live fold does so too, apart from the last bars that it holds; with
    a saved `stage` it fits only what that lacks.
    """

    start: np.datetime64
    end: np.datetime64
    warm_up: bool = False
    live: bool = False
    stage: Stage | None = field(default=None, repr=False)

    def saved(self, member: Member, key: str) -> State | None:
        """The fit that the saved stage has for a pool."""
        return self.stage.fits[member, key][1] if self.stage and (member, key) in self.stage.fits else None

    def origins(self, panel: Sequence[Bars], calibrated: bool) -> dict[str, range]:
        """Each symbol's rows to forecast from. A fixed sample of symbols is plenty to feed a calibration."""
        dates = np.array([self.start, self.end], "datetime64[ns]")
        spans = {bars.symbol: rows for bars in panel if (rows := range(*bars.times.searchsorted(dates)))}
        if not (self.warm_up or self.live):
            return spans
        sample = sorted(spans, key=lambda symbol: derive(0, symbol))[: _SAMPLE * calibrated]
        ending = [bars.symbol for bars in panel if self.live and dates[0] <= bars.times[-1] < dates[1]]
        return {symbol: spans[symbol][-1:] for symbol in ending} | {symbol: spans[symbol] for symbol in sample}


def period(text: str) -> pd.DateOffset | None:
    """A refit period such as "1y", "6m", "2w", "10d" or "monthly"; None for "never"."""
    word = str(text).strip().lower()
    if word == "never":
        return None
    match = re.fullmatch(r"([1-9]\d{0,2})? ?(d|days?|w|weeks?|m|mo|months?|y|years?)", _NAMES.get(word, word))
    if not match:
        raise InputError(f"--refit {text!r} is not a period: use a form such as 1y, 6m, 2w or 10d, or never")
    return pd.DateOffset(**{_UNITS[match[2][0]]: int(match[1] or 1)})


def usual_start(panel: Sequence[Bars]) -> np.datetime64:
    """The first of the last 30% of the dates."""
    days = np.unique(np.concatenate([bars.days for bars in panel]))
    return days[int(0.7 * len(days))]


def usual_refit(panel: Sequence[Bars]) -> str:
    return "1y" if panel[0].interval is None else "3m"


def last_days(panel: Sequence[Bars]) -> np.ndarray:
    return np.array([bars.times[-1] for bars in panel], "datetime64[D]")


def backtest_folds(panel: Sequence[Bars], start: np.datetime64, refit: str, warm_up: int) -> list[Fold]:
    """A fold every `refit` from `start`, after `warm_up` days."""
    step, last = period(refit), last_days(panel).max()
    cutoffs = [start]
    while step is not None and (following := np.datetime64((pd.Timestamp(start) + step * len(cutoffs)).date())) <= last:
        cutoffs.append(following)
    return [Fold(start - warm_up * DAY, start, warm_up=True), *(Fold(*dates) for dates in pairwise([*cutoffs, _END]))]


def live_folds(panel: Sequence[Bars], warm_up: int) -> list[Fold]:
    """Folds that hold each symbol's last bar.

    A symbol whose history ends early must not be forecast by a model that has seen what the others did next. End
    dates that lie close together share a fit, and the longer ago they are, the more of them do.
    """
    ends = np.unique(last_days(panel))
    latest, folds = ends[-1], list[Fold]()
    while len(ends):
        start = ends[ends >= ends[-1] - max(30 * DAY, latest - ends[-1])][0]
        earlier = ends[ends < start]
        folds.append(Fold(start, ends[-1] + DAY, live=True))
        folds.append(Fold(max([start - warm_up * DAY, *(earlier + DAY)]), start, warm_up=True))
        ends = earlier
    return folds[::-1]


def saved_folds(panel: Sequence[Bars], stages: Sequence[Stage]) -> list[Fold]:
    """Live folds that give each symbol the latest saved stage that was fitted by its last bar."""
    ends, folds = last_days(panel), []
    for stage, until in zip(stages, [*(stage.cutoff for stage in stages[1:]), _END], strict=True):
        if len(own := ends[(stage.cutoff <= ends) & (ends < until)]):
            folds.append(Fold(stage.cutoff, own.max() + DAY, live=True, stage=stage))
    return folds
