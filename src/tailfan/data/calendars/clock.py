"""Wall clocks, time zones and days."""

import numpy as np
import pandas as pd

DAY = 86_400 * 10**9


def convert(times: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """What the clock in `target` reads when the one in `source` reads `times`; unchanged if either is unknown."""
    if source is None or target is None or source == target:
        return times
    aware = pd.DatetimeIndex(times).tz_localize(
        source, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward"
    )
    return aware.tz_convert(target).tz_localize(None).to_numpy(copy=True)


def dates(times: np.ndarray) -> np.ndarray:
    """The date of each `datetime64[ns]` stamp, several times faster than a cast."""
    return (times.view(np.int64) // DAY).view("datetime64[D]")


def weekdays(days: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (days.view(np.int64) + 3) % 7


def changes(values: np.ndarray) -> np.ndarray:
    """The positions at which a run of equal values starts."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1]))
