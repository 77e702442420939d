"""The daily paper's Bayesian LSTM (section 2.4) and its deterministic twin."""

from dataclasses import dataclass
from typing import Literal

import jax
import numpy as np

from tailfan.core.errors import InputError
from tailfan.core.model import Network, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import recurrent
from tailfan.models.neural.passes import from_passes
from tailfan.models.neural.recurrent import Weights
from tailfan.models.neural.sequences import Batch, descend, each_window, shuffled


@dataclass(frozen=True)
class PaperLstm(Network):
    """Two LSTM layers, each followed by dropout, trained by Adam on the mean squared error.

    The forecast (equation 9) is a Gaussian with the mean and variance (equation 7) of `passes` passes under dropout,
    which stands for the variational posterior (equation 8). With no dropout it is the plain LSTM.

    The paper leaves two things open. `initialisation` is "keras", which it used, or "torch". `observation_noise` adds
    the mean squared residual to the variance, measured on the validation examples or, without those, on the training
    ones. Equation 7 has no such term, but a network without dropout has no other spread.
    """

    units: int = 50
    dropout: float = 0.2
    rate: float = 0.001
    epochs: int = 100
    batch: int = 32
    passes: int = 100
    initialisation: Literal["keras", "torch"] = "keras"
    observation_noise: bool = False

    def __post_init__(self) -> None:
        if self.initialisation not in ("keras", "torch"):
            raise InputError(f"the LSTM's initialisation must be keras or torch, not {self.initialisation!r}")
        if not self.observation_noise and (self.dropout == 0 or self.passes == 1):
            raise InputError("an LSTM with no dropout or one pass has no spread: set observation_noise")

    def loss(self, weights: Weights, batch: Batch) -> jax.Array:
        outputs = recurrent.network(weights, batch.inputs, batch.key, self.dropout)
        return batch.average((outputs - batch.filled) ** 2) / outputs.shape[1]

    def _passes(self, inputs: jax.Array, weights: Weights, key: jax.Array) -> jax.Array:
        return recurrent.passes(weights, inputs, key, self.dropout, self.passes).transpose(1, 2, 0)

    def _residual_variance(self, weights: Weights, examples: Examples, seed: int) -> np.ndarray:
        mean = each_window(PaperLstm._passes, self, examples.windows, weights, np.uint32(seed)).mean(axis=-1)
        return np.nanmean((examples.labels - mean) ** 2, axis=0)

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        rng, horizons = np.random.default_rng(seed), len(train.windows.horizons)
        weights = recurrent.initial(rng, len(train.windows.names), self.units, horizons, self.initialisation)
        weights = descend(self, weights, train, shuffled(rng, len(train), self.batch, self.epochs), self.rate, rng)
        if validation is None or np.isnan(validation.labels).all(axis=0).any():
            validation = train
        noise = self._residual_variance(weights, validation, seed) if self.observation_noise else np.zeros(horizons)
        return State({**weights.arrays(), "noise": noise})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        weights = Weights.from_arrays(state.arrays)
        passes = each_window(PaperLstm._passes, self, windows, weights, np.uint32(seed))
        return from_passes(passes, state.arrays["noise"])
