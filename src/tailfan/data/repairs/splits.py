"""Telling a split that the file does not mark from a crash.

A split comes overnight, out of a calm market, at a simple ratio, and about the usual amount of money changes hands.
A crash misses the ratio, or swings widely, or draws many times the usual volume. A jump of over 30-fold out of a calm
market, on no unusual volume, is no crash whatever its ratio.
"""

from collections.abc import Iterator

import numpy as np

from tailfan.data.calendars.clock import changes
from tailfan.data.repairs.draft import HALT, RECENT, Draft, usual

_RATIOS = np.log([1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
_STEPS = np.concatenate([_RATIOS, -_RATIOS[1:]])
_LEAST_MOVE = np.log(1.38)
_ABSURD_MOVE = np.log(30)
_LONGEST_BREAK = np.timedelta64(45, "D")


def unmarked_splits(
    draft: Draft, moves: np.ndarray, shares: np.ndarray, days: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Each split's row and log ratio. It is taken out of the log returns `moves`, and added to the steps `shares`."""
    candidates = np.flatnonzero(np.abs(moves) > _LEAST_MOVE)
    if not len(candidates):
        return
    mornings = changes(days)
    close = draft.columns["close"]
    opens, high, low = (draft.columns.get(name, close) for name in ("open", "high", "low"))
    ranges = np.abs(np.log(high / low))
    widest = np.fmax(0.08, 4 * usual(ranges, candidates))
    last_row, last_step = -RECENT, 0.0
    for row, ordinary in zip(candidates.tolist(), widest, strict=True):
        gap = moves[row] + np.log(opens[row] / close[row])
        step = _STEPS[np.abs(gap + _STEPS).argmin()]
        if row - last_row < RECENT and abs(moves[row] - last_step) < 0.2 * abs(last_step):
            step = -last_step  # The jump undoes the last one, which was therefore a slip in the data.
            last_row = -RECENT
        elif (
            ranges[row] < min(ordinary, max(0.26, abs(step) / 4))
            and days[row] - days[row - 1] <= _LONGEST_BREAK
            and _calm(moves[max(row - RECENT, 1) : row], step)
            and _fits(step, min(abs(gap + step), abs(moves[row] + step)), _surge(draft, row, shares, mornings))
        ):
            last_row, last_step = row, step
        elif (
            min(abs(moves[row]), abs(gap)) > _ABSURD_MOVE
            and days[row] - days[row - 1] < HALT
            and (np.abs(moves[max(row - 5, 0) : row]) < _LEAST_MOVE).all()
            and not _surge(draft, row, shares, mornings) > 5
        ):
            last_row, last_step = row, (step := -moves[row])
        else:
            continue
        moves[row] += step
        shares[row] += step * is_simple(step)
        yield row, float(step)


def is_simple(step: float) -> bool:
    """Whether a step is the log of a usual split ratio."""
    return abs(step) in _RATIOS


def _calm(recent: np.ndarray, step: float) -> bool:
    """Whether recent moves are small beside the step. A price that only ever jumps by coarse ticks is not calm."""
    sizes = np.abs(recent[recent != 0])
    return bool(len(sizes) and sizes.min() < 0.05 and 6 * np.sqrt(np.mean(sizes**2)) < abs(step))


def _surge(draft: Draft, row: int, shares: np.ndarray, mornings: np.ndarray) -> float:
    """Volume over the median of recent bars, a day's first bar being compared with other days' first bars."""
    volume = draft.columns.get("volume")
    if volume is None or not volume[row] > 0:
        return np.nan
    place = int(np.searchsorted(mornings, row))
    first = place < len(mornings) and mornings[place] == row
    peers = mornings[max(place - RECENT, 0) : place] if first else np.arange(max(row - RECENT, 0), row)
    total = np.cumsum(shares[peers[0] : row + 1])
    earlier = volume[peers] * np.exp(total[-1] - total[peers - peers[0]])
    return float(volume[row] / np.median(earlier[earlier > 0])) if (earlier > 0).any() else np.nan


def _fits(step: float, miss: float, surge: float) -> bool:
    """Whether a jump that misses the ratio by `miss`, on `surge` times the usual volume, is that split."""
    ratio = np.exp(abs(step))
    if np.isnan(surge):
        return bool(abs(ratio - round(ratio)) < 0.01 and miss < (0.03 if ratio < 3.5 else 0.06))
    if abs(ratio - round(ratio)) > 0.01:
        return bool(miss < 0.025 and surge < 2 * ratio)
    most = 2 if step < 0 else ratio * (3 if miss < 0.03 else 2)
    return bool(miss < (0.06 if ratio < 3.5 else 0.12) and surge < most)
