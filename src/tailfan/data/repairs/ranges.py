"""Opens, highs, lows and closes that do not fit together."""

from functools import reduce

import numpy as np

from tailfan.data.repairs.draft import PRICES, RANGE, Draft, previous, usual

_FAR = 1.3


def _extremes(draft: Draft, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    columns = [draft.columns[name] for name in draft.present(names)]
    return reduce(np.minimum, columns), reduce(np.maximum, columns)


def _distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(np.log(first / second))


def mend_closes(draft: Draft) -> None:
    """Where a close is far outside its bar's range, believe whichever of the two is nearer the bar before."""
    if not {"high", "low"} <= draft.columns.keys():
        return
    close = draft.columns["close"]
    low, high = _extremes(draft, RANGE)
    rows = np.flatnonzero((close > _FAR * high) | (close * _FAR < low))
    middle, mended = np.sqrt(low[rows] * high[rows]), close.copy() if len(rows) else close
    wrong = np.zeros(len(rows), bool)
    for place, row in enumerate(rows):
        if row and _distance(middle[place], mended[row - 1]) < _distance(close[row], mended[row - 1]):
            mended[row], wrong[place] = middle[place], True
    draft.columns["close"] = mended
    if "adj_close" in draft.columns:
        draft.put("adj_close", rows[wrong], np.nan)
    draft.note("absurd-close", "replaced a close far outside its range by the range's middle in {bars}", rows[wrong])
    rows, middle = rows[~wrong], middle[~wrong]
    for name in draft.present(RANGE):
        draft.put(name, rows, draft.columns[name][rows] * close[rows] / middle)
    draft.note("absurd-range", "moved a range that was far from its close onto it in {bars}", rows)


def mend_ranges(draft: Draft) -> None:
    """Remove absurd opens, highs and lows, and widen each range to hold its open and close."""
    if not draft.present(RANGE):
        return
    close = draft.columns["close"]
    low, high = _extremes(draft, PRICES)
    outside = np.zeros(len(draft), bool)
    for name, extreme in (("low", low), ("high", high)):
        if name in draft.columns:
            outside |= draft.columns[name] != extreme
            draft.columns[name] = extreme
    rows = np.flatnonzero(high > _FAR * low)
    if len(rows):
        absurd = _cut_spikes(draft, rows, previous(close)[rows], usual(high / low - 1, rows))
        draft.note("absurd-range", "cut an absurd open, high or low back to the other prices in {bars}", absurd)
        outside[absurd] = False
    draft.note("outside-range", "widened the range to hold the open and close in {bars}", outside)


def _cut_spikes(draft: Draft, rows: np.ndarray, before: np.ndarray, usual_range: np.ndarray) -> np.ndarray:
    """Cut prices that neither the day's move, nor recent ranges, nor a surge in volume can account for."""
    close = draft.columns["close"][rows]
    least = np.where(draft.surge(rows) > 5, np.log(5), np.log(_FAR))
    limit = np.fmax(np.maximum(least, 3 * _distance(close, before)), 8 * np.log1p(usual_range))
    cut = np.zeros(len(rows), bool)
    opens = close
    if "open" in draft.columns:
        opens = draft.columns["open"][rows]
        cut = np.minimum(_distance(opens, close), _distance(opens, before)) > limit
        opens = np.where(cut, close, opens)
        draft.put("open", rows, opens)
    for name, body in (("low", np.minimum(opens, close)), ("high", np.maximum(opens, close))):
        if name in draft.columns:
            spike = _distance(draft.columns[name][rows], body) > limit
            draft.put(name, rows[spike], body[spike])
            cut |= spike
    return rows[cut]
