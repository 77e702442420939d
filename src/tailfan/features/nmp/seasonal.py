"""A daily log-HAR forecast times a time-of-day share, for variance and for volume."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tailfan.core.filters import lagged, smooth

SHAPE_HALF_LIFE = 60
# The weights of the last day, week and month before any are estimated, and the number of days that they are worth.
PRIOR, TRUST = np.array([0.35, 0.35, 0.2]), 20.0
FADE = 0.8


@dataclass(frozen=True, eq=False)
class Seasonal:
    """What was known at each issue: the logs of the next day's, the last month's and the usual total, the `spread`
    of that forecast's errors as a variance, and each slot's share of a day, as (issues, slots)."""

    following: np.ndarray
    month: np.ndarray
    usual: np.ndarray
    spread: np.ndarray
    shares: np.ndarray

    def total(self, issues: np.ndarray, days: np.ndarray | int = 1) -> np.ndarray:
        """The expected total of the day that lies `days` after each issue. It reverts to the last month's."""
        month = self.month[issues]
        return np.exp(month + (self.following[issues] - month) * FADE ** (days - 1.0) + self.spread[issues] / 2)


def seasonal(values: np.ndarray, cycles: np.ndarray, slots: np.ndarray, slot_count: int) -> Seasonal:
    """Forecasts of `values`, which add up over a day. `cycles` is the first issue that takes in each bar."""
    table = np.full((cycles[-1] + 1, slot_count), np.nan)
    table[cycles, slots] = values
    present, sizes = np.isfinite(table), np.sqrt(np.nan_to_num(table))
    count, typical = present.sum(axis=1), sizes.sum(axis=1)
    usable = (typical > 0) & (3 * count >= slot_count)
    # Shares are averaged as square roots, so that one wild bar does not mark its slot for months.
    relative = np.where(present, sizes, np.nan) * (count / np.where(usable, typical, np.nan))[:, None]
    shares = (np.column_stack([np.nan_to_num(smooth(one, SHAPE_HALF_LIFE), nan=1.0) for one in relative.T]) + 0.01) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    totals = np.nansum(table, axis=1) / np.where(usable, (shares * present).sum(axis=1), np.nan)
    return Seasonal(*har(np.log(totals)), shares)


def har(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Corsi's regression of a day on the last day, week and month, refitted each day on the days so far.

    It gives the forecast of the next day, the month's and the long-run mean, and the variance of past errors.
    """
    series, usual = pd.Series(logs).ffill(), smooth(logs, 250)
    means = np.column_stack([series.rolling(days, min_periods=1).mean() for days in (1, 5, 22)])
    inputs = means - usual[:, None]
    earlier, labels = np.column_stack([lagged(column) for column in inputs.T]), logs - lagged(usual)
    earlier, labels = np.nan_to_num(earlier) * np.isfinite(labels)[:, None], np.nan_to_num(labels)
    ridge = 0.25 * TRUST
    gram = np.cumsum(earlier[:, :, None] * earlier[:, None], axis=0) + ridge * np.eye(3)
    weights = np.linalg.solve(gram, (np.cumsum(earlier * labels[:, None], axis=0) + ridge * PRIOR)[..., None])
    following = usual + (inputs * weights[..., 0]).sum(axis=1)
    return following, means[:, 2], usual, np.nan_to_num(smooth(np.minimum((logs - lagged(following)) ** 2, 4), 100))
