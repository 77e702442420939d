"""Training and running a network on whole windows.

Windows are copied a few batches at a time. Memory stays bounded, and nothing that is compiled depends on how many
windows there are, so every file and every fold shares one compilation.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailfan.core.errors import FitError
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import batching
from tailfan.models.neural.compiler import Tree, apart, compiled
from tailfan.models.neural.runtime import in_chunks, pad_rows

_STRIDE = 100
_CHUNK = 64


class Batch(NamedTuple):
    """One step's windows, their labels (NaN where unknown), and a key for `noise`."""

    inputs: jax.Array
    labels: jax.Array
    key: jax.Array

    @property
    def filled(self) -> jax.Array:
        """The labels, with 0 for NaN so that no gradient is spoilt."""
        return jnp.where(jnp.isnan(self.labels), 0, self.labels)

    def average(self, losses: jax.Array) -> jax.Array:
        """The sum of the known labels' losses, per window that has any."""
        known = ~jnp.isnan(self.labels)
        return jnp.sum(losses * (known / jnp.maximum(known.any(axis=1).sum(), 1)))


class Learner(Hashable, Protocol):
    @property
    def loss(self) -> Callable[..., jax.Array]: ...


def shuffled(rng: np.random.Generator, count: int, batch: int, epochs: int) -> np.ndarray:
    """The windows of each step, as (steps, batch). An epoch visits each once, and -1 fills its last batch."""
    order = np.full((epochs, count + -count % batch), -1, np.int32)
    for epoch in order:
        epoch[:count] = rng.permutation(count)
    return order.reshape(-1, batch)


def _reader(windows: Windows) -> Callable[[np.ndarray], np.ndarray]:
    """A function from positions to copies of the windows there, as (..., length, features)."""
    table, ends = windows.packed()
    views = sliding_window_view(table.astype(np.float32, order="C"), windows.length, axis=0).swapaxes(1, 2)
    return lambda positions: views[ends[positions] - windows.length + 1]


def _steps(learner: Learner, state: tuple, steps: jax.Array, given: tuple, plan: tuple) -> tuple:
    def step(index: jax.Array, state: tuple) -> tuple:
        weights, first, second = state
        rate, inputs, labels, key = apart(jax.tree.map(lambda column: column[index], plan))
        gradient = jax.grad(learner.loss)(weights, Batch(inputs, labels, key), *given)
        first = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, first, gradient)
        second = jax.tree.map(lambda old, new: 0.999 * old + 0.001 * new**2, second, gradient)
        weights = jax.tree.map(lambda now, m, v: now - rate * m / (jnp.sqrt(v) + 1e-7), weights, first, second)
        return weights, first, second

    return jax.lax.fori_loop(0, steps, step, state)


def descend(
    learner: Learner,
    weights: Tree,
    train: Examples,
    order: np.ndarray,
    rate: np.ndarray | float,
    rng: np.random.Generator,
    *given: object,
) -> Tree:
    """Minimise `learner.loss(weights, batch, *given)` by Adam, with a step for each row of `order`.

    `rate` is one number, or one for each step. As in Keras, it takes in the correction of the moments' bias.
    """
    read = _reader(train.windows)
    labels = np.pad(train.labels.astype(np.float32), [(0, 1), (0, 0)], constant_values=np.nan)
    number = np.arange(1, len(order) + 1)
    rates = (rate * np.sqrt(1 - 0.999**number) / (1 - 0.9**number)).astype(np.float32)
    keys = rng.integers(2**32, size=len(order), dtype=np.uint32)
    zeros = jax.tree.map(np.zeros_like, weights)
    state = jax.device_put((weights, zeros, zeros))
    given = jax.device_put(given)
    for start in range(0, len(order), _STRIDE):
        rows, rate, key = (pad_rows(column[start : start + _STRIDE], _STRIDE) for column in (order, rates, keys))
        plan = jax.device_put((rate, read(rows), labels[rows], key))
        steps = np.int32(min(_STRIDE, len(order) - start))
        state = batching.train(_steps, learner, jax.block_until_ready(state), steps, given, plan)
    if not all(np.isfinite(array).all() for array in jax.tree.leaves(state)):
        raise FitError("training diverged: the network's weights are no longer finite")
    return state[0]


def each_window(function: Callable, settings: Hashable, windows: Windows, *arguments: object) -> np.ndarray:
    """`function(settings, inputs, *arguments)` over all windows, where it treats each row of `inputs` on its own."""
    read, run, shared = _reader(windows), compiled(function, settings), jax.device_put(arguments)
    return in_chunks(lambda rows: run(read(rows), *shared).block_until_ready(), np.arange(len(windows)), _CHUNK)
