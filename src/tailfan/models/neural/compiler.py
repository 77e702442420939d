"""Compiling loops of many small operations so that they run fast on a CPU."""

from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import TypeVar

import jax

from tailfan.models.neural import runtime  # noqa: F401 (turns on the compilation cache)

Tree = TypeVar("Tree")

# Operations of a few microseconds lose by being split over threads, and by YNNPACK's set-up for each product. Without
# the barrier expander, barriers last until fusion: see `apart`. XLA would abort on meeting one in a tiny loop that it
# had hoisted into a single kernel, so that pass is off too.
_CPU: dict = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander,small-while-loop-hoisting",
}


def apart(values: Tree) -> Tree:
    """The same values, computed by a kernel of their own.

    XLA otherwise repeats the work in every kernel that reads them, and does not vectorise a kernel that has taken in
    a loop's slice or a concatenation.
    """
    return jax.lax.optimization_barrier(values)


@cache
def _options() -> dict:
    """The tuning for this device. It changes speed alone, so a release of XLA that has dropped it runs without."""
    if jax.default_backend() != "cpu":
        return {}
    try:
        jax.jit(apart).lower(0.0).compile(_CPU)
    except jax.errors.JaxRuntimeError:
        return {}
    return _CPU


@cache
def compiled(function: Callable, settings: Hashable) -> Callable:
    """`function` with `settings` as its first argument, compiled once for each shape of the others."""
    return jax.jit(partial(function, settings), compiler_options=_options())
