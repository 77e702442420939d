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
from tailfan.core.filters import recur, streak
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.baselines import skewt
from tailfan.models.baselines.series import past_returns

NAMES = ("mean", "omega", "alpha", "gamma", "beta", "nu", "skew")
_BOUNDS = ((-1, 1), (-14, 1), (0, 0.9999), (0, 1), (0, 1), (1 / 300, 1 / 2.05), (-0.9, 0.9))
_START = np.array([0.0, np.log(0.03), 0.97, 0.08, 0.35, 1 / 6, 0.0])
_STEP = np.array([1.0, 15.0, 0.5, 1.0, 6.0, 1.0, 1.0])  # Rough standard errors, which make the search well scaled.
_NODES = np.arange(-4.0, 6.0)  # Log variances, relative to the sample's, from which paths are simulated.
_HALT = 20  # Returns of zero on end.
_THIN = 0.6  # The share of bars with a move below which a symbol is thinly traded.
_FEWEST = 20  # Moves that a fit needs.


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


def _fitted(returns: np.ndarray) -> tuple[dict[str, np.ndarray], float]:
    """The estimates for returns of any size, and the log likelihood."""
    if not (unit := returns.std()) > 1e-9:
        raise FitError("the price had moved by the same amount on every bar")
    initial = np.mean((returns[:75] / unit) ** 2)
    parameters, likelihood = estimate(returns / unit, initial)
    arrays = {"parameters": parameters, "unit": np.array(unit), "initial": np.array(initial)}
    return arrays, float(likelihood - len(returns) * np.log(unit))


def _fitted_around_zeros(returns: np.ndarray) -> tuple[dict[str, np.ndarray], float]:
    """On many zeros the likelihood grows without bound as the variance vanishes.

    So halts are left out. If zeros are still common, or the variance does vanish, the moves alone are fitted, and
    "moving" is the chance of one.
    """
    still = returns == 0
    returns = returns[streak(still) + streak(still[::-1])[::-1] <= _HALT]
    moves = returns[returns != 0]
    if len(moves) >= _THIN * len(returns):
        arrays, likelihood = _fitted(returns)
        least = variances(returns / arrays["unit"], arrays["parameters"], arrays["initial"].item()).min()
        if len(moves) == len(returns) or least * arrays["unit"] ** 2 > 0.02 * np.median(moves**2):
            return arrays, likelihood
    arrays, likelihood = _fitted(moves)
    return arrays | {"moving": np.array(len(moves) / len(returns))}, likelihood


@dataclass(frozen=True)
class Garch(Model):
    """Fitted by maximum likelihood to the feature "return". Horizons over one bar use `paths` simulated paths.

    The variance is held through a halt. A thinly traded symbol's is that of its moves, times the chance of one.
    """

    paths: int = 8192

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        returns = past_returns(train.windows)
        if (moves := np.count_nonzero(returns)) < _FEWEST:
            raise FitError(f"the price had moved on {moves} bars, and at least {_FEWEST} are needed")
        arrays, likelihood = _fitted_around_zeros(returns)
        parameters, unit = arrays["parameters"], arrays["unit"].item()
        arrays["tables"] = simulate(parameters, train.windows.horizons, self.paths)
        in_returns = dict(zip(NAMES, (parameters * [unit, unit**2, 1, 1, 1, 1, 1]).tolist(), strict=True))
        return State(arrays, in_returns | {"log_likelihood": likelihood})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        parameters, unit, tables = (state.arrays[name] for name in ("parameters", "unit", "tables"))
        returns, moving = past_returns(windows) / unit, state.arrays.get("moving", 1.0)
        still = streak(returns == 0)
        counted = still < (1 if moving < 1 else _HALT)
        # A halt goes back to the last move, since its first zeros were counted before it was known to be one.
        latest = np.arange(1, len(returns) + 1) - np.where(counted, 0, still)
        seen = np.append(0, counted.cumsum())[np.append(0, latest)[windows.histories[0].rows]]
        variance = variances(returns[counted], parameters, state.arrays["initial"].item())[seen]
        # The square of a quantile is close to linear in the starting variance, and exactly so at one bar.
        below = np.clip(np.searchsorted(_NODES, np.log(variance)) - 1, 0, len(_NODES) - 2)
        share = ((variance / np.exp(_NODES[below]) - 1) / (np.e - 1))[:, None, None]
        squares = tables * np.abs(tables)
        mixed = squares[below] + share * np.diff(squares, axis=0)[below]
        table = np.maximum.accumulate(np.sign(mixed) * np.sqrt(np.abs(mixed)), axis=-1)
        return Prediction(unit * (moving**0.5 * table + moving * parameters[0] * np.array(windows.horizons)[:, None]))
