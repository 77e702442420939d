"""The sound LSTM: the paper's layers and Monte Carlo dropout, with a Johnson SU likelihood at every horizon."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.core.model import Network, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import johnson, recurrent
from tailfan.models.neural.recurrent import Weights
from tailfan.models.neural.sequences import Batch, descend, each_window, shuffled


@dataclass(frozen=True)
class Lstm(Network):
    """For scale-free features, and labels that are returns in units of their volatility.

    It trains for `epochs` epochs or `steps` steps, whichever is less, so a few windows cannot be learnt by heart, and a
    large pool costs no more than a small one. Gaussian priors hold it to a typical share until the data say otherwise:
    with a deviation of `head_sd` on the output's weights, `bias_sd` on its biases and `gate_sd` on the layers' weights.
    A label counts for one over its horizon, since labels overlap.
    """

    units: int = 50
    dropout: float = 0.2
    passes: int = 16
    steps: int = 400
    epochs: int = 4
    batch: int = 64
    rate: float = 0.01
    gate_sd: float = 1.0
    head_sd: float = 0.1
    bias_sd: float = 0.2

    def _outputs(self, raw: jax.Array) -> jax.Array:
        return raw.reshape(*raw.shape[:-1], -1, johnson.OUTPUTS)

    def loss(self, weights: Weights, batch: Batch, count: jax.Array, horizons: jax.Array) -> jax.Array:
        outputs = self._outputs(recurrent.network(weights, batch.inputs, batch.key, self.dropout))
        gates = sum(jnp.sum(layer[:-1] ** 2) for layer in weights[:2]) / self.gate_sd**2
        head = jnp.sum(weights.head[:-1] ** 2) / self.head_sd**2 + jnp.sum(weights.head[-1] ** 2) / self.bias_sd**2
        return (gates + head) / (2 * count) - batch.average(johnson.log_density(outputs, batch.filled) / horizons)

    def _summary(self, inputs: jax.Array, weights: Weights, key: jax.Array) -> jax.Array:
        return johnson.predictive(self._outputs(recurrent.passes(weights, inputs, key, self.dropout, self.passes)))

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        rng, windows = np.random.default_rng(seed), train.windows
        weights = recurrent.initial(rng, len(windows.names), self.units, johnson.OUTPUTS * len(windows.horizons))
        weights = weights._replace(head=jax.device_put(np.zeros(weights.head.shape, np.float32)))
        order = shuffled(rng, len(train), self.batch, min(self.epochs, self.steps * self.batch // len(train) + 1))[
            : self.steps
        ]
        rates = self.rate * np.minimum(np.arange(1, len(order) + 1) / 20, np.linspace(1, 0, len(order)))
        given = np.float32(len(train)), np.array(windows.horizons, np.float32)
        return State(descend(self, weights, train, order, rates, rng, *given).arrays())

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        weights = Weights.from_arrays(state.arrays)
        return johnson.as_prediction(each_window(Lstm._summary, self, windows, weights, np.uint32(seed)))
