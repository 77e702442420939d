"""The two-sided Tobit distribution: a Gaussian whose mass beyond each limit sits on that limit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri

from tailfan.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Limits:
    """The lowest and highest outcome that can be seen: each one number, or one a row. Infinite means no limit."""

    lower: np.ndarray | float = -np.inf
    upper: np.ndarray | float = np.inf

    def __post_init__(self) -> None:
        lower, upper = np.broadcast_arrays(np.atleast_1d(self.lower), self.upper)
        crossed = np.flatnonzero(~(lower < upper))
        if len(crossed):
            row, where = crossed[0], f" in row {crossed[0]}" if len(lower) > 1 else ""
            raise InputError(
                f"the limits are crossed{where}: the lower ({lower[row]:g}) must lie below the upper ({upper[row]:g})"
            )

    def clip(self, values: np.ndarray) -> np.ndarray:
        """Values, with rows on the first axis, held within the limits."""
        return np.clip(values.T, self.lower, self.upper).T

    def sides(self, values: np.ndarray) -> np.ndarray:
        """+1 at or above the upper limit, -1 at or below the lower, and 0 between them."""
        return (values >= self.upper).astype(np.int8) - (values <= self.lower)


@dataclass(frozen=True, eq=False)
class Tobit:
    """The distribution of each row's outcome, from the mean and deviation, noise included, that it has uncensored."""

    centre: np.ndarray
    spread: np.ndarray
    limits: Limits

    def quantiles(self, levels: ArrayLike) -> np.ndarray:
        """(rows, levels). The levels of `core.quantiles` give a quantile table."""
        levels = np.atleast_1d(np.asarray(levels, dtype=float))
        if not ((levels > 0) & (levels < 1)).all():
            raise InputError("quantile levels must lie strictly between 0 and 1")
        return self.limits.clip(self.centre[:, None] + self.spread[:, None] * ndtri(levels))

    def masses(self) -> tuple[np.ndarray, np.ndarray]:
        """The probability of the lower limit, and of the upper."""
        return ndtr(self._score(self.limits.lower)), ndtr(-self._score(self.limits.upper))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The outcome's mean and deviation."""
        low, high = (self._score(limit).clip(-40, 40) for limit in (self.limits.lower, self.limits.upper))
        below, above = self.masses()
        at_low, at_high = np.exp(_log_density(low)), np.exp(_log_density(high))
        first = low * below + high * above + at_low - at_high
        second = low**2 * below + high**2 * above + 1 - below - above + low * at_low - high * at_high
        return self.limits.clip(self.centre + self.spread * first), self.spread * np.sqrt((second - first**2).clip(0))

    def log_score(self, outcomes: np.ndarray) -> np.ndarray:
        """The log of the density between the limits, and of the mass at or beyond one. Higher is better."""
        sides, scores = self.limits.sides(outcomes), self._score(self.limits.clip(outcomes))
        return np.where(sides, log_ndtr(-sides * scores), _log_density(scores) - np.log(self.spread))

    def _score(self, values: np.ndarray | float) -> np.ndarray:
        return (values - self.centre) / self.spread


def _log_density(scores: np.ndarray) -> np.ndarray:
    return -0.5 * (scores**2 + np.log(2 * np.pi))
