"""The daily paper's way from Monte Carlo passes to a forecast."""

import numpy as np

from tailfan.core import quantiles
from tailfan.core.model import Prediction


def from_passes(passes: np.ndarray, noise: np.ndarray | float) -> Prediction:
    """Gaussians with the mean and variance of the last axis (equation 7), plus a variance of observation `noise`.

    The model's share of the variance is known only where there are both several passes and noise.
    """
    spread = passes.var(axis=-1, dtype=float)
    share = spread / (spread + noise) if passes.shape[-1] > 1 and np.all(noise) else None
    return Prediction(quantiles.gaussian(passes.mean(axis=-1, dtype=float), np.sqrt(spread + noise)), share)
