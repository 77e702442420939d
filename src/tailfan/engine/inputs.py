"""A member's features and labels for a panel: computed once, then cut to each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.core.model import Target
from tailfan.core.recipe import Member, Recipe
from tailfan.core.seeds import derive
from tailfan.core.windows import Examples, History, Windows
from tailfan.engine.limits import censoring

POOLED = ""
MOST_EXAMPLES = 2_000_000  # A larger pool is thinned evenly: no model reads as many.


@dataclass(frozen=True, eq=False)
class Inputs:
    """One symbol's arrays, a row per bar.

    `trainable` is the first row with a full window, and `first` the first that may be forecast from, if any.
    """

    symbol: str
    times: np.ndarray
    names: tuple[str, ...]
    features: np.ndarray
    scale: np.ndarray
    labels: np.ndarray
    censored: np.ndarray
    trainable: int
    first: int

    def row(self, day: np.datetime64) -> int:
        """The number of bars dated before `day`."""
        return int(self.times.searchsorted(day.astype(self.times.dtype)))

    def history(self, rows: np.ndarray, end: int) -> History:
        return History(self.symbol, self.times[:end], self.features[:end], rows)

    def select(self, names: tuple[str, ...]) -> "Inputs":
        """The same with these columns, of which any that the symbol lacks is 0."""
        if names == self.names:
            return self
        features = np.zeros((len(self.times), len(names)), self.features.dtype)
        for column, name in enumerate(names):
            if name in self.names:
                features[:, column] = self.features[:, self.names.index(name)]
        return replace(self, names=names, features=features)


@dataclass(frozen=True, eq=False)
class Pool:
    """The symbols that one fit serves. `key` is the symbol, or `POOLED`."""

    key: str
    member: Member
    horizons: tuple[int, ...]
    inputs: tuple[Inputs, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.inputs[0].names

    def windows(self, histories: Sequence[History]) -> Windows:
        return Windows(tuple(histories), self.names, self.horizons, self.member.window)

    def examples(self, cutoff: np.datetime64, since: np.datetime64 | None = None) -> Examples | None:
        """Origins from `since` with every label, and no other, whose target is dated before `cutoff`."""
        histories, labels, censored = [], [], []
        spans = [(max(one.trainable, 0 if since is None else one.row(since)), one.row(cutoff)) for one in self.inputs]
        step = 1 + sum(max(end - start, 0) for start, end in spans) // MOST_EXAMPLES if self.member.pooled else 1
        for one, (start, end) in zip(self.inputs, spans, strict=True):
            seen = np.isfinite(one.labels[start:end])
            for column, horizon in enumerate(self.horizons):
                seen[-horizon:, column] = False
            if len(
                kept := np.flatnonzero(seen @ np.ones(len(self.horizons), bool))[derive(0, one.symbol) % step :: step]
            ):
                histories.append(one.history(kept + start, end))
                labels.append(np.where(seen, one.labels[start:end], np.nan).take(kept, axis=0))
                censored.append((one.censored[start:end] * seen).take(kept, axis=0))
        return Examples(self.windows(histories), np.concatenate(labels), np.concatenate(censored)) if labels else None

    def split(self, cutoff: np.datetime64) -> tuple[Examples | None, Examples | None]:
        """Training and validation examples from before `cutoff`, split at one date for all symbols."""
        if not self.member.validation:
            return self.examples(cutoff), None
        days = np.unique(np.concatenate([one.times[: one.row(cutoff)] for one in self.inputs]).astype("datetime64[D]"))
        boundary = days[int(len(days) * (1 - self.member.validation))] if len(days) else cutoff
        return self.examples(boundary), self.examples(cutoff, since=boundary)


def needed(member: Member, horizons: tuple[int, ...]) -> int:
    """The number of bars that a symbol needs for its first forecast."""
    return max(member.history, 3 * max(horizons))


def least_needed(recipes: Sequence[Recipe], horizons: tuple[int, ...]) -> int:
    """The number of bars with which any of the recipes can forecast."""
    return min(max(needed(member, horizons) for member in recipe.members) for recipe in recipes)


def too_short(bars: Bars, least: int) -> str:
    return f"too little history: at least {least:,} bars are needed, and it has {len(bars):,}"


def lessons(target: Target, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
    """The outcomes that fits and calibrations learn from: those from a halted origin are NaN."""
    return np.where(bars.halted[:, None], np.nan, target.outcomes(bars, horizons))


def compute(
    member: Member, bars: Bars, horizons: tuple[int, ...], since: np.datetime64 | None = None
) -> Inputs | Failure:
    """One symbol's inputs, or why it has none. The market's columns are left for `pools` to fill.

    With `since`, they serve only to forecast from that date on, and not to fit.
    """
    if len(bars) < needed(member, horizons):
        return Failure(bars.source, bars.symbol, too_short(bars, needed(member, horizons)))
    try:
        # The row before is kept for the market's average. A longer window would need other symbols' rows too.
        start = 0 if since is None or member.window > 1 else max(0, int(bars.times.searchsorted(since)) - 2)
        return _compute(member, bars, horizons, start)
    except InputError as error:
        return Failure(bars.source, bars.symbol, str(error))


def onlooker(member: Member, bars: Bars, horizons: tuple[int, ...]) -> Inputs | None:
    """The inputs of a symbol that cannot be forecast yet, for a member that learns from the whole panel.

    It counts from its first bar, since nobody knew then whether it would ever have enough history.
    """
    if not (member.pooled or member.market) or len(bars) < 2:
        return None
    try:
        return replace(_compute(member, bars, horizons), first=len(bars))
    except InputError:
        return None


def _compute(member: Member, bars: Bars, horizons: tuple[int, ...], start: int = 0) -> Inputs:
    """Rows before `start` are left at 0, and then there are no labels."""
    columns = {name: column for feature in member.features for name, column in feature.columns(bars, horizons).items()}
    columns |= {f"market {name}": np.zeros(len(bars)) for name in member.market if bars.interval is None}
    table = np.array([column[start:] for column in columns.values()], dtype=np.float32)
    finite = np.isfinite(table)
    table[~finite] = 0
    complete = finite.all(axis=0)
    trainable = start + (int(complete.argmax()) if complete.any() else len(bars)) + member.window - 1
    if trainable >= len(bars):
        raise InputError(too_short(bars, trainable + max(horizons) + 2))
    features = np.zeros((len(bars), len(columns)), np.float16 if member.compact else np.float32)
    features[start:] = table.T
    scale, flags = member.target.scale(bars, horizons), censoring(bars, horizons)
    labels = scale[:0] if start else member.target.encode(lessons(member.target, bars, horizons), scale)
    if member.compact:
        scale, labels = scale.astype(np.float32), labels.astype(np.float32)
    first = max(trainable, needed(member, horizons) - 1)
    return Inputs(bars.symbol, bars.times, tuple(columns), features, scale, labels, flags, trainable, first)


def pools(
    member: Member, inputs: Sequence[Inputs], horizons: tuple[int, ...], fitted: Mapping[str, tuple[str, ...]]
) -> list[Pool]:
    """Group the symbols' inputs. `fitted` gives, by key, the columns of pools whose model is already fitted."""
    if member.market and inputs and f"market {member.market[0]}" in inputs[0].names:
        _add_market(inputs, member.market)
    groups = {POOLED: inputs} if member.pooled and inputs else {one.symbol: [one] for one in inputs}
    made = []
    for key, group in groups.items():
        names = fitted.get(key) or tuple(dict.fromkeys(name for one in group for name in one.names))
        made.append(Pool(key, member, horizons, tuple(one.select(names) for one in group)))
    return made


def _add_market(inputs: Sequence[Inputs], averaged: tuple[str, ...]) -> None:
    """Fill in the panel's averages on the latest earlier date: the same date may close later in another time zone.

    A few symbols say little about their market, so the average is shrunk towards 0 as if by two more.
    """
    dates = [one.times.astype("datetime64[D]").astype(np.int32) for one in inputs]
    origin = min(days[0] for days in dates) - 1
    total = np.zeros((max(days[-1] for days in dates) - origin + 1, len(averaged)))
    count = np.zeros(len(total))
    for one, days in zip(inputs, dates, strict=True):
        rows = days[one.trainable :] - origin
        total[rows] += one.features[one.trainable :, [one.names.index(name) for name in averaged]]
        count[rows] += 1
    traded = np.maximum.accumulate(np.where(count > 0, np.arange(len(count)), 0))
    average = (total / (count[:, None] + 2))[traded].astype(inputs[0].features.dtype)
    for one, days in zip(inputs, dates, strict=True):
        one.features[:, -len(averaged) :] = average.take(days - origin - 1, axis=0)
