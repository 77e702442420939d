"""The daily paper's Bayesian neural network (section 2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import noise, variational
from tailfan.models.neural.compiler import apart
from tailfan.models.neural.passes import from_passes
from tailfan.models.neural.sequences import Batch, descend, each_window, shuffled
from tailfan.models.neural.variational import Layer


def _activations(layer: Layer, inputs: jax.Array, key: jax.Array) -> jax.Array:
    """`variational.activations`, with a column of ones for the bias, since slicing it off would copy the weights."""
    inputs = apart(jnp.pad(inputs, [(0, 0), (0, 1)], constant_values=1))
    spread = jnp.sqrt(apart(inputs**2) @ apart(jnp.exp(2 * layer.log_sd)))
    return inputs @ layer.mean + spread * apart(noise.normal(key, spread.shape))


@dataclass(frozen=True)
class PaperBnn(Model):
    """A ReLU network on the flattened window, trained by Bayes by Backprop under a Gaussian prior (equation 3).

    Dropout follows each hidden layer, in training only. The forecast is a Gaussian with the mean and variance
    (equation 7) of the outputs under `samples` draws of the weights.

    The paper leaves four things open. `noise_sd` is the deviation of the Gaussian likelihood, in units of the labels.
    `kl_weight` multiplies the divergence from the prior, and 1 gives the ELBO itself. `initial_sd` is every weight's
    posterior deviation before training. `observation_noise` adds the likelihood's variance to the forecast's, which
    equation 7 does not.
    """

    hidden: tuple[int, ...] = (64, 32)
    prior_sd: float = 1.0
    dropout: float = 0.1
    rate: float = 0.001
    epochs: int = 200
    batch: int = 32
    samples: int = 100
    noise_sd: float = 0.1
    kl_weight: float = 1.0
    initial_sd: float = 0.007
    observation_noise: bool = False

    def loss(self, layers: Sequence[Layer], batch: Batch) -> jax.Array:
        """Minus the ELBO (equation 6) per training window, up to a constant."""
        values, keys = batch.inputs.reshape(len(batch.inputs), -1), noise.bits(batch.key, (len(layers), 2))
        for layer, (draws, drops) in zip(layers[:-1], keys[:-1], strict=True):
            values = jax.nn.relu(_activations(layer, values, draws))
            values *= apart(noise.dropout(drops, values.shape, self.dropout))
        misfit = (_activations(layers[-1], values, keys[-1, 0]) - batch.filled) ** 2 / (2 * self.noise_sd**2)
        divergence = sum(variational.divergence(layer, self.prior_sd) for layer in layers)
        return batch.average(misfit) + self.kl_weight / batch.size * divergence

    def _passes(self, inputs: jax.Array, weights: Sequence[jax.Array]) -> jax.Array:
        flat = inputs.reshape(len(inputs), -1)
        return jax.lax.map(lambda draw: variational.network(draw, flat), weights).transpose(1, 2, 0)

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        rng, windows = np.random.default_rng(seed), train.windows
        sizes = pairwise((windows.length * len(windows.names), *self.hidden, len(windows.horizons)))
        layers = [variational.initial(rng, rows, columns, rows**-0.5, self.initial_sd) for rows, columns in sizes]
        layers = descend(self, layers, train, shuffled(rng, len(train), self.batch, self.epochs), self.rate, rng)
        return State(
            {
                f"{name} {i}": np.asarray(part)
                for i, layer in enumerate(layers)
                for name, part in layer._asdict().items()
            }
        )

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        rng, weights = np.random.default_rng(seed), []
        for i in range(len(self.hidden) + 1):
            mean, sd = state.arrays[f"mean {i}"], np.exp(state.arrays[f"log_sd {i}"])
            weights.append(mean + sd * rng.standard_normal((self.samples, *mean.shape), np.float32))
        passes = each_window(PaperBnn._passes, self, windows, weights)
        return from_passes(passes, self.observation_noise * self.noise_sd**2)
