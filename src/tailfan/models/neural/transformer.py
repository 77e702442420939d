"""A small causal transformer over the latest bars, with a Johnson SU likelihood at every horizon."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.core.model import Network, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import johnson
from tailfan.models.neural.sequences import Batch, descend, each_window, shuffled
from tailfan.models.neural.variational import dense
from tailfan.models.residuals import worth

Weights = dict[str, jax.Array]


def _normal(tokens: jax.Array) -> jax.Array:
    return tokens * jax.lax.rsqrt(jnp.mean(tokens**2, axis=-1, keepdims=True) + 0.1)


def attention(queries: jax.Array, keys: jax.Array, values: jax.Array, heads: int) -> jax.Array:
    """softmax(q kᵀ / √d) v in each head. The queries are those of the last bars, and none sees a later bar."""
    queries, keys, values = (one.reshape(*one.shape[:2], heads, -1) for one in (queries, keys, values))
    scores = (queries[:, :, None] * keys[:, None]).sum(axis=-1) / keys.shape[-1] ** 0.5
    earlier = np.tri(keys.shape[1], dtype=bool)[-queries.shape[1] :, :, None]
    shares = jax.nn.softmax(jnp.where(earlier, scores, -1e9), axis=2)
    return (shares[..., None] * values[:, None]).sum(axis=2).reshape(*queries.shape[:2], -1)


@dataclass(frozen=True)
class Transformer(Network):
    """`layers` pre-norm blocks, each with `heads` heads of `units` units, for the same inputs and labels as the LSTM.

    The output reads the last bar's token and its features. The weights are the posterior's mode after `epochs` epochs
    or `steps` steps, whichever is less. Gaussian priors hold it to a typical share until the data say otherwise: with a
    deviation of `head_sd` on the output's weights, and `hidden_sd` times the usual initial one on the others.
    """

    layers: int = 1
    heads: int = 2
    units: int = 8
    steps: int = 400
    epochs: int = 20
    batch: int = 128
    rate: float = 0.1
    hidden_sd: float = 0.5
    head_sd: float = 0.04

    def _priors(self, length: int, features: int, horizons: int) -> dict[str, np.ndarray]:
        """Each weight's prior deviation, which is the unit that it is held in."""
        width = self.heads * self.units
        shapes = {"embed": (features + 1, width), "position": (length, width)}
        for layer in range(self.layers):
            square = {f"{name} {layer}": (width + 1, width) for name in ("query", "key", "value", "mix")}
            shapes |= square | {f"up {layer}": (width + 1, 2 * width), f"down {layer}": (2 * width + 1, width)}
        priors = {name: np.full(shape, self.hidden_sd * np.sqrt(2 / shape[0])) for name, shape in shapes.items()}
        # Direction is hard to predict, and horizons mostly agree on the rest.
        head = np.full((width + features + 1, 1), self.head_sd) * (
            [0.3, 1.0, 1.5, 1.5] + [0.8, 0.4, 0.6, 0.6] * horizons
        )
        head[-1] = 0.25
        return {name: prior.astype(np.float32) for name, prior in (priors | {"head": head}).items()}

    def _outputs(self, units: Weights, inputs: jax.Array, horizons: jax.Array) -> jax.Array:
        priors = self._priors(inputs.shape[1], inputs.shape[2], len(horizons))
        weights = {name: units[name] * prior for name, prior in priors.items()}
        tokens = dense(weights["embed"], inputs) + weights["position"]
        for layer in range(self.layers):
            # Only the last bar's token is read from the last block.
            seen, tokens = _normal(tokens), tokens[:, -1:] if layer == self.layers - 1 else tokens
            keys, values = (dense(weights[f"{name} {layer}"], seen) for name in ("key", "value"))
            queries = dense(weights[f"query {layer}"], _normal(tokens))
            tokens += dense(weights[f"mix {layer}"], attention(queries, keys, values, self.heads))
            tokens += dense(weights[f"down {layer}"], jax.nn.relu(dense(weights[f"up {layer}"], _normal(tokens))))
        outputs = dense(weights["head"], jnp.concatenate([tokens[:, -1], inputs[:, -1]], axis=1))
        outputs = outputs.reshape(len(inputs), -1, johnson.OUTPUTS)
        return outputs[:, 1:] + outputs[:, :1] * horizons[:, None] ** np.array([0.5, 0, 0, 0], np.float32)

    def loss(self, units: Weights, batch: Batch, count: jax.Array, horizons: jax.Array) -> jax.Array:
        """The negative log posterior per example. A label counts for one over its horizon, since labels overlap."""
        fit = johnson.log_density(self._outputs(units, batch.inputs, horizons), batch.filled) / horizons
        return sum(jnp.sum(one**2) for one in units.values()) / (2 * count) - batch.average(fit)

    def _table(self, inputs: jax.Array, units: Weights, horizons: jax.Array) -> jax.Array:
        return johnson.predictive(self._outputs(units, inputs, horizons)[None])

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        rng, windows = np.random.default_rng(seed), train.windows
        priors = self._priors(windows.length, len(windows.names), len(windows.horizons))
        units = {name: rng.standard_normal(prior.shape, np.float32) for name, prior in priors.items()}
        units["head"][:] = 0
        epochs = min(self.epochs, self.steps * self.batch // len(train) + 1)
        order = shuffled(rng, len(train), self.batch, epochs)[: self.steps]
        rates = self.rate * np.minimum(np.arange(1, len(order) + 1) / 20, np.linspace(1, 0, len(order)))
        given = np.float32(len(train) * worth(train)[0] * windows.horizons[0]), np.array(windows.horizons, np.float32)
        units = descend(self, units, train, order, rates, rng, *given)
        return State({name: np.asarray(one) for name, one in units.items()}, {"examples": len(train)})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        given = dict(state.arrays), np.array(windows.horizons, np.float32)
        return Prediction(johnson.as_prediction(each_window(Transformer._table, self, windows, *given)).quantiles)
