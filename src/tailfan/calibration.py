"""Online calibration of the whole quantile table.

Each outcome is turned into its normal score under the forecast that was made for it. If the forecasts are right,
those scores are standard normal. The calibrator keeps a fading histogram of them for each horizon, pooled over
symbols, and reads each new table at the scores where past outcomes really fell: a conformal predictive distribution,
shrunk towards the model while outcomes are few.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from tailfan.core import quantiles
from tailfan.core.forecast import Forecast
from tailfan.core.recipe import Calibration

_EDGES = np.linspace(-6, 6, 49)
OUTCOME = np.dtype([("known", "<M8[D]"), ("column", "<i2"), ("bin", "<i2"), ("weight", "<f8")])


@dataclass(frozen=True, eq=False)
class Calibrator:
    """`counts` is the histogram of outcomes dated before `day`; `waiting` holds later ones until their date is past."""

    settings: Calibration
    counts: np.ndarray
    day: np.datetime64
    waiting: np.ndarray

    @classmethod
    def start(cls, settings: Calibration, horizons: tuple[int, ...]) -> "Calibrator":
        return cls(settings, np.zeros((len(horizons), len(_EDGES) - 1)), np.datetime64("1600"), np.empty(0, OUTCOME))

    def observe(self, forecasts: Sequence[Forecast], outcomes: Sequence[np.ndarray]) -> "Calibrator":
        """Queue the outcomes of uncalibrated forecasts. None is used until the day after its target.

        Overlapping horizons, and symbols that share an origin, count for less than their number.
        """
        stamps, crowd = np.unique(np.concatenate([one.origins for one in forecasts]), return_counts=True)
        queue = [self.waiting]
        for one, outcome in zip(forecasts, outcomes, strict=True):
            row, column = np.nonzero(np.isfinite(outcome))
            entry = np.empty(len(row), OUTCOME)
            steps = np.array(one.horizons)[column]
            scores = quantiles.score_of(one.quantiles, outcome)[row, column]
            entry["known"], entry["column"] = one.bars.times[one.rows[row] + steps], column
            entry["bin"] = np.clip(np.searchsorted(_EDGES, scores) - 1, 0, len(_EDGES) - 2)
            entry["weight"] = 1 / (steps * np.sqrt(crowd[np.searchsorted(stamps, one.origins[row])]))
            queue.append(entry)
        return replace(self, waiting=np.concatenate(queue))

    def apply(self, forecasts: Sequence[Forecast]) -> tuple["Calibrator", list[Forecast]]:
        """Calibrate forecasts from `day` on, each by the outcomes dated before its origin."""
        origins = [one.origins.astype("datetime64[D]") for one in forecasts]
        days = np.unique(np.concatenate(origins))
        arrival = np.searchsorted(days, self.waiting["known"], side="right")
        due, arrival = self.waiting[arrival < len(days)], arrival[arrival < len(days)]
        counts = np.zeros((len(days), *self.counts.shape))
        np.add.at(
            counts, (arrival, due["column"], due["bin"]), due["weight"] * self._fade(days[arrival] - due["known"])
        )
        for index, fade in enumerate(self._fade(np.diff(days, prepend=self.day))):
            counts[index] += fade * (counts[index - 1] if index else self.counts)
        scores = self._scores(counts)
        calibrated = [
            replace(one, quantiles=quantiles.at_scores(one.quantiles, scores[np.searchsorted(days, own)]))
            for one, own in zip(forecasts, origins, strict=True)
        ]
        waiting = self.waiting[self.waiting["known"] >= days[-1]]
        return replace(self, counts=counts[-1], day=days[-1], waiting=waiting), calibrated

    def _fade(self, age: np.ndarray) -> np.ndarray:
        return 0.5 ** (age.astype(float) / self.settings.half_life)

    def _scores(self, counts: np.ndarray) -> np.ndarray:
        """For each level, the score below which that share of outcomes fell.

        Each side of the median is calibrated on its own, because moving the median would chase past drift.
        """
        halves = (counts + self.settings.trust * np.diff(ndtr(_EDGES))).reshape(-1, 2, (len(_EDGES) - 1) // 2)
        mass = (0.5 * halves / halves.sum(axis=-1, keepdims=True)).reshape(len(halves), -1)
        rows = [np.interp(quantiles.SCORES, row, _EDGES[1:-1]) for row in ndtri(mass.cumsum(axis=-1)[:, :-1])]
        return np.reshape(rows, (*counts.shape[:-1], -1))
