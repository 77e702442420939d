"""Missing data: the paper's limit on it, and filling from nearest neighbours in the past."""

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.features.nmp.market import calendar_of

MOST_MISSING = 0.3
NEIGHBOURS = 5
REACH = 1000
_BATCH = 256


def refuse_gaps(share: float, what: str) -> None:
    if share > MOST_MISSING:
        raise InputError(f"{share:.1%} of {what} are missing, but the intraday models take at most {MOST_MISSING:.0%}")


def absent_share(bars: Bars) -> float:
    """The share of the timetable's bars, from the first to the last, that the file lacks."""
    calendar = calendar_of(bars)
    due, came = calendar.shift(bars.times, 1)[:-1], bars.times[1:]
    days = np.busday_count(calendar.days(due), calendar.days(came))
    absent = np.maximum(days * calendar.slot_count + calendar.slots(came) - calendar.slots(due), 0)[came > due].sum()
    return float(absent / (absent + len(bars)))


def fill(values: np.ndarray, context: np.ndarray) -> np.ndarray:
    """`values` with each NaN replaced by the mean of its nearest neighbours, by distance between rows of `context`.

    Neighbours are the latest 1,000 earlier rows that have a value. A row with none gets 0.
    """
    known, missing, filled = np.flatnonzero(np.isfinite(values)), np.flatnonzero(np.isnan(values)), values.copy()
    if not len(known):
        return np.zeros(len(values))
    for rows in np.split(missing, range(_BATCH, len(missing), _BATCH)):
        places = np.searchsorted(known, rows)[:, None] - np.arange(1, REACH + 1)
        donors = known[np.maximum(places, 0)]
        distances = np.where(places >= 0, ((context[donors] - context[rows, None]) ** 2).sum(axis=-1), np.inf)
        nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        real = np.take_along_axis(places, nearest, axis=1) >= 0
        total = (values[np.take_along_axis(donors, nearest, axis=1)] * real).sum(axis=1)
        filled[rows] = total / np.maximum(real.sum(axis=1), 1)
    return filled
