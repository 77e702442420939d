"""Two stacked LSTM layers and a dense output, with dropout after each layer.

A layer's weights are one matrix, (units + inputs + 1, 4 * units). Its rows multiply the last output, the input and a
constant 1, and its columns are the gates in Keras's order: input, forget, candidate, output.
"""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.models.neural import noise
from tailfan.models.neural.compiler import apart
from tailfan.models.neural.variational import dense


class Weights(NamedTuple):
    first: jax.Array
    second: jax.Array
    head: jax.Array

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(array) for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Weights":
        return cls(*(jax.device_put(arrays[name]) for name in cls._fields))


def initial(rng: np.random.Generator, inputs: int, units: int, outputs: int, style: str = "keras") -> Weights:
    """Weights as a library starts them.

    "keras" has Glorot-uniform input weights, orthogonal recurrent ones, and no bias but 1 on the forget gate. "torch"
    draws everything uniformly within 1 / sqrt(units).
    """

    def glorot(rows: int, columns: int) -> np.ndarray:
        return rng.uniform(-1, 1, (rows, columns)) * np.sqrt(6 / (rows + columns))

    def gates(inputs: int) -> np.ndarray:
        basis, triangle = np.linalg.qr(rng.normal(size=(4 * units, units)))
        recurrent = (basis * np.sign(np.diag(triangle))).T
        return np.vstack([recurrent, glorot(inputs, 4 * units), np.repeat([0, 1, 0, 0], units)])

    arrays = [gates(inputs), gates(units), np.vstack([glorot(units, outputs), np.zeros(outputs)])]
    if style == "torch":
        arrays = [rng.uniform(-1, 1, array.shape) / np.sqrt(units) for array in arrays]
    return Weights(*(jax.device_put(array.astype(np.float32)) for array in arrays))


def _forward(weights: jax.Array, inputs: jax.Array) -> tuple[jax.Array, tuple]:
    rows, units = inputs.shape[1], weights.shape[1] // 4
    # sigmoid(z) = tanh(z / 2) / 2 + 1 / 2, so one kernel serves all four gates.
    half = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units)

    def step(state: tuple, now: jax.Array) -> tuple:
        output, cell = state
        joined = jnp.concatenate([output, apart(now), jnp.ones((rows, 1))], axis=1)
        gates = apart(jnp.tanh(joined @ weights * half) * half + (1 - half))
        admit, keep, candidate, emit = jnp.split(gates, 4, axis=1)
        new_cell = apart(keep * cell + admit * candidate)
        output = apart(emit * jnp.tanh(new_cell))
        return (output, new_cell), (output, joined, gates, cell)

    trace: tuple = jax.lax.scan(step, (jnp.zeros((rows, units)),) * 2, inputs)[1]
    return trace[0], (weights, *trace[1:])


def _backward(saved: tuple, upstream: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Backpropagation through time, with nothing in the loop but the recurrence.

    Each step overwrites its gates with the gradient of their arguments. One large product over all steps then gives
    the gradient of the weights, and another that of the inputs.
    """
    weights, joined, gates, cells = saved
    length, rows, units = cells.shape
    recurrent = weights[:units].T

    def step(state: tuple, now: tuple) -> tuple:
        (d_output, d_cell, trace), (time, d_above, cell) = state, apart(now)
        opened = apart(jax.lax.dynamic_index_in_dim(trace, time, keepdims=False))
        admit, keep, candidate, emit = jnp.split(opened, 4, axis=1)
        squashed = apart(jnp.tanh(keep * cell + admit * candidate))
        d_output += d_above
        d_cell = apart(d_cell + d_output * emit * (1 - squashed**2))
        parts = [
            d_cell * candidate * admit * (1 - admit),
            d_cell * cell * keep * (1 - keep),
            d_cell * admit * (1 - candidate**2),
            d_output * squashed * emit * (1 - emit),
        ]
        d_gates = apart(jnp.concatenate(apart(parts), axis=1))
        return (d_gates @ recurrent, d_cell * keep, jax.lax.dynamic_update_index_in_dim(trace, d_gates, time, 0)), None

    zeros, times = jnp.zeros((rows, units)), jnp.arange(length, dtype=np.uint32)
    (_, _, d_gates), _ = jax.lax.scan(step, (zeros, zeros, gates), (times, upstream, cells), reverse=True)
    d_gates = d_gates.reshape(length * rows, -1)
    d_inputs = d_gates @ apart(weights[units:-1].T)
    return joined.reshape(length * rows, -1).T @ d_gates, d_inputs.reshape(length, rows, -1)


@jax.custom_vjp
def layer(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    """An LSTM layer's outputs from a zero state: (length, rows, inputs) to (length, rows, units)."""
    return _forward(weights, inputs)[0]


layer.defvjp(_forward, _backward)


def _masks(weights: Weights, key: jax.Array, length: int, rows: int, dropout: float) -> tuple[jax.Array, jax.Array]:
    units, (early, late) = len(weights.head) - 1, noise.bits(key, (2,))
    return noise.dropout(early, (length, rows, units), dropout), noise.dropout(late, (rows, units), dropout)


def _upper(weights: Weights, lower: jax.Array, masks: tuple[jax.Array, jax.Array]) -> jax.Array:
    return dense(weights.head, layer(weights.second, lower * masks[0])[-1] * masks[1])


def network(weights: Weights, windows: jax.Array, key: jax.Array, dropout: float) -> jax.Array:
    """One pass with fresh masks for each window and bar: (windows, length, features) to (windows, outputs)."""
    lower = layer(weights.first, windows.swapaxes(0, 1))
    return _upper(weights, lower, _masks(weights, key, len(lower), len(windows), dropout))


def passes(weights: Weights, windows: jax.Array, key: jax.Array, dropout: float, count: int) -> jax.Array:
    """Monte Carlo dropout: outputs under `count` sets of masks that all windows share, as (count, windows, outputs).

    No mask comes before the first layer, so it runs once for all passes.
    """
    lower = layer(weights.first, windows.swapaxes(0, 1))
    masks = jax.vmap(lambda key: _masks(weights, key, len(lower), 1, dropout))(noise.bits(key, (count,)))
    return jax.lax.map(lambda masks: _upper(weights, lower, apart(masks)), masks)
