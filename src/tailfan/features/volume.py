"""Trading volume against its own past."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity


@lru_cache(maxsize=1)
def abnormal_volume(bars: Bars) -> np.ndarray:
    """Log volume less its trailing mean, over its typical size; 0 where there is no volume."""
    if bars.volume is None:
        return np.zeros(len(bars))
    logs = np.log(np.where(bars.volume > 0, bars.volume, np.nan))
    if clock := activity(bars).clock:
        logs = logs - clock.at(clock.means(logs, 60))
    surprise = logs - lagged(smooth(logs, 20))
    return np.clip(np.nan_to_num(surprise / (1.25 * smooth(np.abs(surprise), 120) + 0.05)), -4, 4)


@dataclass(frozen=True)
class Volume(Feature):
    """Abnormal volume in the latest bar and in the last few, and the return that it came with."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        abnormal = abnormal_volume(bars)
        signed = 0.5 * abnormal * activity(bars).scaled(bars.returns).clip(-3, 3)
        return {"volume": abnormal, "volume 3": 1.5 * smooth(abnormal, 3), "return on volume": signed}
