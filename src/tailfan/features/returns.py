"""Plain log returns, as an input and as a target."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.model import Feature, Target


@dataclass(frozen=True)
class Returns(Feature):
    """The log return into each bar."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        return {"return": bars.returns}


@dataclass(frozen=True)
class LogReturn(Target):
    """The log return over the horizon, as it is."""

    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        return np.broadcast_to(1.0, (len(bars), len(horizons)))
