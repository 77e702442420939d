"""Bayes by Backprop: dense layers with an independent Gaussian posterior on every weight and bias."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

Array = jax.Array | np.ndarray


class Layer(NamedTuple):
    """The posterior N(mean, exp(log_sd)^2), as (inputs + 1, outputs). The last row is the bias."""

    mean: Array
    log_sd: Array


def initial(rng: np.random.Generator, inputs: int, outputs: int, spread: float, sd: float) -> Layer:
    """A layer whose weight means are drawn with deviation `spread`, and whose posterior deviations are all `sd`."""
    mean = np.vstack([rng.normal(0, spread, (inputs, outputs)), np.zeros((1, outputs))]).astype(np.float32)
    return Layer(jax.device_put(mean), jax.device_put(np.full_like(mean, np.log(sd))))


def divergence(layer: Layer, prior_sd: jax.Array | float) -> jax.Array:
    """KL(q || N(0, s^2)) = sum of log(s / sd) + (sd^2 + mean^2) / (2 s^2) - 1/2."""
    spread = (jnp.exp(2 * layer.log_sd) + layer.mean**2) / (2 * prior_sd**2)
    return jnp.sum(jnp.log(prior_sd) - layer.log_sd + spread - 0.5)


def dense(weights: Array, inputs: jax.Array) -> jax.Array:
    """An ordinary dense layer, with the bias in the last row of `weights`."""
    return inputs @ weights[:-1] + weights[-1]


def draw(layer: Layer, noise: jax.Array) -> jax.Array:
    """One set of weights from the posterior, given standard normal noise of the layer's shape."""
    return jnp.exp(layer.log_sd) * noise + layer.mean


def activations(layer: Layer, inputs: jax.Array, noise: jax.Array) -> jax.Array:
    """Outputs under an independent draw of the weights for each row: N(x mean, x^2 sd^2), sampled directly.

    This local reparameterisation needs standard normal noise of the output's shape only.
    """
    return dense(layer.mean, inputs) + jnp.sqrt(dense(jnp.exp(2 * layer.log_sd), inputs**2)) * noise


def network(weights: Sequence[jax.Array], inputs: jax.Array, activation: Callable = jax.nn.relu) -> jax.Array:
    """A feed-forward network under one set of weights."""
    for layer in weights[:-1]:
        inputs = activation(dense(layer, inputs))
    return dense(weights[-1], inputs)
