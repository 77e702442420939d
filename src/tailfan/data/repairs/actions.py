"""Splits and dividends.

Each is a step: the log of the factor by which a bar's prices must be raised to compare with the bar before.
"""

import numpy as np

from tailfan.core.bars import SHARE_CHANGE
from tailfan.data.calendars.daily import TradingDays
from tailfan.data.calendars.exchanges import WEEKDAYS, Exchange
from tailfan.data.repairs.draft import PRICES, Draft, previous
from tailfan.data.repairs.splits import is_simple, unmarked_splits

_LARGE_MOVE = np.log(1.5)


def adjust(draft: Draft, days: np.ndarray, exchange: Exchange | None, intraday: bool) -> None:
    """Put all prices on the basis of the last bar and volumes in its shares, and keep the close as "traded"."""
    close = draft.columns["traded"] = draft.columns["close"]
    moves = np.log(close / previous(close))
    steps, shares = np.zeros(len(draft)), np.zeros(len(draft))
    for source, evidence in _evidence(draft, moves, days, exchange, intraday):
        rows = np.flatnonzero(evidence)
        rows = rows[steps[rows] == 0]
        steps[rows] = evidence[rows]
        split = (np.abs(steps[rows]) > SHARE_CHANGE) & (source != "dividend column") | (source == "split column")
        shares[rows[split]] = steps[rows[split]]
        draft.note("split", f"adjusted for a split at {{bars}}, by the {source}", rows[split])
        draft.note("dividend", f"adjusted for a dividend at {{bars}}, by the {source}", rows[~split])
    moves += steps
    for row, step in unmarked_splits(draft, moves, shares, days):
        steps[row] += step
        if not is_simple(step):
            message = f"removed a {np.exp(abs(step)):.3g}-fold jump that no trading explains; check the prices there"
            draft.note("absurd-jump", message, np.array([row]))
            continue
        ratio = f"{np.exp(step):.3g}-for-1" if step > 0 else f"1-for-{np.exp(-step):.3g}"
        draft.note("split", f"adjusted for a {ratio} split, told from its ratio and turnover", np.array([row]))
    draft.note("large-move", "kept a very large move as real in {bars}", np.abs(moves) > _LARGE_MOVE, repaired=False)
    for names, logs in ((PRICES, steps), (("volume",), -shares)):
        if logs.any():
            total = np.cumsum(logs)
            draft.scale(names, np.exp(total - total[-1]))


def _evidence(
    draft: Draft, moves: np.ndarray, days: np.ndarray, exchange: Exchange | None, intraday: bool
) -> list[tuple[str, np.ndarray]]:
    """The steps that each of the file's own columns shows, the most trusted first."""
    columns, found = draft.columns, []
    if "adj_close" in columns:
        found.append(("adjusted close", _credible(_by_adjusted_close(draft), moves)))
    if "prev_close" in columns and not intraday:
        found.append(("previous close", _credible(_by_previous_close(draft, days, exchange), moves)))
    if "split" in columns:
        gaps = moves + np.log(columns["open"] / columns["close"]) if "open" in columns else moves
        steps = _log(columns["split"])
        shown = np.minimum(np.abs(gaps + steps), np.abs(moves + steps)) < 0.35 * np.abs(steps)
        # A file whose prices already allow for one split allows for the small ones too, whatever that day's move.
        adjusted = np.logical_or.accumulate(~shown & (np.abs(steps) > SHARE_CHANGE))
        found.append(("split column", steps * (shown & (~adjusted | (np.abs(steps) > SHARE_CHANGE)))))
    if "dividend" in columns and not {"adj_close", "split"} & columns.keys():
        # Prices that already allow for a dividend have left the grid of whole cents before it.
        before = previous(columns["close"])
        raw = _in_cents(before) & _in_cents(previous(before))
        found.append(("dividend column", _credible(-_log(1 - columns["dividend"] / before) * raw, moves)))
    for _, steps in found:
        steps[0] = 0
    return found


def _log(values: np.ndarray) -> np.ndarray:
    """Logs, with 0 for what is empty or not positive."""
    return np.log(np.where((values > 0) & (values < np.inf), values, 1))


def _in_cents(prices: np.ndarray) -> np.ndarray:
    return np.abs(prices - np.round(prices, 2)) < 1e-9


def _credible(steps: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Leave out large steps that would make a jump rather than remove one."""
    return steps * ((np.abs(steps) <= SHARE_CHANGE) | (np.abs(moves + steps) < np.abs(moves)))


def _by_adjusted_close(draft: Draft) -> np.ndarray:
    rows = np.flatnonzero((draft.columns["adj_close"] > 0) & (draft.columns["adj_close"] < np.inf))
    adjusted = draft.columns["adj_close"][rows]
    factors = adjusted / draft.columns["close"][rows]
    changes = np.log(factors / previous(factors))
    digits = np.rint(changes / np.log(10))
    changes -= np.log(10) * digits * ((np.abs(digits) >= 2) & (np.abs(changes - digits * np.log(10)) < 0.1))
    rounding = 5e-5 + np.where(_in_cents(adjusted) & _in_cents(previous(adjusted)), 0.011, 0.00011) / adjusted
    steps = np.zeros(len(draft))
    steps[rows] = changes * (np.abs(changes) > rounding)
    return steps


def _by_previous_close(draft: Draft, days: np.ndarray, exchange: Exchange | None) -> np.ndarray:
    """A small difference counts only if it is a lone fall, and no trading day is missing that would explain it."""
    steps = _log(draft.columns["prev_close"] / previous(draft.columns["close"])) * -1
    steps[np.abs(steps) < 5e-4] = 0
    steps[0] = 0
    small = np.flatnonzero((steps != 0) & (np.abs(steps) <= SHARE_CHANGE))
    unbroken = TradingDays(exchange or WEEKDAYS).shift(days[small - 1], 1) >= days[small]
    steps[small] *= unbroken & (steps[small] > 0) & (steps[small - 1] == 0)
    return steps
