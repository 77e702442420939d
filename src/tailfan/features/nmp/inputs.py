"""The candidate inputs of the correction, each of about unit size.

A column named "name@3" belongs to a horizon of 3 bars. One that starts with an underscore is no input: it holds
something else that a model needs, such as a limit.
"""

from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.filters import lagged, smooth
from tailfan.core.limits import bounds
from tailfan.core.model import Feature
from tailfan.features.nmp.given import PredictedBars
from tailfan.features.nmp.market import Market, realised
from tailfan.features.nmp.missing import fill, refuse_gaps
from tailfan.features.nmp.outlook import outlook
from tailfan.features.nmp.seasonal import Seasonal
from tailfan.features.nmp.targets import FLOOR, NmpVolatility
from tailfan.features.outside import Outside

_FAR = 1e6  # Stands for no limit, since a feature must be finite.


@dataclass(frozen=True)
class NmpOutput(Feature):
    """The prediction's price, return, volume and variance for each target bar, and when that bar is.

    `upper` is a price at which a model may censor its training labels.
    """

    reads = ("--nmp",)
    upper: float | None = None

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        view = outlook(bars, horizons)
        market, level = view.market, np.log(bars.close / bars.close[0])
        latest, count = market.latest, market.calendar.slot_count
        daily, hours = np.sqrt(market.variance.total(latest)), bars.interval / np.timedelta64(1, "h")  # type: ignore[operator]
        errors = NmpVolatility().encode(NmpVolatility().outcomes(bars, horizons), view.volatility)
        lower, upper = (np.clip(bound / view.deviation, -_FAR, _FAR) for bound in bounds(bars, horizons))
        columns = {"_level": level, "_given": np.full(len(bars), float(isinstance(bars, PredictedBars)))}
        if self.upper is not None:
            columns["_headroom"] = np.log(self.upper / bars.traded)
        for column, (horizon, step) in enumerate(zip(horizons, view.steps, strict=True)):
            deviation = view.deviation[:, column]
            own = {
                "nmp price": np.arcsinh(1.5 * step.price / daily),
                "nmp return": view.drift[:, column] / deviation,
                "nmp volume": np.nan_to_num(np.log(step.volume * count) - market.volume.usual[latest]),
                "nmp variance": np.log(step.within * count) - market.variance.usual[latest],
                "lead time": np.full(len(bars), np.log(horizon)),
                "time of day": 3 * step.slots / count,
                "nights ahead": np.log1p(step.nights) / np.log(2),
                "days closed": np.log1p(np.minimum(step.closed, 4)),
                "_hours": np.full(len(bars), horizon * hours),
                "_price": step.price,
                "_deviation": deviation,
                "_volatility": np.sqrt(step.within),
                "_stretch": np.sqrt(1 + view.elapsed / deviation**2),
                "_lower": lower[:, column],
                "_upper": upper[:, column],
                # The error of the forecast that was made of this bar, `horizon` bars ago.
                "_error": np.nan_to_num(lagged(errors[:, column], horizon)),
            }
            columns |= {f"{name}@{horizon}": values for name, values in own.items()}
        return columns


@dataclass(frozen=True)
class Observed(Feature):
    """What has been seen, against the prediction: the latest bars, the recent days, trade counts and outside series.

    A missing value is filled from the earlier bars that were most alike in volatility and time of day.
    """

    reads = ("--with",)

    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        view = outlook(bars, horizons)
        market, count = view.market, view.market.calendar.slot_count
        daily = np.sqrt(market.variance.total(market.latest))
        size = _adjusted(market, market.variance, realised(bars) ** 2)
        error, day = size - np.log(daily), smooth(size, count / 2) - np.log(daily)
        columns = {
            "latest volatility": 2 * error,
            "latest volatilities": 3 * (smooth(size, 1.5) - np.log(daily)),
            "latest return": np.arcsinh(bars.returns * np.sqrt(count) / daily),
            "recent volatility": 4 * day,
            "recent week": 4 * (smooth(size, 3 * count) - np.log(daily)),
            "recent trend": np.arcsinh(2 * count * smooth(bars.returns, count) / daily),
            "recent gap": np.arcsinh(3 * count * smooth(np.abs(market.gaps), count / 2) / daily),
        }
        columns["recent drift"] = np.arcsinh(5 * count * smooth(bars.returns, 6 * count) / daily)
        moves = smooth(np.abs(bars.returns) * ~market.opening, count), smooth(realised(bars), count)
        columns["recent closes"] = 4 * np.log((moves[0] + 1e-3 * daily) / (moves[1] + 1e-3 * daily))
        for horizon, step in zip(horizons, view.steps, strict=True):
            columns[f"recent same day@{horizon}"] = 4 * day * (step.nights == 0)
        context = np.nan_to_num(np.column_stack([2 * error, 4 * day, 3 * market.slots / count]))

        def filled(values: np.ndarray, given: np.ndarray, name: str) -> np.ndarray:
            refuse_gaps(float(np.isnan(given).mean()), f"the values of {name}")
            return fill(np.where(np.isnan(given), np.nan, np.nan_to_num(values)), context)

        if bars.volume is not None:
            volume = filled(_surprise(market, market.volume, bars.volume), bars.volume, "volume")
            columns |= {"latest volume": 3 * volume, "recent volume": 5 * smooth(volume, count / 2)}
        if bars.trades is not None:
            trades = filled(_surprise(market, market.seasonal(bars.trades), bars.trades), bars.trades, "trade count")
            columns["trade count"] = 4 * smooth(trades, count / 4)
        for name, values in bars.outside.items():
            for label, column in Outside().columns(replace(bars, outside={name: values}), horizons).items():
                columns[label.replace("@", " ")] = filled(column, values, f"the outside series {name}")
        return columns


def _expected(market: Market, forecast: Seasonal) -> tuple[np.ndarray, np.ndarray]:
    """The day's total and the bar's share of it, as they were predicted before each bar."""
    before = np.maximum(market.cycles - 1, 0)
    return np.where(market.cycles > 0, forecast.total(before), np.nan), forecast.shares[before, market.slots]


def _surprise(market: Market, forecast: Seasonal, values: np.ndarray) -> np.ndarray:
    total, share = _expected(market, forecast)
    return np.log(np.sqrt(values / (total * share)) + FLOOR)


def _adjusted(market: Market, forecast: Seasonal, values: np.ndarray) -> np.ndarray:
    """The log root of the day's total that each bar implies, with the time of day taken out."""
    return _surprise(market, forecast, values) + np.log(_expected(market, forecast)[0]) / 2
