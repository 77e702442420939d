"""Joint scenarios: each series keeps its own quantile table, and a skewed Student-t copula ties them together.

A draw is x = SKEW * b * w + sqrt(w) * z, where z is normal with the given correlation, w is an inverse gamma shock
that all series share, and b is each series' correlation with the average of all. Large moves thus come together, and
falls more so than rises.
"""

from functools import cache

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from tailfan.core import quantiles

DEGREES, SKEW = 12.0, -0.3
_GOLDEN = (np.sqrt(5) - 1) / 2
_BLOCK = 2**16  # Cells that are worked on at a time, so that they stay in the processor's cache.
_LOADINGS = np.linspace(-1, 1, 21)


class Copula:
    """`count` draws for `size` series, made once and reused under any correlation."""

    def __init__(self, size: int, count: int, seed: int) -> None:
        self._normals = np.random.default_rng(seed).standard_normal((size, count // 2), dtype=np.float32)
        steps = np.arange(count // 2) + 0.5
        self._leading = ndtri(steps / count).astype(np.float32)
        self._shock = (DEGREES / chdtri(DEGREES, steps * _GOLDEN % 1)).astype(np.float32)

    def scores(self, correlation: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """Normal scores as (series, scenarios). Each z is used twice, with either sign.

        The two draws that decide a portfolio's tail, w and the move along its `exposure`, lie on an even lattice.
        That leaves the distribution as it is and removes most of the sampling error.
        """
        root = np.linalg.cholesky(correlation).astype(np.float32)
        direction = root.T @ exposure.astype(np.float32)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
        half, pull, shift = root @ self._normals, root @ direction, self._leading - direction @ self._normals
        loadings = (correlation.sum(axis=1) / np.sqrt(correlation.sum())).astype(np.float32)
        curves = np.array([np.interp(loadings, _LOADINGS, column) for column in _curves().T], np.float32)[..., None]
        scores, size = np.empty((len(root), 2 * len(shift)), np.float32), np.sqrt(self._shock)
        for rows in _blocks(half):
            lean, move = np.outer(SKEW * loadings[rows], self._shock), (half[rows] + np.outer(pull[rows], shift)) * size
            scores[rows, ::2], scores[rows, 1::2] = (_score(x, curves[:, rows]) for x in (lean + move, lean - move))
        return scores


def returns(tables: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Simple returns from a table of log returns and a row of scores for each series."""
    made, slopes = np.empty_like(scores), np.diff(tables, append=tables[:, -1:])
    for rows in _blocks(scores):
        position = scores[rows] / np.float32(quantiles.STEP) + np.float32(quantiles.MIDDLE)
        below = np.floor(position)
        flat = below.astype(np.intp) + tables.shape[1] * np.arange(len(below))[:, None]
        np.expm1(tables[rows].take(flat) + (position - below) * slopes[rows].take(flat), out=made[rows])
    return made


def _blocks(cells: np.ndarray) -> list[slice]:
    step = max(1, _BLOCK // cells.shape[1])
    return [slice(start, start + step) for start in range(0, len(cells), step)]


def _tamed(draws: np.ndarray) -> np.ndarray:
    """Draws on a scale on which their normal scores are nearly a straight line."""
    return np.copysign(np.sqrt(np.log1p(draws**2 / DEGREES)), draws)


@cache
def _curves() -> np.ndarray:
    """For each loading, the range of tamed draws within the grid, and a polynomial from them to their normal scores."""
    nodes, draws = np.linspace(-7, 7, 57), np.sinh(np.linspace(-3.6, 3.6, 241))
    shock, weights, curves = DEGREES / chdtri(DEGREES, ndtr(nodes)), np.exp(-(nodes**2) / 2), []
    for loading in _LOADINGS:
        scores = ndtri(ndtr((draws[:, None] - SKEW * loading * shock) / np.sqrt(shock)) @ weights / weights.sum())
        inside = np.abs(scores) < 4.3
        tamed = _tamed(draws[inside])
        curves.append([tamed[0], tamed[-1], *np.polyfit(tamed, scores[inside], 5)])
    return np.array(curves)


def _score(draws: np.ndarray, curve: np.ndarray) -> np.ndarray:
    tamed = np.clip(_tamed(draws), curve[0], curve[1])
    scores = curve[2] * tamed + curve[3]
    for coefficient in curve[4:]:
        scores *= tamed
        scores += coefficient
    return np.clip(scores, -4, 4, out=scores)
