"""Adam over batches that the host prepares, a stride at a time, so that one compilation serves every size of data."""

from collections.abc import Iterable
from typing import Any, TypeVar

import jax
import numpy as np
import optax

from tailfan.models.neural.batching import train

Weights = TypeVar("Weights")
STRIDE = 50
_ADAM = optax.scale_by_adam(b2=0.99)


def _stride(objective: Any, state: tuple, constants: tuple, rates: jax.Array, batches: tuple) -> tuple:
    def step(state: tuple, given: tuple) -> tuple:
        (weights, moments), (rate, batch) = state, given
        value, gradient = jax.value_and_grad(objective.loss)(weights, constants, batch)
        update, moments = _ADAM.update(gradient, moments)
        return (jax.tree.map(lambda now, change: now - rate * change, weights, update), moments), value

    return jax.lax.scan(step, state, (rates, batches))


def descend(
    objective: Any, weights: Weights, constants: tuple, rates: np.ndarray, strides: Iterable[tuple]
) -> tuple[Weights, float]:
    """Minimise the hashable `objective`'s `loss(weights, constants, batch)`; give the weights and the final loss."""
    zeros = jax.tree.map(np.zeros_like, weights)
    state = jax.device_put((weights, optax.ScaleByAdamState(np.zeros((), np.int32), zeros, zeros)))
    for own, batches in zip(rates.astype(np.float32).reshape(-1, STRIDE), strides, strict=True):
        state, losses = train(_stride, objective, state, constants, own, batches)
    return jax.device_get(state[0]), float(np.asarray(losses).mean())
