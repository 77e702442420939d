"""Corsi's heterogeneous autoregression, on the logarithm of the range."""

from dataclasses import dataclass

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models import residuals


@dataclass(frozen=True)
class Har(Model):
    """For each horizon, a regression of the log of the mean range over it on the features of `RangeAverages`.

    The slopes are drawn towards those of a typical share with the weight of `trust` independent outcomes. Returns over
    the forecast range give the distribution its shape.
    """

    trust: float = 50.0

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        train = residuals.without_halts(train)
        windows, worths = train.windows, residuals.worth(train)
        inputs, moving = windows.latest().astype(float), np.isfinite(train.labels[:, 0])
        if not moving.any():
            raise FitError("the price had not moved")
        centre = np.median(inputs[moving], axis=0)
        design = np.column_stack([inputs - centre, np.ones(len(inputs))])
        prior = self.trust * np.diag([0.3, 0.1, 0.1, 0.1])
        weights = np.empty((design.shape[1], len(windows.horizons)))
        for column, horizon in enumerate(windows.horizons):
            known = np.isfinite(train.labels[:, column])
            rows, outcomes = design[known], _ranges_ahead(windows, horizon)[known]
            typical = np.array([0.1 / horizon**0.3, 0.3 / horizon**0.2, 0.5, centre[-1]])
            gram, moment = (worths[column] * rows.T @ other for other in (rows, outcomes - rows @ typical))
            weights[:, column] = typical + np.linalg.solve(gram + prior, moment)
        arrays = {"slopes": weights[:-1], "intercepts": weights[-1] - centre @ weights[:-1]}
        shapes = residuals.shapes(train.labels / _deviations(State(arrays), windows), windows.horizons, worths)
        persistence = zip(windows.horizons, weights[:-1].sum(axis=0).tolist(), strict=True)
        return State(arrays | {"shapes": shapes}, {f"h{horizon}.persistence": one for horizon, one in persistence})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        return Prediction(_deviations(state, windows)[..., None] * state.arrays["shapes"])


def _deviations(state: State, windows: Windows) -> np.ndarray:
    return np.exp(windows.latest() @ state.arrays["slopes"] + state.arrays["intercepts"]) * np.sqrt(windows.horizons)


def _ranges_ahead(windows: Windows, horizon: int) -> np.ndarray:
    """The log of the mean range in the bars after each origin. It has meaning where that horizon's label is known."""
    parts = []
    for history in windows.histories:
        total = np.exp(history.features[:, 0], dtype=float).cumsum()
        parts.append((total.take(history.rows + horizon, mode="clip") - total[history.rows]) / horizon)
    return np.log(np.maximum(np.concatenate(parts), 1e-12))
