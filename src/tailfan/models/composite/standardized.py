"""Z-scores around another model, as in the daily paper's equations 1 and 2."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows

OUT_OF_RANGE = (
    "prices lie outside the range that this model was trained on, where its forecasts and intervals are unreliable; "
    "bnn, lstm and gp have no such limit"
)


def _moments(table: np.ndarray) -> np.ndarray:
    """Each column's mean and population deviation (equation 1), with a deviation of 1 if it is constant."""
    deviation = np.nanstd(table, axis=0, dtype=float)
    return np.array([np.nanmean(table, axis=0, dtype=float), np.where(_varies(table), deviation, 1)])


def _varies(table: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(table) > np.fmin.reduce(table)


def _scores(table: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Equation 2."""
    return ((table - moments[0]) / moments[1]).astype(table.dtype)


def _windows(windows: Windows, scaler: Mapping[str, np.ndarray]) -> Windows:
    scaled = (replace(one, features=_scores(one.features, scaler["feature moments"])) for one in windows.histories)
    return replace(windows, histories=tuple(scaled))


def _examples(examples: Examples, scaler: Mapping[str, np.ndarray]) -> Examples:
    labels = _scores(examples.labels, scaler["label moments"])
    return replace(examples, windows=_windows(examples.windows, scaler), labels=labels)


@dataclass(frozen=True)
class Standardized(Model):
    """`model` on features and labels that are z-scored by the training rows alone, with its forecasts scaled back.

    A forecast carries a caution when the feature named "close", if there is one, is outside its training range.
    """

    model: Model

    @property
    def accelerated(self) -> bool:
        return self.model.accelerated

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        if not _varies(train.labels).all():
            raise FitError("the price had not moved, or too few bars were left to train on")
        table, _ = train.windows.packed()
        scaler = {
            "feature moments": _moments(table),
            "label moments": _moments(train.labels),
            "feature range": np.array([table.min(axis=0), table.max(axis=0)]),
        }
        state = self.model.fit(_examples(train, scaler), validation and _examples(validation, scaler), seed)
        return replace(state, arrays={**state.arrays, **scaler})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        prediction = self.model.predict(state, _windows(windows, state.arrays), seed)
        mean, deviation = state.arrays["label moments"][..., None]
        (low, high), latest = state.arrays["feature range"], windows.latest()
        outside = ((latest < low) | (latest > high))[:, np.array(windows.names) == "close"].any()
        notes = (*prediction.notes, OUT_OF_RANGE) if outside else prediction.notes
        return replace(prediction, quantiles=mean + deviation * prediction.quantiles, notes=notes)
