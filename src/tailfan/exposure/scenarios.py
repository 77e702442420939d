"""Joint scenarios: each series keeps its own quantile table, and a Student-t copula ties them together."""

from functools import cache

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from tailfan.core import quantiles

DEGREES = 6.0
_GOLDEN = (np.sqrt(5) - 1) / 2
_BLOCK = 2**16  # Cells that are worked on at a time, so that they stay in the processor's cache.


class Copula:
    """`count` draws for `size` series, made once and reused under any correlation."""

    def __init__(self, size: int, count: int, seed: int) -> None:
        half = np.random.default_rng(seed).standard_normal((size, count // 2), dtype=np.float32)
        self._normals = half
        steps = np.arange(count // 2) + 0.5
        self._leading = ndtri(steps / count).astype(np.float32)
        self._mixing = np.sqrt(DEGREES / chdtri(DEGREES, steps * _GOLDEN % 1)).astype(np.float32)

    def scores(self, correlation: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """Normal scores as (series, scenarios), in mirrored pairs.

        The two draws that decide a portfolio's tail, the move along its `exposure` and the size of the shock that all
        series share, lie on an even lattice. That leaves the distribution as it is and removes most sampling error.
        """
        root = np.linalg.cholesky(correlation).astype(np.float32)
        direction = root.T @ exposure.astype(np.float32)
        direction /= max(float(np.linalg.norm(direction)), 1e-30)
        half = root @ self._normals
        pull, shift = root @ direction, self._leading - direction @ self._normals
        scores = np.empty((len(root), 2 * len(shift)), np.float32)
        for rows in _blocks(half):
            scores[rows, ::2] = own = _normal_scores((half[rows] + np.outer(pull[rows], shift)) * self._mixing)
            scores[rows, 1::2] = -own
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


@cache
def _correction() -> np.ndarray:
    scores = quantiles.SCORES[quantiles.MIDDLE + 1 :]
    squares = np.log1p(stdtrit(DEGREES, quantiles.LEVELS[quantiles.MIDDLE + 1 :]) ** 2 / DEGREES)
    return np.polyfit(squares, scores / np.sqrt(squares), 2).astype(np.float32)


def _normal_scores(student: np.ndarray) -> np.ndarray:
    """The score of the same probability, to 0.001 and within the grid. It is nearly a multiple of √log(1 + t²/df)."""
    squares, (second, first, constant) = np.log1p(student**2 / np.float32(DEGREES)), _correction()
    size = np.sqrt(squares) * (constant + squares * (first + squares * second))
    return np.copysign(np.minimum(size, np.float32(quantiles.SCORES[-1])), student)
