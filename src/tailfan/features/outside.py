"""Outside series as inputs."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import smooth
from tailfan.core.model import Feature


@dataclass(frozen=True)
class Outside(Feature):
    """Each outside series' distance from its own trailing means, in units of how far it usually is."""

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        columns = {}
        for name, values in bars.outside.items():
            for half_life in (5, 100):
                distance = values - smooth(values, half_life)
                usual = 1.25 * smooth(np.abs(distance), 250) + 1e-9 * np.abs(values) + 1e-300
                columns[f"with {name} {half_life}"] = np.clip(np.nan_to_num(distance / usual), -4, 4)
        return columns
