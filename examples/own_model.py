"""A feature and a model of your own, backtested beside GARCH and held to the contract."""

from dataclasses import dataclass

import numpy as np
from arch.data import sp500

import tailfan
from tailfan import contract
from tailfan.core import quantiles
from tailfan.core.filters import smooth
from tailfan.core.model import Feature, Model, Prediction, State
from tailfan.core.recipe import Calibration, Member, Recipe
from tailfan.features.returns import LogReturn


@dataclass(frozen=True)
class RiskMetrics(Feature):
    half_life: float = 11.0

    def columns(self, bars, horizons):
        return {"deviation": np.sqrt(smooth(bars.returns**2, self.half_life)) + 1e-4}


@dataclass(frozen=True)
class Stretched(Model):
    """A normal distribution, with a learned multiple of the deviation at each horizon."""

    def fit(self, train, validation, seed):
        return State({"multiple": np.nanmedian(np.abs(train.labels) / train.windows.latest(), axis=0) / 0.6745})

    def predict(self, state, windows, seed):
        deviation = windows.latest() * state.arrays["multiple"]
        return Prediction(quantiles.gaussian(np.zeros_like(deviation), deviation))


mine = Recipe("mine", (Member(Stretched(), (RiskMetrics(),), LogReturn()),), Calibration())

prices = sp500.load().reset_index().rename(columns=str.lower).assign(symbol="SPX")[["date", "symbol", "close"]]
contract.check(mine, prices)
print(tailfan.backtest(prices, model=[mine, "garch"]))
