"""The likelihood of the sound networks: Johnson's SU, which is skewed, fat-tailed and has closed-form quantiles.

A label is y = centre + width * (sinh(tail * z + skew) - sinh(skew)) / (tail * cosh(skew)) for a standard normal z, so
`centre` is its median and `width` the slope there. A network gives four free numbers per horizon, on the last axis,
and all zeros mean a typical share return of unit variance. The arrays may be NumPy's or JAX's.
"""

import math

import numpy as np

from tailfan.core import quantiles
from tailfan.core.model import Prediction
from tailfan.models.neural.variational import Array

OUTPUTS = 4


def _parameters(outputs: Array) -> tuple[Array, ...]:
    xp = outputs.__array_namespace__()
    centre, width, tail, skew = xp.moveaxis(outputs, -1, 0)
    return 0.1 * centre, 2 * xp.tanh(width / 2) - 0.2, 0.55 + 0.45 * xp.tanh(tail / 2), xp.tanh(0.3 * skew)


def log_density(outputs: Array, labels: Array) -> Array:
    """log p(y) = log phi(z) + log dz/dy."""
    xp, (centre, log_width, tail, skew) = outputs.__array_namespace__(), _parameters(outputs)
    rise, fall = xp.exp(skew), xp.exp(-skew)
    slope = 0.5 * (rise + fall) * xp.exp(-log_width)
    inner = (labels - centre) * tail * slope + 0.5 * (rise - fall)
    z = (xp.asinh(inner) - skew) / tail
    return xp.log(slope / xp.sqrt(1 + inner**2)) - 0.5 * z**2 - 0.5 * math.log(2 * math.pi)


def _moments(outputs: Array) -> tuple[Array, Array]:
    xp, (centre, log_width, tail, skew) = outputs.__array_namespace__(), _parameters(outputs)
    unit, growth = xp.exp(log_width) / (tail * xp.cosh(skew)), xp.exp(tail**2)
    mean = centre + unit * xp.sinh(skew) * (xp.sqrt(growth) - 1)
    return mean, unit**2 * (growth - 1) * (growth * xp.cosh(2 * skew) + 1) / 2


def predictive(draws: Array) -> Array:
    """Sum up posterior draws (first axis) as a table with the model's share of its variance as a last column.

    The table has the shape of the average draw, and the mixture's mean and variance. By the law of total variance
    that is the mean of the draws' variances (market noise) plus the variance of their means (model uncertainty).
    """
    xp, (means, variances), average = draws.__array_namespace__(), _moments(draws), draws.mean(axis=0)
    doubt = means.var(axis=0)
    total = variances.mean(axis=0) + doubt
    (centre, log_width, tail, skew), (mean, variance) = _parameters(average), _moments(average)
    stretch = xp.sqrt(total / variance)
    slope = stretch * xp.exp(log_width) / (tail * xp.cosh(skew))
    shift = means.mean(axis=0) + stretch * (centre - mean) - slope * xp.sinh(skew)
    curve = xp.sinh(tail[..., None] * quantiles.SCORES.astype(np.float32) + skew[..., None])
    return xp.concat([shift[..., None] + slope[..., None] * curve, (doubt / total)[..., None]], axis=-1)


def as_prediction(summary: np.ndarray) -> Prediction:
    """The result of `predictive`, as a model returns it."""
    return Prediction(summary[..., :-1], summary[..., -1])
