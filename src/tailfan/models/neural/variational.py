"""Bayes by Backprop: weights with an independent Gaussian posterior each. The arrays may be NumPy's or JAX's."""

from typing import Any, NamedTuple

import numpy as np

Array = Any


class Layer(NamedTuple):
    """The posterior N(mean, exp(log_sd)^2)."""

    mean: Array
    log_sd: Array


def draw(layer: Layer, noise: Array) -> Array:
    """One set of weights from the posterior, given standard normal noise of the layer's shape."""
    return layer.mean + layer.log_sd.__array_namespace__().exp(layer.log_sd) * noise


def dense(weights: Array, inputs: Array) -> Array:
    """A dense layer, with the bias in the last row of `weights`. Leading axes of `weights` are draws."""
    return inputs @ weights[:-1] + weights[-1] if weights.ndim == 2 else inputs @ weights[:, :-1] + weights[:, -1:]


def paired_noise(rng: np.random.Generator, draws: int, size: int) -> np.ndarray:
    """Standard normal rows in opposite pairs, which cancels most of the error of a small sample."""
    half = rng.standard_normal(((draws + 1) // 2, 1, size), np.float32)
    return np.concatenate([half, -half], axis=1).reshape(-1, size)


def sparse_divergence(layer: Layer, freedom: float) -> Array:
    """A bound on the KL divergence from a hierarchical prior, up to a constant.

    Each weight is N(0, v) with its own inverse-gamma v, which makes a Student-t. With the best posterior of v put
    in, the bound is the sum of (freedom + 1) / 2 * log(1 + (mean^2 + sd^2) / freedom) - log(sd).
    """
    xp = layer.log_sd.__array_namespace__()
    return ((freedom + 1) / 2 * xp.log1p((layer.mean**2 + xp.exp(2 * layer.log_sd)) / freedom) - layer.log_sd).sum()
