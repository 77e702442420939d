"""Random numbers cheap enough to draw inside a training step: a hash of a key and each element's position.

On a CPU, JAX's own generators cost more than a step of these small networks. A key here is any 32-bit integer.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np


def _mix(word: jax.Array) -> jax.Array:
    """MurmurHash3's finaliser: a bijection in which every input bit affects every output bit."""
    word = (word ^ word >> 16) * np.uint32(0x85EBCA6B)
    word = (word ^ word >> 13) * np.uint32(0xC2B2AE35)
    return word ^ word >> 16


def bits(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    """Uniform 32-bit integers, which can serve as further keys."""
    position = jax.lax.iota(np.uint32, math.prod(shape)).reshape(shape)
    return _mix(_mix(position + key) ^ key * np.uint32(0x9E3779B9))


def dropout(key: jax.Array, shape: tuple[int, ...], rate: float) -> jax.Array:
    """A mask that is 0 with probability `rate`, and has a mean of 1."""
    return jnp.where(bits(key, shape) >= np.uint32(rate * 2**32), np.float32(1 / (1 - rate)), np.float32(0))
