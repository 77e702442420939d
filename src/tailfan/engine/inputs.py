"""A member's features and labels for a panel: computed once, then cut to each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError
from tailfan.core.forecast import ahead
from tailfan.core.recipe import Member
from tailfan.core.windows import Examples, History, Windows
from tailfan.engine.limits import censoring


@dataclass(frozen=True, eq=False)
class Inputs:
    """One symbol's arrays, a row per bar.

    `trainable` is the first row with a full window, and `first` the first that may be forecast from. `known` is the
    date of each label's target bar.
    """

    bars: Bars
    days: np.ndarray
    features: np.ndarray
    scale: np.ndarray
    labels: np.ndarray
    censored: np.ndarray
    known: np.ndarray
    trainable: int
    first: int

    def row(self, day: np.datetime64) -> int:
        """The number of bars dated before `day`."""
        return int(np.searchsorted(self.days, day))

    def history(self, rows: np.ndarray, end: int) -> History:
        return History(self.bars.symbol, self.bars.times[:end], self.features[:end], rows)


@dataclass(frozen=True, eq=False)
class Pool:
    """The symbols that one fit serves. `key` is the symbol, or "" for a pooled member."""

    key: str
    member: Member
    names: tuple[str, ...]
    horizons: tuple[int, ...]
    inputs: tuple[Inputs, ...]

    def windows(self, histories: Sequence[History]) -> Windows:
        return Windows(tuple(histories), self.names, self.horizons, self.member.window)

    def examples(self, cutoff: np.datetime64, since: np.datetime64 | None = None) -> Examples | None:
        """Origins from `since` with every label, and no other, whose target is dated before `cutoff`."""
        histories, labels, censored = [], [], []
        for one in self.inputs:
            span = slice(max(one.trainable, 0 if since is None else one.row(since)), one.row(cutoff))
            seen = (one.known[span] < cutoff) & np.isfinite(one.labels[span])
            if (keep := seen.any(axis=1)).any():
                histories.append(one.history(np.flatnonzero(keep) + span.start, span.stop))
                labels.append(np.where(seen, one.labels[span], np.nan)[keep])
                censored.append((one.censored[span] * seen)[keep])
        return Examples(self.windows(histories), np.concatenate(labels), np.concatenate(censored)) if labels else None

    def split(self, cutoff: np.datetime64) -> tuple[Examples | None, Examples | None]:
        """Training and validation examples from before `cutoff`, split at one date for all symbols."""
        if not self.member.validation:
            return self.examples(cutoff), None
        days = np.unique(np.concatenate([one.days[: one.row(cutoff)] for one in self.inputs]))
        boundary = days[int(len(days) * (1 - self.member.validation))] if len(days) else cutoff
        return self.examples(boundary), self.examples(cutoff, since=boundary)


def needed(member: Member, horizons: tuple[int, ...]) -> int:
    """The number of bars that a symbol needs for its first forecast."""
    return max(member.history, 3 * max(horizons))


def too_short(bars: Bars, least: int) -> str:
    return f"too little history: {len(bars):,} bars, but at least {least:,} are needed"


def prepare(member: Member, panel: Sequence[Bars], horizons: tuple[int, ...]) -> tuple[list[Pool], list[Failure]]:
    """The member's pools, and the symbols that lack what its features need."""
    computed, failures = [], []
    for bars in panel:
        try:
            computed.append(_compute(member, bars, horizons))
        except InputError as error:
            failures.append(Failure(bars.source, bars.symbol, str(error)))
    if member.market and computed:
        _add_market(computed, member.market)
    if not member.pooled:
        return [Pool(one.bars.symbol, member, names, horizons, (one,)) for names, one in computed], failures
    names = tuple(dict.fromkeys(name for own, _ in computed for name in own))
    inputs = tuple(one if own == names else _widen(one, own, names) for own, one in computed)
    return [Pool("", member, names, horizons, inputs)] if inputs else [], failures


def _compute(member: Member, bars: Bars, horizons: tuple[int, ...]) -> tuple[tuple[str, ...], Inputs]:
    if len(bars) < needed(member, horizons):
        raise InputError(too_short(bars, needed(member, horizons)))
    columns = {name: column for feature in member.features for name, column in feature.columns(bars, horizons).items()}
    columns |= {f"market {name}": np.zeros(len(bars)) for name in member.market}
    features = np.array(list(columns.values()), dtype=np.float32).T.copy()
    finite = np.isfinite(features)
    features[~finite] = 0
    complete = finite.all(axis=1)
    trainable = (int(complete.argmax()) if complete.any() else len(bars)) + member.window - 1
    if trainable >= len(bars):
        raise InputError(too_short(bars, trainable + max(horizons) + 2))
    outcomes, scale = member.target.outcomes(bars, horizons), member.target.scale(bars, horizons)
    labels, days = member.target.encode(outcomes, scale), bars.days
    first = max(trainable, needed(member, horizons) - 1)
    flags = censoring(bars, horizons)
    return tuple(columns), Inputs(bars, days, features, scale, labels, flags, ahead(days, horizons), trainable, first)


def _widen(one: Inputs, own: tuple[str, ...], names: tuple[str, ...]) -> Inputs:
    features = np.zeros((len(one.bars), len(names)), np.float32)
    features[:, [names.index(name) for name in own]] = one.features
    return replace(one, features=features)


def _add_market(computed: Sequence[tuple[tuple[str, ...], Inputs]], averaged: tuple[str, ...]) -> None:
    """Fill in the panel's averages on the latest earlier date: the same date may close later in another time zone."""
    days = np.unique(np.concatenate([one.days for _, one in computed]))
    total, count = np.zeros((len(days) + 1, len(averaged))), np.zeros((len(days) + 1, 1))
    for names, one in computed:
        closing = np.flatnonzero(np.append(one.days[1:] != one.days[:-1], True))
        closing = closing[closing >= one.trainable]
        position = np.searchsorted(days, one.days[closing], side="right")
        total[position] += one.features[closing][:, [names.index(name) for name in averaged]]
        count[position] += 1
    for _, one in computed:
        one.features[:, -len(averaged) :] = (total / np.maximum(count, 1))[np.searchsorted(days, one.days)]
