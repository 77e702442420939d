"""Flips between cents and rand, or pence and pounds."""

import numpy as np

from tailfan.data.calendars.clock import changes
from tailfan.data.repairs.draft import HALT, PRICES, RANGE, Draft, previous

# Bars in a row that it takes for a new unit to count as the one in which the share is quoted.
_SETTLED = 3


def _powers(ratios: np.ndarray, tolerance: float = 0.26) -> np.ndarray:
    """The power of ten, from the second up, that each ratio is near; else 0."""
    digits = np.log10(ratios)
    nearest = np.rint(digits)
    return np.where((np.abs(nearest) >= 2) & (np.abs(digits - nearest) < tolerance), nearest, 0)


def _far(ratios: np.ndarray) -> np.ndarray:
    return np.flatnonzero((ratios > 30) | (ratios < 1 / 30))


def unify(draft: Draft) -> bool:
    """State every price in the latest settled unit, and say whether any close was in another."""
    raw = dict(draft.columns)
    power = _units_of_closes(draft)
    if power is not None:
        starts = changes(power)
        lengths = np.diff(starts, append=len(draft))
        settled = np.flatnonzero(lengths >= _SETTLED)
        power -= power[starts[settled[-1] if len(settled) else lengths.argmax()]]
        draft.scale((*PRICES, "prev_close", "dividend"), 10.0**-power)
    close = draft.columns["close"]
    for name in draft.present(RANGE):
        values = draft.columns[name]
        rows = _far(values / close)
        rows = rows[np.abs(np.log(values[rows] / close[np.maximum(rows - 1, 0)])) > 1]
        draft.put(name, rows, values[rows] / 10.0 ** _powers(values[rows] / close[rows]))
    changed = np.zeros(len(draft), bool)
    for name in draft.present(PRICES):
        if draft.columns[name] is not raw[name]:
            changed |= np.abs(draft.columns[name] / raw[name] - 1) > 0.5
    draft.note("unit", "rescaled prices that were 100-fold or more out of unit (cents, pence) in {bars}", changed)
    if power is not None and power[-1]:
        message = f"the last close, {raw['close'][-1]:.10g}, is taken as {close[-1]:.10g}, in the unit of earlier bars"
        draft.note("unit-of-last", message, np.array([-1]))
    return power is not None


def _units_of_closes(draft: Draft) -> np.ndarray | None:
    """The power of ten by which each close's unit differs from the first's; None if none does."""
    close = draft.columns["close"]
    ratios = close / previous(close)
    rows = _far(ratios)
    if not len(rows):
        return None
    # A failed company comes back from a halt at a sliver of its price, on heavy volume.
    real = (draft.times[rows] - draft.times[rows - 1] > HALT) & (ratios[rows] < 1) & (draft.surge(rows) > 5)
    if "open" in draft.columns and "low" in draft.columns:
        # A collapse opens near the last close, and trades all the way down on heavy volume.
        opened = np.abs(np.log(draft.columns["open"][rows] / close[rows - 1])) < 1
        real |= opened & (draft.columns["low"][rows] <= close[rows]) & (draft.surge(rows) > 5)
    if "split" in draft.columns:
        real |= np.abs(draft.columns["split"][rows] * ratios[rows] - 1) < 0.5
    rows = rows[~real]
    flips, last = np.zeros(len(draft)), 0.0
    for row, near, loose in zip(rows, _powers(ratios[rows]), _powers(ratios[rows], 0.5), strict=True):
        flips[row] = loose if loose == -last else near
        last = flips[row] or last
    return np.cumsum(flips) if flips.any() else None
