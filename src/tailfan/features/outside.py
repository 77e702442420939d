"""Outside series as inputs."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity


def _surprise(values: np.ndarray, half_life: float) -> np.ndarray:
    """The distance from a trailing mean, in units of how far it usually is."""
    distance = values - smooth(values, half_life)
    usual = 1.25 * smooth(np.abs(distance), 250) + 1e-9 * np.abs(values) + 1e-300
    return np.nan_to_num(distance / usual).clip(-4, 4)


@dataclass(frozen=True)
class Outside(Feature):
    """Each `--with` series against its own past and against the symbol's volatility.

    Those in `without` give zeros, so that a fit without them draws the same random numbers as one with them.
    """

    reads = ("--with",)
    without: tuple[str, ...] = ()

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        columns: dict[str, np.ndarray] = {}
        for name in sorted(bars.outside):
            values = bars.outside[name] * (name not in self.without)
            # All symbols share a series, so it has fewer independent values than rows: small columns keep it in check.
            columns |= {f"with {name} {life}": 0.25 * _surprise(values, life) for life in (5, 100)}
            # An implied volatility says most where it disagrees with the trailing one.
            ratio = np.log(np.where(values > 0, values, np.nan) / activity(bars).level)
            columns[f"with {name} over volatility"] = 0.5 * _surprise(ratio, 100)
        return columns
