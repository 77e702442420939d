"""GJR-GARCH(1,1) with a constant mean and skewed-t errors.

variance[t + 1] = omega + (alpha + gamma * [shock[t] < 0]) * shock[t]^2 + beta * variance[t]

Given the returns this is a linear filter, so the likelihood and its exact gradient cost one pass each way.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.filters import recur
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.baselines import skewt

NAMES = ("mean", "omega", "alpha", "gamma", "beta", "nu", "skew")
_BOUNDS = ((-1, 1), (-14, 1), (0, 0.9999), (0, 1), (0, 1), (1 / 300, 1 / 2.05), (-0.9, 0.9))
_START = np.array([0.0, np.log(0.03), 0.97, 0.08, 0.35, 1 / 6, 0.0])
_STEP = np.array([1.0, 15.0, 0.5, 1.0, 6.0, 1.0, 1.0])  # Rough standard errors, which make the search well scaled.
_NODES = np.arange(-4.0, 6.0)  # Log variances, relative to the sample's, from which paths are simulated.


def variances(returns: np.ndarray, parameters: np.ndarray, initial: float) -> np.ndarray:
    """The variance of each return, and of the one after the last."""
    mean, omega, alpha, gamma, beta = parameters[:5]
    shocks = returns - mean
    news = omega + (alpha + gamma * (shocks < 0)) * shocks**2
    return recur(np.concatenate([[omega + (alpha + gamma / 2 + beta) * initial], news]), beta)


def log_likelihood(returns: np.ndarray, parameters: np.ndarray, initial: float) -> tuple[float, np.ndarray]:
    """The log likelihood and its gradient. The same filter, run backwards, gives the effect of each day's news."""
    mean, _, alpha, gamma, beta, nu, skew = parameters
    variance, shocks = variances(returns, parameters, initial)[:-1], returns - mean
    precision = 1 / np.sqrt(variance)
    z = shocks * precision
    value, by_z, by_nu, by_skew = skewt.log_likelihood(z, nu, skew)
    effect = recur((-0.5 * (1 + by_z * z) / variance)[::-1], beta)[::-1]
    start, weighted, falls = effect[0] * initial, effect[1:] * shocks[:-1], np.minimum(shocks[:-1], 0)
    by_mean = -by_z @ precision - 2 * (alpha * weighted.sum() + gamma * effect[1:] @ falls)
    by_news = [weighted @ shocks[:-1] + start, weighted @ falls + start / 2, effect[1:] @ variance[:-1] + start]
    return value + np.log(precision).sum(), np.array([by_mean, effect.sum(), *by_news, by_nu, by_skew])


def _unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Parameters and their Jacobian at a point of the box in which the process is stationary.

    The point holds the persistence, the share of it that is news, and the share of the news that rises make.
    """
    mean, log_omega, persistence, news, rises, thickness, skew = point
    omega, reaction = np.exp(log_omega), 2 * persistence * news
    jacobian = np.diag([1, omega, 0, 0, 0, -1 / thickness**2, 1])
    jacobian[2, 2:5] = 2 * news * rises, 2 * persistence * rises, reaction
    jacobian[3, 2:5] = 2 * news * (1 - 2 * rises), 2 * persistence * (1 - 2 * rises), -2 * reaction
    jacobian[4, 2:4] = 1 - news, -persistence
    dynamics = reaction * rises, reaction * (1 - 2 * rises), persistence * (1 - news)
    return np.array([mean, omega, *dynamics, 1 / thickness, skew]), jacobian


def estimate(returns: np.ndarray, initial: float) -> tuple[np.ndarray, float]:
    """Maximum-likelihood parameters for returns of about unit variance, and the log likelihood."""
    step = _STEP / np.sqrt(len(returns))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        parameters, jacobian = _unpack(point * step)
        value, gradient = log_likelihood(returns, parameters, initial)
        return -value, -(gradient @ jacobian) * step

    bounds = np.array(_BOUNDS) / step[:, None]
    found = minimize(loss, _START / step, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-3})
    if not np.isfinite(found.fun) or found.status == 1:
        raise FitError("the search for GARCH parameters did not converge")
    return _unpack(found.x * step)[0], -found.fun


@cache
def _scores(paths: int, step: int) -> np.ndarray:
    """Evenly spread normal scores for one step of every path, in a fixed order: quadrature nodes more than draws."""
    return np.random.default_rng(step).permutation(ndtri((np.arange(paths) + 0.5) / paths))


def simulate(parameters: np.ndarray, horizons: tuple[int, ...], paths: int) -> np.ndarray:
    """Tables of the summed shocks from each starting variance in `_NODES`: (nodes, horizons, levels).

    The next variance is all that the future depends on, so these few simulations serve every origin.
    """
    _, omega, alpha, gamma, beta, nu, skew = parameters.astype(np.float32)
    errors = skewt.quantile(quantiles.LEVELS, float(nu), float(skew))
    tables = {1: np.exp(_NODES / 2)[:, None] * errors}
    variance = np.exp(_NODES, dtype=np.float32)[:, None]
    total = np.zeros((len(_NODES), paths), np.float32)
    for step in range(1, max(horizons) + 1):
        z = quantiles.at_scores(errors, _scores(paths, step)).astype(np.float32)
        total += np.sqrt(variance) * z
        variance = omega + variance * ((alpha + gamma * (z < 0)) * z**2 + beta)
        if step > 1 and step in horizons:
            tables[step] = quantiles.from_sample(total)
    return np.stack([tables[horizon] for horizon in horizons], axis=1)


@dataclass(frozen=True)
class Garch(Model):
    """Fitted by maximum likelihood to the feature "return". Horizons over one bar use `paths` simulated paths."""

    paths: int = 8192

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        returns = train.windows.histories[0].features[1:, train.windows.names.index("return")].astype(float)
        unit = returns.std()
        if not unit > 1e-9:
            raise FitError("the price had not moved")
        initial = np.mean((returns[:75] / unit) ** 2)
        parameters, likelihood = estimate(returns / unit, initial)
        arrays = {"parameters": parameters, "unit": np.array(unit), "initial": np.array(initial)}
        arrays["tables"] = simulate(parameters, train.windows.horizons, self.paths)
        in_returns = dict(zip(NAMES, (parameters * [unit, unit**2, 1, 1, 1, 1, 1]).tolist(), strict=True))
        return State(arrays, in_returns | {"log_likelihood": float(likelihood - len(returns) * np.log(unit))})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        parameters, unit, tables = (state.arrays[name] for name in ("parameters", "unit", "tables"))
        (history,) = windows.histories
        returns = history.features[1:, windows.names.index("return")].astype(float) / unit
        variance = variances(returns, parameters, state.arrays["initial"].item())[history.rows]
        # The square of a quantile is close to linear in the starting variance, and exactly so at one bar.
        below = np.clip(np.searchsorted(_NODES, np.log(variance)) - 1, 0, len(_NODES) - 2)
        share = ((variance / np.exp(_NODES[below]) - 1) / (np.e - 1))[:, None, None]
        squares = tables * np.abs(tables)
        mixed = squares[below] + share * np.diff(squares, axis=0)[below]
        table = np.maximum.accumulate(np.sign(mixed) * np.sqrt(np.abs(mixed)), axis=-1)
        return Prediction(unit * (table + parameters[0] * np.array(windows.horizons)[:, None]))
