"""The daily paper's inputs: the day's prices and volume, and technical indicators of the close."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.core.forecast import ahead
from tailfan.core.model import Feature


def _required(bars: Bars, *names: str) -> dict[str, np.ndarray]:
    columns = {name: getattr(bars, name) for name in names}
    if missing := [name for name, column in columns.items() if column is None]:
        raise InputError(f"there is no {' or '.join(missing)} column, which the daily paper's features need")
    return columns


def indicators(close: np.ndarray) -> dict[str, np.ndarray]:
    """The paper's six indicators of the close, each NaN until it has enough bars."""
    import talib

    close = close.astype(float)
    upper, middle, lower = talib.BBANDS(close, 20, 2, 2)
    return {
        "rsi": talib.RSI(close, 14),
        "macd": talib.EMA(close, 12) - talib.EMA(close, 26),
        "sma": middle,
        "ema": talib.EMA(close, 20),
        "upper band": upper,
        "lower band": lower,
    }


@dataclass(frozen=True)
class PaperIndicators(Feature):
    """OHLCV, RSI-14, the MACD line (EMA-12 less EMA-26), SMA-20, EMA-20 and both Bollinger bands (20 bars, 2 sd).

    The first `warm_up` bars are not used. The paper drops 20, but the MACD line needs 25, and is 0 until then. An
    unknown volume repeats the latest known one, or is 0 before there is any.
    """

    warm_up: int = 25

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        columns = _required(bars, "open", "high", "low", "close", "volume") | indicators(bars.close)
        volume = columns["volume"]
        latest = np.maximum.accumulate(np.where(np.isnan(volume), 0, np.arange(len(bars))))
        columns |= {"volume": np.nan_to_num(volume[latest]), "macd": np.nan_to_num(columns["macd"])}
        warm = np.arange(len(bars)) >= self.warm_up
        return {name: np.where(warm, column, np.nan) for name, column in columns.items()}


@dataclass(frozen=True)
class LeakedTargetDay(Feature):
    """The open, high and low of the very bar being forecast. This is look-ahead on purpose, and never a forecast.

    It is the study's diagnostic of whether such a leak explains the published errors. Where the target lies past the
    last bar, the origin's close stands in.
    """

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        return {
            f"leaked {name} {horizon}": np.where(np.isnan(later), bars.close, later)
            for name, column in _required(bars, "open", "high", "low").items()
            for horizon, later in zip(horizons, ahead(column, horizons).T, strict=True)
        }


# No recipe file or saved model may name the leak.
del Feature.kinds[LeakedTargetDay.__name__]
