"""ARIMA(p, 1, q) on the log price, which is ARMA(p, q) on its returns."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows


def _returns(windows: Windows) -> np.ndarray:
    """The return into each bar but the first."""
    return windows.histories[0].features[1:, windows.names.index("return")].astype(float)


def _arma(returns: np.ndarray, ar: int, ma: int, concentrate: bool) -> Any:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    return SARIMAX(returns, order=(ar, 0, ma), concentrate_scale=concentrate)


def _estimate(returns: np.ndarray, ar: int, ma: int) -> tuple[float, np.ndarray]:
    """The BIC, and the maximum-likelihood AR terms, MA terms and innovation variance, of one order."""
    model, terms = _arma(returns, ar, ma, concentrate=True), np.zeros(ar + ma)
    try:
        if len(terms):
            terms = model.fit(terms, disp=False, return_params=True, warn_convergence=False)
        filtered = model.filter(terms, return_ssm=True)
    except np.linalg.LinAlgError:  # The search ran into a unit root.
        return np.inf, terms
    criterion = (len(terms) + 1) * np.log(len(returns)) - 2 * filtered.llf
    return (criterion if np.isfinite(criterion) else np.inf), np.append(terms, filtered.scale)


@dataclass(frozen=True)
class Arima(Model):
    """Fitted to the feature "return", with no drift and Gaussian errors, to forecast the log return.

    The order is the one with the least BIC on the training data, up to `most` AR and `most` MA terms. Each later bar
    updates the forecast through the Kalman filter, with the parameters fixed.
    """

    most: int = 2

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        returns = _returns(train.windows)
        unit = np.sqrt(np.mean(returns**2))
        if not unit > 1e-9:
            raise FitError("the price had not moved")
        fits = {order: _estimate(returns / unit, *order) for order in product(range(self.most + 1), repeat=2)}
        ar, ma = min(fits, key=lambda order: fits[order][0])
        arrays = {"order": np.array([ar, ma]), "parameters": fits[ar, ma][1], "unit": np.array(unit)}
        return State(arrays, {"order": f"({ar}, 1, {ma})"})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        (ar, ma), parameters, unit = (state.arrays[name] for name in ("order", "parameters", "unit"))
        filtered = _arma(_returns(windows) / unit, int(ar), int(ma), False).filter(parameters, return_ssm=True)
        # Row k takes the next bar's state to the sum of k + 1 returns: Z (I + T + ... + T^k).
        powers = [filtered.design[0, :, 0]]
        for _ in range(max(windows.horizons) - 1):
            powers.append(powers[-1] @ filtered.transition[:, :, 0])
        sums, rows, steps = np.cumsum(powers, axis=0), windows.histories[0].rows, np.array(windows.horizons) - 1
        mean = np.einsum("hi,in->nh", sums[steps], filtered.predicted_state[:, rows])
        unknown = np.einsum("hi,ijn,hj->nh", sums[steps], filtered.predicted_state_cov[:, :, rows], sums[steps])
        shocks = parameters[-1] * (sums @ filtered.selection[:, 0, 0]) ** 2
        return Prediction(unit * quantiles.gaussian(mean, np.sqrt(unknown + (np.cumsum(shocks) - shocks)[steps])))
