"""Rows that are no bars: empty, repeated, or filler for a day without trading."""

import numpy as np
import pandas as pd

from tailfan.core.errors import InputError
from tailfan.data.calendars.daily import TradingDays
from tailfan.data.calendars.exchanges import WEEKDAYS, Exchange
from tailfan.data.repairs.draft import PRICES, RANGE, Draft, iso, previous

# A vendor's filler copies a rounded close, which can differ from the true one by this much.
_ROUNDING = 0.003


def _unusable(prices: np.ndarray) -> np.ndarray:
    return ~((prices > 0) & (prices < np.inf))


def drop_empty(draft: Draft) -> None:
    """Drop rows without a positive close. A split that such a row declares passes to the next row."""
    empty = _unusable(draft.columns["close"])
    if empty.all():
        raise InputError("no close is a positive number")
    if empty.any() and "split" in draft.columns:
        kept, split = np.flatnonzero(~empty), draft.columns["split"]
        shares = np.cumprod(np.where(split > 0, split, 1))[kept]
        draft.put("split", kept, shares / previous(shares))
    draft.drop("no-price", "dropped {bars} with an empty, zero or negative close", empty)


def drop_repeats(draft: Draft, zone: str | None) -> None:
    """Keep the first row of each stamp, and refuse rows that disagree."""
    stamps = draft.times.view(np.int64)
    if (stamps[1:] > stamps[:-1]).all():
        return
    if zone:
        again = np.append(False, stamps[1:] <= np.maximum.accumulate(stamps)[:-1])
        again[again] = pd.DatetimeIndex(draft.times[again]).tz_localize(zone, "NaT", "shift_forward").isna()
        draft.drop("clock-change", "dropped {bars} in the hour that repeats when clocks go back", again)
    draft.take(np.argsort(draft.times, kind="stable"))
    repeat = np.append(False, draft.times[1:] == draft.times[:-1])
    firsts = np.flatnonzero(~repeat)
    for name in draft.present((*PRICES, "volume")):
        least, most = (pick.reduceat(draft.columns[name], firsts) for pick in (np.fmin, np.fmax))
        if (clash := np.flatnonzero(most - least > 1e-6 * np.abs(most))).size:
            row = clash[0]
            stamp = iso(draft.times[firsts[row : row + 1]])[0]
            raise InputError(f"duplicate rows for {stamp} conflict: {name} is {least[row]:.10g} and {most[row]:.10g}")
        draft.put(name, firsts, most)
    draft.drop("repeated", "dropped {bars} that repeated another", repeat)


def fill_gaps(draft: Draft) -> None:
    """Put the close in place of an empty open, high or low, and mark an impossible count as unknown."""
    filled = np.zeros(len(draft), bool)
    for name in draft.present(RANGE):
        empty = _unusable(draft.columns[name])
        if empty.all():
            del draft.columns[name]
        elif (rows := np.flatnonzero(empty)).size:
            draft.put(name, rows, draft.columns["close"][rows])
            filled |= empty
    draft.note("no-range", "took the close for an empty or zero open, high or low in {bars}", filled)
    for name in draft.present(("volume", "trades")):
        draft.put(name, np.flatnonzero((draft.columns[name] < 0) | (draft.columns[name] == np.inf)), np.nan)


def filler(draft: Draft, days: np.ndarray, exchange: Exchange | None, intraday: bool) -> np.ndarray:
    """Which rows stand for a holiday or a suspension. Neither no volume nor a closed market is enough alone."""
    close = draft.columns["close"]
    volume = draft.columns.get("volume", np.zeros(len(draft)))
    idle = ~(volume > 0)
    if not idle.any():
        return idle
    flat, copied = np.ones(len(draft), bool), np.ones(len(draft), bool)
    for name in draft.present(PRICES):
        flat &= np.abs(draft.columns[name] - close) <= 1e-9 * close
        copied &= draft.columns[name] == previous(draft.columns[name])
    move = np.abs(close / previous(close) - 1)
    still = (flat | copied) & (move < 1e-9)
    closed = ~TradingDays(exchange or WEEKDAYS).is_open(days)
    if exchange is None:
        closed &= ~np.logical_or.accumulate(closed & ~still)
    has_volume = np.logical_or.accumulate(~idle)
    # A flat bar is a sign of no trading only in a file whose traded bars have shown a range.
    flat &= np.logical_or.accumulate(~idle & ~flat)
    dropped = closed & (flat | still)
    if not intraday:
        dropped |= has_volume & (still | (flat & (move < _ROUNDING)))
    dropped[0] = False
    return dropped & idle


def mark_unknown_volume(draft: Draft) -> None:
    """A price cannot move without a trade, so a volume of zero beside a move is a volume that the vendor lacks."""
    if (volume := draft.columns.get("volume")) is None or not (zero := volume == 0).any():
        return
    close, has_volume = draft.columns["close"], np.logical_or.accumulate(volume > 0)
    moved = zero & (np.abs(close / previous(close) - 1) > 1e-9)
    draft.put("volume", np.flatnonzero(moved | ~has_volume), np.nan)
    draft.note(
        "no-volume", "kept {bars} that moved on a volume of zero, with the volume as unknown", moved & has_volume
    )
