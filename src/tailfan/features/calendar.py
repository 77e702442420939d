"""What the calendar says about the bars ahead."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity
from tailfan.features.volume import abnormal_volume


def _next_days(bars: Bars) -> np.ndarray:
    return bars.calendar.shift(bars.times, 1).astype("datetime64[D]").astype(int)


@dataclass(frozen=True)
class Timing(Feature):
    """The weekday, the days until the next bar, and the time of year."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        days, moves = bars.days.astype(int), activity(bars)
        if clock := moves.clock:
            # The overnight gap is a market of its own: it has fatter tails, and follows earlier gaps.
            night, surprise = clock.overnight, np.log(moves.close / lagged(moves.level) + 0.5) - 0.3
            gaps = smooth(np.where(clock.slot == 0, surprise, np.nan), 10 * clock.slots)
            return {
                "overnight": 4.0 * night,
                "weekend": 2.0 * (_next_days(bars) - days > 1),
                "earlier gaps": 8 * night * np.nan_to_num(gaps),
                "overnight usual": 3 * night * np.log(moves.usual / moves.level),
                "overnight range": 3 * night * np.log(smooth(moves.path, 3) / moves.level + 0.05),
                "after the open": 2.0 * (clock.following == 1),
                "opening range": 2 * (clock.following == 1) * np.log(moves.path / moves.level + 0.1),
                "last bar": 2.0 * (clock.following == clock.slots - 1),
                "time of day": 3 * np.log(moves.ahead((1,))[:, 0]),
            }
        weekday, gap = (days + 3) % 7, _next_days(bars) - days
        to_new_year = ((bars.days.astype("datetime64[Y]") + 1) - bars.days).astype(int)
        return {
            "days to next bar": np.log(np.clip(gap, 1, 10)),
            "days from last bar": np.log(np.clip(np.diff(days, prepend=days[0]), 1, 10)),
            "weekday": (np.minimum(weekday, 4) - 2) / 2,
            "year end": 2.0 * (to_new_year <= 12),
        }


@dataclass(frozen=True)
class Recurrence(Feature):
    """Whether the coming day, week and month were eventful whole quarters ago: results days keep their weekday."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        surprise = np.nan_to_num(moves.path / lagged(moves.level))
        if bars.open is not None:
            surprise = 0.5 * surprise + np.nan_to_num(
                np.abs(np.log(bars.open / lagged(bars.close))) / lagged(moves.level)
            )
        event = np.clip(np.log(surprise + 0.3) / 0.5 + abnormal_volume(bars) - 2.5, 0, 4)
        event -= smooth(event, 250)
        origin = bars.days[0].astype(int)
        today, following = bars.days.astype(int) - origin, _next_days(bars) - origin
        total = np.concatenate([[0], np.bincount(today, event).cumsum()])

        def over(first: np.ndarray, last: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
            ends = [[np.clip(day - lag, 0, today) for day in (first, last + 1)] for lag in lags]
            return sum(total[end] - total[start] for start, end in ends) / np.sqrt(len(lags))

        columns = {}
        for name, lags in (("quarterly", (91, 182, 273)), ("yearly", (364,)), ("years", (728, 1092))):
            columns[f"{name} day"] = over(following, following, lags)
            columns[f"{name} week"] = over(following, today + 7, lags) / 1.5
            columns[f"{name} month"] = over(following, today + 28, lags) / 3
        columns["week slip"] = over(following, following, (84, 98, 357, 371))
        columns["recent event"] = 4 * smooth(event, 8)
        return (
            {name: column * moves.clock.overnight / 2 for name, column in columns.items()} if moves.clock else columns
        )
