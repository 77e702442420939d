"""Yesterday's close, with the spread of past returns around it."""

from dataclasses import dataclass

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows


@dataclass(frozen=True)
class Naive(Model):
    """The empirical quantiles of the last `memory` labels at each horizon, moved so that the median is no change."""

    memory: int = 1250

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        samples = [labels[np.isfinite(labels)][-self.memory :] for labels in train.labels.T]
        if any(np.count_nonzero(sample) < 5 or np.ptp(sample) == 0 for sample in samples):
            raise FitError("the price had not moved, or hardly ever")
        table = np.array([quantiles.from_sample(sample) for sample in samples])
        if not np.diff(quantiles.at_levels(table, [0.025, 0.975])).all():
            raise FitError("the price had hardly moved, so its 95% range would have no width")
        return State({"table": table - table[:, quantiles.MIDDLE, None]})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        table = state.arrays["table"]
        return Prediction(np.broadcast_to(table, (len(windows), *table.shape)))
