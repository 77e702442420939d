"""The price itself as a target, as the daily paper has it."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.model import Target

FLOOR = 1e-4


@dataclass(frozen=True)
class Price(Target):
    """The label is the close at the target. A forecast of less than `FLOOR` times the last close is raised to that."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return np.repeat(bars.close[:, None], len(horizons), axis=1)

    def encode(self, outcomes: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return scale * np.exp(outcomes)

    def decode(self, labels: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(labels / scale, FLOOR))
