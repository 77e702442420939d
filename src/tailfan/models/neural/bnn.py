"""The sound Bayesian network: Bayes by Backprop with a Johnson SU likelihood at every horizon.

Weights are held in units of their prior deviation, in one flat vector. The prior is centred on "the trailing
volatility is right", and the ELBO weighs it against the true number of examples, so a short history moves the
forecast little and a large panel moves it a lot.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import optax

from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import johnson, variational
from tailfan.models.neural.runtime import in_chunks
from tailfan.models.neural.variational import Layer

Shapes = tuple[tuple[int, int], ...]
_STRIDE = 50  # Steps per compiled call, so that one compilation serves every size of data.
_ADAM = optax.scale_by_adam(b2=0.99)


def _outputs(shapes: Shapes, weights: jax.Array, horizons: jax.Array, inputs: jax.Array) -> jax.Array:
    """A linear layer plus a ReLU network. Each horizon adds its own outputs to shared ones; drift grows as sqrt(h)."""
    edges = np.cumsum([0, *(rows * columns for rows, columns in shapes)])
    linear, *layers = (weights[a:b].reshape(shape) for (a, b), shape in zip(pairwise(edges), shapes, strict=True))
    outputs = variational.dense(linear, inputs) + variational.network(layers, inputs)
    outputs = outputs.reshape(len(inputs), -1, johnson.OUTPUTS)
    return outputs[:, 1:] + outputs[:, :1] * horizons[:, None] ** np.array([0.5, 0, 0, 0], np.float32)


@partial(jax.jit, static_argnums=0)
def _train(shapes: Shapes, state: tuple, prior: jax.Array, horizons: jax.Array, count: float, steps: tuple) -> tuple:
    def loss(posterior: Layer, inputs: jax.Array, labels: jax.Array, noise: jax.Array) -> jax.Array:
        """The negative ELBO per example. Labels h bars ahead overlap h times, so each counts for 1 / h."""
        outputs = _outputs(shapes, prior * variational.draw(posterior, noise), horizons, inputs)
        fit = johnson.log_density(outputs, jnp.nan_to_num(labels)) * jnp.where(jnp.isnan(labels), 0, 1 / horizons)
        return variational.divergence(posterior, 1.0) / count - fit.sum() / len(inputs)

    def step(state: tuple, batch: tuple) -> tuple:
        (posterior, moments), (rate, *data) = state, batch
        value, gradient = jax.value_and_grad(loss)(posterior, *data)
        update, moments = _ADAM.update(gradient, moments)
        return (jax.tree.map(lambda now, change: now - rate * change, posterior, update), moments), value

    return jax.lax.scan(step, state, steps)


@partial(jax.jit, static_argnums=0)
def _predict(shapes: Shapes, draws: jax.Array, horizons: jax.Array, inputs: jax.Array) -> jax.Array:
    return johnson.predictive(jax.vmap(lambda weights: _outputs(shapes, weights, horizons, inputs))(draws))


def _noise(rng: np.random.Generator, draws: int, size: int) -> np.ndarray:
    """Standard normal rows in opposite pairs, which cancels most of the error of a small sample."""
    half = rng.standard_normal((draws // 2, 1, size), np.float32)
    return np.concatenate([half, -half], axis=1).reshape(-1, size)


@dataclass(frozen=True)
class BayesianNetwork(Model):
    """A mean-field Gaussian posterior over the weights, fitted by `steps` Adam steps of `batch` rows.

    `linear_sd`, `hidden_sd` and `output_sd` are prior deviations: of the linear layer, of the hidden layers (over
    He's) and of the last layer. `draws` sets of weights make a forecast.
    """

    hidden: tuple[int, ...] = (16,)
    steps: int = 400
    batch: int = 256
    rate: float = 0.1
    draws: int = 16
    linear_sd: float = 0.04
    hidden_sd: float = 0.5
    output_sd: float = 0.06

    def _shapes(self, windows: Windows) -> Shapes:
        inputs, outputs = len(windows.names), johnson.OUTPUTS * (1 + len(windows.horizons))
        return (inputs + 1, outputs), *((a + 1, b) for a, b in pairwise((inputs, *self.hidden, outputs)))

    def _prior(self, shapes: Shapes) -> list[np.ndarray]:
        """Each layer's prior deviations. Direction is hard to predict, and horizons mostly agree on the rest."""
        own = shapes[0][1] // johnson.OUTPUTS - 1
        freedom = np.array([0.3, 1.0, 2.0, 2.0] + [1.5, 0.4, 0.8, 0.8] * own)
        linear = np.full(shapes[0], self.linear_sd) * freedom
        linear[-1] = [0.3, 0.25, 0.5, 0.5] + [0.2, 0.12, 0.3, 0.3] * own
        hidden = [np.full(shape, self.hidden_sd * np.sqrt(2 / shape[0])) for shape in shapes[1:-1]]
        return [linear, *hidden, np.full(shapes[-1], self.output_sd) * freedom]

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        shapes, rng = self._shapes(train.windows), np.random.default_rng(seed)
        layers = self._prior(shapes)
        prior = np.concatenate([layer.ravel() for layer in layers]).astype(np.float32)
        mean = rng.standard_normal(len(prior), np.float32)
        mean[: layers[0].size] = mean[-layers[-1].size :] = 0
        zeros = Layer(np.zeros_like(mean), np.zeros_like(mean))
        state = Layer(mean, np.full_like(mean, np.log(0.3))), optax.ScaleByAdamState(np.int32(0), zeros, zeros)
        steps = -(-self.steps // _STRIDE) * _STRIDE
        rates = self.rate * np.minimum(np.arange(1, steps + 1) / 20, np.linspace(1, 0, steps))
        order = np.resize(rng.permutation(len(train)), (steps // _STRIDE, _STRIDE, self.batch))
        inputs, labels = train.windows.latest(), train.labels.astype(np.float32)
        constants = prior, np.array(train.windows.horizons, np.float32), np.float32(len(train))
        state = jax.device_put(state)
        for rate, rows in zip(rates.astype(np.float32).reshape(-1, _STRIDE), order, strict=True):
            batches = rate, inputs.take(rows, axis=0), labels.take(rows, axis=0), _noise(rng, _STRIDE, len(prior))
            state, losses = _train(shapes, state, *constants, batches)
        mean, log_sd = (np.asarray(part) for part in state[0])
        if not np.isfinite([mean, log_sd]).all():
            raise FitError("the network's training diverged")
        diagnostics = {"examples": len(train), "elbo": -float(np.asarray(losses).mean())}
        return State({"mean": prior * mean, "sd": prior * np.exp(log_sd)}, diagnostics)

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        mean, sd = state.arrays["mean"], state.arrays["sd"]
        draws = mean + sd * _noise(np.random.default_rng(seed), self.draws, len(mean))
        function = partial(_predict, self._shapes(windows), draws, np.array(windows.horizons, np.float32))
        return johnson.as_prediction(in_chunks(function, windows.latest(), 256))
