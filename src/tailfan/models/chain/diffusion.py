"""The built-in prediction's price distribution: a Fokker-Planck equation with the price limits as boundaries."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tailfan.core.model import Model, Prediction, State
from tailfan.core.quantiles import SCORES
from tailfan.core.windows import Examples, Windows
from tailfan.models.chain.leads import Leads

# A boundary further off than this many deviations changes nothing, and is moved in to here.
REACH = 6.0
_MODES = np.arange(1, 33) * np.pi
_GRID = np.linspace(0, 1, 97)


def distribution(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points from each lower boundary to the upper, and the probability of ending at or below each, as (rows, points).

    It solves ∂p/∂τ = ½ ∂²p/∂x² in variance time τ from 0 to 1, from a spike at 0, with p = 0 on the boundaries,
    where what arrives stays. The method is spectral: each sine mode k of a band of width L fades by
    exp(-½ (kπ / L)²), so there is no time step. The first probability is the mass at the lower boundary.
    """
    lower, upper = np.maximum(lower, -REACH)[:, None], np.minimum(upper, REACH)[:, None]
    width = np.maximum(upper - lower, 1e-9)
    start = -lower / width
    amplitudes = 2 * np.sin(_MODES * start) * np.exp(-0.5 * (_MODES / width) ** 2) / _MODES
    return lower + width * _GRID, 1 - start - amplitudes @ np.cos(np.outer(_MODES, _GRID))


def solve(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The quantile tables of that distribution, for boundaries in deviations from the start."""
    pairs, which = np.unique(np.clip(lower, -REACH, 0) + 1j * np.clip(upper, 0, REACH), return_inverse=True)
    points, below = distribution(pairs.real, pairs.imag)
    scores = ndtri(np.maximum.accumulate(below, axis=1).clip(1e-15, 1 - 1e-15))
    return np.array([np.interp(SCORES, *row) for row in zip(scores, points, strict=True)], np.float32)[which]


@dataclass(frozen=True)
class Diffusion(Model):
    """The latest prediction as it was issued, which has not seen the bars since. It learns nothing."""

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        return State({})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        leads = Leads.of(windows)
        centre, stretch = leads["_price"] / leads["_deviation"], leads["_stretch"]
        table = solve((leads["_lower"] - centre) / stretch, (leads["_upper"] - centre) / stretch)
        return Prediction(leads.tables(centre[:, None] + stretch[:, None] * table, windows))
