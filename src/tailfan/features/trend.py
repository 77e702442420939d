"""Where the price has been going, and where it stands in its recent range."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.model import Feature
from tailfan.features.volatility import activity


def _below_high(values: np.ndarray, length: int) -> np.ndarray:
    """How far each value lies under the highest of the last `length`."""
    return maximum_filter1d(values, length, mode="nearest", origin=(length - 1) // 2) - values


@dataclass(frozen=True)
class Trend(Feature):
    """Recent returns in expected deviations. Falls raise volatility, and a close at the bar's edge tends to come back.

    An "echo" is a move times the symbol's own past tendency to repeat or reverse such moves. Moves come back more
    under stress, when volatility is above its usual level, and in a flare, when it is above that of the last months.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        moves = activity(bars)
        scaled = moves.scaled(bars.returns).clip(-3, 3)
        before = np.nan_to_num(lagged(scaled))
        persistence = 12 * smooth(scaled * before, 400)
        columns = {"return": scaled, "return before": before, "persistence": persistence, "echo": persistence * scaled}
        columns |= {f"trend {life}": 1.7 * life**0.5 * smooth(scaled, life) for life in (3, 15, 100)}
        columns["trend under stress"] = 2.5 * np.log(moves.level / moves.usual).clip(-1, 1) * columns["trend 3"]
        columns["run"] = 0.6 * np.convolve((10 * scaled).clip(-1, 1), np.ones(3))[: len(bars)]
        flare = np.log(smooth(moves.path, 3) / (smooth(moves.path, 100) + 0.01 * moves.usual) + 0.01).clip(-1, 1)
        columns["trend in a flare"] = flare * (2 * scaled + columns["trend 3"] + columns["run"])
        if bars.open is not None:
            gap = moves.scaled(np.log(bars.open / lagged(bars.close))).clip(-2, 2)
            columns |= {"gap": 2 * gap, "gaps": 8 * smooth(gap, 10)}
        if bars.high is not None and bars.low is not None:
            edge = moves.scaled(np.log(bars.close**2 / (bars.high * bars.low))).clip(-3, 3)
            echo = 15 * edge * smooth(scaled * lagged(edge), 400)
            columns |= {"close in range": edge, "closes in range": 2.5 * smooth(edge, 3), "edge echo": echo}
            columns["usual close in range"] = 6 * smooth(edge, 20)
        logs = np.log(bars.close / bars.close[0])
        below, above = _below_high(logs, 20) / moves.level, _below_high(-logs, 20) / moves.level
        columns |= {
            "below month's high": np.log1p(below) - 1,
            "above month's low": np.log1p(above) - 1,
            "month's range": 3 * np.log((below + above) / 8 + 0.2),
            "below year's high": np.log1p(_below_high(logs, 250) / (5 * moves.usual)) - 1,
        }
        return {name: column.clip(-5, 5) for name, column in columns.items()}
