"""ARIMA(p, 1, q) on the log price, which is ARMA(p, q) on its returns."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.baselines.series import past_returns

# The bound on statsmodels' free parameters. It keeps partial autocorrelations within 0.999, clear of a unit root.
_EDGE = 22.0


def _arma(returns: np.ndarray, ar: int, ma: int, concentrate: bool) -> Any:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    return SARIMAX(returns, order=(ar, 0, ma), concentrate_scale=concentrate)


def _screen(returns: np.ndarray, ar: int, ma: int) -> tuple[float, np.ndarray]:
    """One order's BIC, and its AR and MA terms, by conditional least squares: a linear filter, and so quick."""
    from scipy.optimize import least_squares
    from scipy.signal import lfilter

    constrain = _arma(returns, ar, ma, concentrate=True).transform_params

    def innovations(free: np.ndarray) -> np.ndarray:
        terms = constrain(free)
        return lfilter(np.append(1, -terms[:ar]), np.append(1, terms[ar:]), returns)

    free = np.zeros(ar + ma)
    if len(free):
        free = least_squares(innovations, free, bounds=(-_EDGE, _EDGE), ftol=1e-6).x
    return len(returns) * np.log(np.mean(innovations(free) ** 2)) + len(free) * np.log(len(returns)), constrain(free)


def _estimate(returns: np.ndarray, ar: int, ma: int, terms: np.ndarray) -> np.ndarray:
    """The AR terms, MA terms and innovation variance of greatest exact likelihood, searched for from `terms`."""
    model = _arma(returns, ar, ma, concentrate=True)
    if len(terms):
        bounds = [(-_EDGE, _EDGE)] * len(terms)
        terms = model.fit(terms, bounds=bounds, disp=False, return_params=True, warn_convergence=False)
    return np.append(terms, model.filter(terms, return_ssm=True).scale)


@dataclass(frozen=True)
class Arima(Model):
    """Fitted to the feature "return", with no drift and Gaussian errors, to forecast the log return.

    The order is the one with the least BIC on the training data, up to `most` AR and `most` MA terms. Each later bar
    updates the forecast through the Kalman filter, with the parameters fixed.
    """

    most: int = 2

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        returns = past_returns(train.windows)
        unit = np.sqrt(np.mean(returns**2))
        if not unit > 1e-9:
            raise FitError("the price had not moved")
        fits = {order: _screen(returns / unit, *order) for order in product(range(self.most + 1), repeat=2)}
        ar, ma = min(fits, key=lambda order: fits[order][0])
        parameters = _estimate(returns / unit, ar, ma, fits[ar, ma][1])
        arrays = {"order": np.array([ar, ma]), "parameters": parameters, "unit": np.array(unit)}
        return State(arrays, {"order": f"({ar}, 1, {ma})"})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        (ar, ma), parameters, unit = (state.arrays[name] for name in ("order", "parameters", "unit"))
        filtered = _arma(past_returns(windows) / unit, int(ar), int(ma), False).filter(parameters, return_ssm=True)
        # Row k takes the next bar's state to the sum of k + 1 returns: Z (I + T + ... + T^k).
        powers = [filtered.design[0, :, 0]]
        for _ in range(max(windows.horizons) - 1):
            powers.append(powers[-1] @ filtered.transition[:, :, 0])
        sums, rows, steps = np.cumsum(powers, axis=0), windows.histories[0].rows, np.array(windows.horizons) - 1
        mean = np.einsum("hi,in->nh", sums[steps], filtered.predicted_state[:, rows])
        unknown = np.einsum("hi,ijn,hj->nh", sums[steps], filtered.predicted_state_cov[:, :, rows], sums[steps])
        shocks = parameters[-1] * (sums @ filtered.selection[:, 0, 0]) ** 2
        return Prediction(unit * quantiles.gaussian(mean, np.sqrt(unknown + (np.cumsum(shocks) - shocks)[steps])))
