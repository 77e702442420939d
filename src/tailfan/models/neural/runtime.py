"""JAX set-up shared by the networks: the compilation cache, and shapes that let it hit."""

from collections.abc import Callable

import jax
import numpy as np
from platformdirs import user_cache_path

if jax.config.values["jax_compilation_cache_dir"] is None:
    jax.config.update("jax_compilation_cache_dir", str(user_cache_path("tailfan") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.0)
if jax.config.values["jax_default_matmul_precision"] is None:
    # A GPU would otherwise multiply with ten bits of precision, and disagree with a CPU.
    jax.config.update("jax_default_matmul_precision", "highest")


def pad_rows(array: np.ndarray, rows: int) -> np.ndarray:
    """`array` with zero rows added to make `rows`."""
    return np.pad(array, [(0, rows - len(array))] + [(0, 0)] * (array.ndim - 1))


def in_chunks(function: Callable[[np.ndarray], jax.Array], inputs: np.ndarray, size: int) -> np.ndarray:
    """Apply a row-wise function `size` rows at a time, so that it compiles once and no row affects another."""
    parts = [function(pad_rows(inputs[start : start + size], size)) for start in range(0, len(inputs), size)]
    return np.concatenate(parts)[: len(inputs)]
