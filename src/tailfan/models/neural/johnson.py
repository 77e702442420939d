"""The likelihood of the sound networks: Johnson's SU, which is skewed, fat-tailed and has closed-form quantiles.

A label is y = centre + width * (sinh(tail * z + skew) - sinh(skew)) / (tail * cosh(skew)) for a standard normal z, so
`centre` is its median and `width` the slope there. A network gives four free numbers per horizon, on the last axis,
and all zeros mean a typical share return of unit variance.
"""

import jax
import jax.numpy as jnp
import numpy as np

from tailfan.core import quantiles
from tailfan.core.model import Prediction

OUTPUTS = 4


def _parameters(outputs: jax.Array) -> tuple[jax.Array, ...]:
    centre, width, tail, skew = jnp.moveaxis(outputs, -1, 0)
    log_width = 2.0 * jnp.tanh(width / 2.0) - 0.2
    return 0.1 * centre, log_width, 0.1 + 0.9 * jax.nn.sigmoid(tail), jnp.tanh(0.3 * skew)


def log_density(outputs: jax.Array, labels: jax.Array) -> jax.Array:
    """log p(y) = log phi(z) + log dz/dy."""
    centre, log_width, tail, skew = _parameters(outputs)
    rise, fall = jnp.exp(skew), jnp.exp(-skew)
    slope = 0.5 * (rise + fall) * jnp.exp(-log_width)
    inner = (labels - centre) * tail * slope + 0.5 * (rise - fall)
    z = (jnp.arcsinh(inner) - skew) / tail
    return jnp.log(slope * jax.lax.rsqrt(1 + inner**2)) - 0.5 * z**2 - 0.5 * np.log(2 * np.pi)


def _moments(outputs: jax.Array) -> tuple[jax.Array, jax.Array]:
    centre, log_width, tail, skew = _parameters(outputs)
    unit, growth = jnp.exp(log_width) / (tail * jnp.cosh(skew)), jnp.exp(tail**2)
    mean = centre + unit * jnp.sinh(skew) * (jnp.sqrt(growth) - 1)
    return mean, unit**2 * (growth - 1) * (growth * jnp.cosh(2 * skew) + 1) / 2


def predictive(draws: jax.Array) -> jax.Array:
    """Sum up posterior draws (first axis) as a table with the model's share of its variance as a last column.

    The table has the shape of the average draw, and the mixture's mean and variance. By the law of total variance
    that is the mean of the draws' variances (market noise) plus the variance of their means (model uncertainty).
    """
    means, variances = _moments(draws)
    total = variances.mean(axis=0) + means.var(axis=0)
    average = draws.mean(axis=0)
    centre, log_width, tail, skew = (value[..., None] for value in _parameters(average))
    scores = quantiles.SCORES.astype(np.float32)
    table = centre + jnp.exp(log_width) * (jnp.sinh(tail * scores + skew) - jnp.sinh(skew)) / (tail * jnp.cosh(skew))
    mean, variance = _moments(average)
    table = means.mean(axis=0)[..., None] + (table - mean[..., None]) * jnp.sqrt(total / variance)[..., None]
    return jnp.concatenate([table, (means.var(axis=0) / total)[..., None]], axis=-1)


def as_prediction(summary: np.ndarray) -> Prediction:
    """The result of `predictive`, as a model returns it."""
    return Prediction(summary[..., :-1], summary[..., -1])
