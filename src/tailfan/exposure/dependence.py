"""The correlation of series that start at different times, skip bars and close at different hours.

Returns are divided by their trailing volatility, so that one wild week does not decide everything. A missing or
unchanged close is no observation, and two returns are paired whenever their intervals overlap (Hayashi and Yoshida,
2005), so stale prices do not pull correlations towards zero.
"""

import numpy as np

from tailfan.core.filters import lagged, smooth

WINDOW = 750
_HALF_LIVES = {40.0: 0.3, 250.0: 0.7}  # In bars, each with its share of the weight.
_LONGEST_GAP = 10  # A longer silence is a suspension, and the move that ends it says little about dependence.
_LEAD = 3.5  # Standard errors at which one series is taken to follow another by a bar.
_USUAL_LOADING, _PRIOR_BARS = 0.6, 5.0


def shocks(prices: np.ndarray) -> np.ndarray:
    """Each move in (series, times) of prices over the volatility before it, within ±4. NaN where there is no move."""
    moves = np.diff(np.log(prices), prepend=np.nan)
    moves[moves == 0] = np.nan
    for row in moves:
        variance = smooth(row**2, 20)
        row /= np.sqrt(np.where(np.isnan(before := lagged(variance)), variance, before))
    return np.clip(moves, -4, 4)


def correlation(history: np.ndarray, clocks: np.ndarray) -> np.ndarray:
    """A positive definite correlation matrix from the latest `shocks`, and each series' closing hour or NaN."""
    estimate, bars = _pairwise(history[:, -WINDOW:], clocks)
    np.fill_diagonal(bars, 0)
    shrunk, doubt = _shrink(estimate, bars)
    np.fill_diagonal(shrunk, 1)
    np.fill_diagonal(doubt, 0)
    values, vectors = np.linalg.eigh(shrunk)
    # No combination is believed to be safer than the errors of its pairs could make it look.
    squares = vectors**2
    floor = 0.7 * np.sqrt((squares * (doubt @ squares)).sum(axis=0) / (squares**2).sum(axis=0))
    repaired = (vectors * np.maximum(values, np.clip(np.maximum(floor, -values), 1e-6, 0.3))) @ vectors.T
    return repaired / np.sqrt(np.outer(np.diag(repaired), np.diag(repaired)))


def _pairwise(recent: np.ndarray, clocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's correlation over the time that both traded, and the number of equally weighted bars it is worth."""
    length, seen = recent.shape[1], np.isfinite(recent)
    steps = np.arange(length)
    previous = np.maximum.accumulate(np.where(seen, steps, -1), axis=1)
    following = np.minimum.accumulate(np.where(seen, steps, length)[:, ::-1], axis=1)[:, ::-1]
    opened = np.pad(previous[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    alive = ((following < length) & (following - opened <= _LONGEST_GAP)).astype(np.float32)
    moves = (np.where(seen, recent, 0) * alive).astype(np.float32)
    # At each time, the move of the interval that holds it, and the same only at the interval's first step.
    running = np.take_along_axis(moves, np.minimum(following, length - 1), axis=1) * alive
    starting = running * (opened == steps - 1)
    fading = [share / life * 0.5 ** (steps[::-1] / life) for life, share in _HALF_LIVES.items()]
    weights = np.sum(fading, axis=0, dtype=np.float32)
    # Two intervals overlap when one starts while the other is running; those that start together count once.
    half = (starting * weights) @ (running - starting / 2).T
    estimate = _normalised(half + half.T, (starting**2 * weights) @ alive.T)

    lead = _normalised(starting[:, 1:] @ moves[:, :-1].T, moves**2 @ alive.T)
    earlier = clocks[:, None] + 1 < clocks
    late = lead * (earlier | (np.abs(lead) * np.sqrt(alive @ alive.T) > _LEAD))
    spread = np.sqrt(1 + 2 * np.maximum(np.diag(late), 0))
    estimate = (estimate + late + late.T) / np.outer(spread, spread)
    weighted = alive * weights
    bars = (weighted @ alive.T).astype(float) ** 2 / np.maximum(weighted @ weighted.T, 1e-30)
    return np.clip(estimate, -1, 1), bars


def _normalised(products: np.ndarray, squares: np.ndarray) -> np.ndarray:
    scale = np.sqrt(squares.astype(float) * squares.T)
    return np.divide(products, scale, out=np.zeros_like(scale), where=scale > 0)


def _factors(estimate: np.ndarray, bars: np.ndarray) -> np.ndarray:
    """What common factors explain: a market, and whichever groups stand out from the noise of a random matrix.

    A series with no history in common with the others gets a usual share's loading on the market.
    """
    loadings, evidence = np.full(len(estimate), _USUAL_LOADING), bars * estimate
    for _ in range(20):
        fitted = (evidence @ loadings + _PRIOR_BARS * _USUAL_LOADING) / (bars @ loadings**2 + _PRIOR_BARS)
        loadings = np.clip((loadings + fitted) / 2, -1, 1)
    market, usual = np.outer(loadings, loadings), max(float(np.median(bars)), 1.0)
    trust = np.minimum(bars / usual, 1)
    values, vectors = np.linalg.eigh(trusted := trust * (estimate - market))
    # Marchenko and Pastur's edge, for what the market leaves of each variance. A group near it is kept, and at its
    # full size: its direction is blurred, so any shrinking would understate the risk of a bet on the true one.
    ratio, left = len(estimate) / usual, 1 - np.mean(loadings**2)
    real = values > 0.85 * left * (ratio + 2 * np.sqrt(ratio))
    basis, filled = vectors[:, real], trusted
    for _ in range(4):  # What short histories lack is filled in from the groups found so far.
        basis = np.linalg.qr(filled @ basis)[0]
        groups = basis @ (basis.T @ filled @ basis) @ basis.T
        filled = trusted + (1 - trust) * groups
    return market + groups


def _shrink(estimate: np.ndarray, bars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pull each pair towards the factors by the share of its distance that is noise, and give the noise's variance.

    Noise vanishes as a correlation nears one, and a pair that is far off is believed, so close hedges are kept.
    """
    factors, few = _factors(estimate, bars), np.maximum(bars, 1e-9)
    distance, noise = estimate - factors, (1 - estimate**2) * np.maximum(1 - factors**2, 0) / few + (5 / few) ** 6
    usual = (bars * (distance**2 - noise))[bars > 10].sum() / max(bars.sum(), 1)
    real = np.maximum(distance**2 - 16 * noise, max(usual, 0.02**2))
    return factors + distance * real / (real + noise), np.minimum(noise, 1)
