"""When models are fitted. Every cutoff is a date shared by all symbols, and a fit sees only earlier dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError

_UNITS = {"d": "days", "w": "weeks", "m": "months", "y": "years"}
_NAMES = {"daily": "1d", "weekly": "1w", "monthly": "1m", "quarterly": "3m", "yearly": "1y", "annual": "1y"}
_END = np.datetime64("2262-01-01")
DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Fold:
    """Origins dated from `start` until before `end`. A warm-up fold only feeds the calibration."""

    start: np.datetime64
    end: np.datetime64
    warm_up: bool = False


def period(text: str) -> pd.DateOffset | None:
    """A refit period such as "1y", "6m", "2w", "10d" or "monthly"; None for "never"."""
    word = text.strip().lower()
    if word == "never":
        return None
    match = re.fullmatch(r"([1-9]\d{0,3})? ?(d|days?|w|weeks?|m|mo|months?|y|years?)", _NAMES.get(word, word))
    if not match:
        raise InputError(f"--refit {text!r} is not a period: use a form such as 1y, 6m, 2w or 10d, or never")
    return pd.DateOffset(**{_UNITS[match[2][0]]: int(match[1] or 1)})


def backtest_folds(panel: Sequence[Bars], start: np.datetime64, refit: str, warm_up: int) -> list[Fold]:
    """A fold every `refit` from `start`, after `warm_up` days."""
    step, last = period(refit), max(bars.days[-1] for bars in panel)
    cutoffs = [start]
    while step is not None and cutoffs[-1] <= last:
        cutoffs.append(np.datetime64((pd.Timestamp(start) + step * len(cutoffs)).date()))
    folds = [Fold(*dates) for dates in pairwise(cutoffs if step else [start, _END])]
    return [Fold(start - warm_up * DAY, start, warm_up=True), *folds]


def live_folds(panel: Sequence[Bars], warm_up: int) -> list[Fold]:
    """Folds that hold each symbol's last bar.

    A symbol whose history ends early must not be forecast by a model that has seen what the others did next. End
    dates that lie close together share a fit, and the longer ago they are, the more of them do.
    """
    ends = np.unique([bars.days[-1] for bars in panel])
    latest, folds = ends[-1], list[Fold]()
    while len(ends):
        start = ends[ends >= ends[-1] - max(30 * DAY, latest - ends[-1])][0]
        earlier = ends[ends < start]
        folds.append(Fold(start, ends[-1] + DAY))
        folds.append(Fold(max([start - warm_up * DAY, *(earlier + DAY)]), start, warm_up=True))
        ends = earlier
    return folds[::-1]
