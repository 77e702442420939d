"""Training independent small fits as one batched computation, which is what keeps a GPU busy.

Each fit runs its ordinary code in a thread of its own. When all of them are waiting for a stride of training steps,
the strides that have the same shapes are stacked and run as one. No model knows about it.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp

from tailfan.models.neural.compiler import compiled

_current = threading.local()


@cache
def _stacked(function: Callable) -> Callable:
    def lanes(settings: Hashable, calls: list[tuple]) -> list:
        results = jax.vmap(partial(function, settings))(*jax.tree.map(lambda *leaves: jnp.stack(leaves), *calls))
        return [jax.tree.map(lambda leaf, lane=lane: leaf[lane], results) for lane in range(len(calls))]

    return lanes


class Lanes:
    """Up to `width` fits that train together.

    A batch is always filled up to `width`, so a fit's numbers do not depend on which others happened to join it.
    """

    def __init__(self, width: int) -> None:
        self.width, self._members, self._lock = width, 0, threading.Lock()
        self._waiting: dict[tuple, list[tuple[tuple, Future]]] = defaultdict(list)

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Make this thread's training part of the batch."""
        with self._lock:
            self._members += 1
        _current.lanes = self
        try:
            yield
        finally:
            _current.lanes = None
            with self._lock:
                self._members -= 1
                self._run_if_ready()

    def call(self, function: Callable, settings: Hashable, arguments: tuple) -> Any:
        leaves, structure = jax.tree.flatten(arguments)
        result: Future = Future()
        with self._lock:
            key = function, settings, structure, tuple((leaf.shape, leaf.dtype) for leaf in leaves)
            self._waiting[key].append((arguments, result))
            self._run_if_ready()
        return result.result()

    def _run_if_ready(self) -> None:
        if sum(map(len, self._waiting.values())) < self._members:
            return
        while self._waiting:
            (function, settings, *_), entries = self._waiting.popitem()
            calls, results = zip(*entries, strict=True)
            try:
                outputs = compiled(_stacked(function), settings)([*calls, *calls[:1] * (self.width - len(calls))])
            except Exception as error:  # Every waiting thread must hear of it, or it would wait for ever.
                for result in results:
                    result.set_exception(error)
            else:
                for result, output in zip(results, outputs, strict=False):
                    result.set_result(output)


def train(function: Callable, settings: Hashable, *arguments: Any) -> Any:
    """`function(settings, *arguments)`, compiled, and batched with other fits if this thread has joined some."""
    lanes = getattr(_current, "lanes", None)
    return lanes.call(function, settings, arguments) if lanes else compiled(function, settings)(*arguments)
