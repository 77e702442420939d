"""The daily paper's Bayesian neural network (section 2.3).

All weights and biases form one vector, layer after layer, so that a training step is a few long kernels.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.core.model import Network, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import noise
from tailfan.models.neural.compiler import apart
from tailfan.models.neural.passes import from_passes
from tailfan.models.neural.sequences import Batch, descend, each_window, shuffled
from tailfan.models.neural.variational import Layer

# Each step reads its normal numbers from one long table, starting at one of this many places at random. Making them
# afresh would cost more than all the rest of the step, and a longer table would not stay in the processor's cache.
_OFFSETS = 2**17


@dataclass(frozen=True)
class PaperBnn(Network):
    """A ReLU network on the flattened window, trained by Bayes by Backprop under a Gaussian prior (equation 3).

    Each step draws one set of weights. Dropout follows each hidden layer, in training only. The forecast is a Gaussian
    with the mean and variance (equation 7) of the outputs under `samples` draws of the weights.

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

    def _network(self, weights: jax.Array, windows: jax.Array, outputs: int, keys: jax.Array | None) -> jax.Array:
        """Outputs as (windows, outputs), with dropout if there are `keys`, one for each hidden layer."""
        values = windows.reshape(len(windows), -1).T
        shapes = [(b, size) for a, b in pairwise((len(values), *self.hidden, outputs)) for size in (a, 1)]
        pieces = jnp.split(weights, np.cumsum(np.prod(shapes, axis=1))[:-1])
        blocks = apart([piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)])
        for i in range(len(self.hidden)):
            values = jax.nn.relu(blocks[2 * i] @ values + blocks[2 * i + 1])
            if keys is not None:
                values *= apart(noise.dropout(keys[i], values.shape, self.dropout))
        return (blocks[-2] @ values + blocks[-1]).T

    def _posterior(self, learnt: Layer) -> Layer:
        """Log deviations are learnt relative to the first: on a CPU, XLA's bare `exp` is slower than that of a sum."""
        return Layer(learnt.mean, learnt.log_sd + math.log(self.initial_sd))

    def loss(self, learnt: Layer, batch: Batch, count: jax.Array, normals: jax.Array) -> jax.Array:
        """Minus the ELBO (equation 6) for each of `count` training windows, up to a constant.

        The draw and the divergence from the prior (equation 5) share one `exp`, for speed.
        """
        (mean, log_sd), keys = self._posterior(learnt), noise.bits(batch.key, (len(self.hidden) + 1,))
        normal = apart(jax.lax.dynamic_slice_in_dim(normals, keys[-1] % _OFFSETS, len(mean)))
        sd = apart(jnp.exp(log_sd))
        outputs = self._network(mean + sd * normal, batch.inputs, batch.labels.shape[1], keys)
        misfit = (outputs - batch.filled) ** 2 / (2 * self.noise_sd**2)
        divergence = jnp.sum((sd**2 + mean**2) / (2 * self.prior_sd**2) - log_sd)
        return batch.average(misfit) + self.kl_weight / count * divergence

    def _passes(self, inputs: jax.Array, draws: jax.Array, horizons: jax.Array) -> jax.Array:
        return jax.lax.map(lambda draw: self._network(draw, inputs, len(horizons), None), draws).transpose(1, 2, 0)

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        rng, windows = np.random.default_rng(seed), train.windows
        sizes = pairwise((windows.length * len(windows.names), *self.hidden, len(windows.horizons)))
        mean = np.concatenate([np.append(rng.normal(0, a**-0.5, a * b), np.zeros(b)) for a, b in sizes], dtype="f4")
        start = Layer(*jax.device_put((mean, np.zeros_like(mean))))
        order = shuffled(rng, len(train), self.batch, self.epochs)
        normals = rng.standard_normal(_OFFSETS + len(mean), np.float32)
        learnt = descend(self, start, train, order, self.rate, rng, np.float32(len(train)), normals)
        posterior = self._posterior(jax.device_get(learnt))
        return State({"mean": np.asarray(posterior.mean), "sd": np.exp(posterior.log_sd)})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        mean, sd = state.arrays["mean"], state.arrays["sd"]
        draws = mean + sd * np.random.default_rng(seed).standard_normal((self.samples, len(mean)), np.float32)
        passes = each_window(PaperBnn._passes, self, windows, draws, np.array(windows.horizons))
        return from_passes(passes, self.observation_noise * self.noise_sd**2)
