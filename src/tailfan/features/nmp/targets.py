"""Returns and realised volatility, as errors of a first guess."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.forecast import ahead
from tailfan.core.model import Target
from tailfan.features.nmp.market import realised
from tailfan.features.nmp.outlook import outlook

# Added to a ratio of volatilities before its log is taken, because a bar may not move at all.
FLOOR = 0.1


@dataclass(frozen=True)
class NmpReturn(Target):
    """The log return, in units of the deviation that the prediction gives it."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return outlook(bars, horizons).deviation


@dataclass(frozen=True)
class NmpVolatility(Target):
    """The target bar's realised volatility, as its log ratio to the predicted one: half the log-variance error."""

    quantity: ClassVar[str] = "volatility"

    def outcomes(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return ahead(realised(bars), horizons)

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return outlook(bars, horizons).volatility

    def encode(self, outcomes: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return np.log(outcomes / scale + FLOOR)

    def decode(self, labels: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return scale.astype(labels.dtype) * np.maximum(np.exp(labels) - FLOOR, 0)


@dataclass(frozen=True)
class LastVolatility(NmpVolatility):
    """The target bar's realised volatility, less that of the origin's."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return np.repeat(realised(bars)[:, None], len(horizons), axis=1)

    def encode(self, outcomes: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return outcomes - scale

    def decode(self, labels: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return np.maximum(labels + scale, 0)
