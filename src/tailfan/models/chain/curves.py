"""The second stage: from the corrected price and the volume to the return."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from tailfan.core.errors import FitError
from tailfan.core.model import Part
from tailfan.models.chain.leads import FEWEST_ROWS
from tailfan.models.chain.learners import Arrays, Learner, moments, scaled
from tailfan.models.gp import posterior
from tailfan.models.gp.model import FREE, SCEPTICAL
from tailfan.models.gp.posterior import Posterior

DOUBTFUL = replace(SCEPTICAL, least_noise=1000.0)


class Curve(Part, ABC):
    @abstractmethod
    def fit(self, inputs: np.ndarray, labels: np.ndarray, sides: np.ndarray, overlap: float, seed: int) -> Arrays:
        """`sides` is +1 or -1 where a label is only a bound; `overlap` rows are worth one independent outcome."""

    @abstractmethod
    def predict(self, arrays: Arrays, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The mean without limits, and the share of the variance that is doubt about it."""

    def residuals(
        self, arrays: Arrays, inputs: np.ndarray, labels: np.ndarray, sides: np.ndarray, seed: int
    ) -> np.ndarray:
        """The labels' errors, from which the forecast takes its shape."""
        return labels - self.predict(arrays, inputs)[0]


@dataclass(frozen=True)
class CensoredCurve(Curve):
    """The censored Gaussian process, on up to `rows` rows. Without `censoring`, a limit is taken for an outcome.

    Returns are nearly all noise, so the signal gets at most 0.1% of the variance unless more raises the log evidence by
    `surprise`.
    """

    censoring: bool = True
    rows: int = 500
    surprise: float = 10.0

    def fit(self, inputs: np.ndarray, labels: np.ndarray, sides: np.ndarray, overlap: float, seed: int) -> Arrays:
        size = int(np.clip(len(labels) / overlap, 3 * FEWEST_ROWS, self.rows))
        used, scaler = np.random.default_rng(seed).permutation(len(labels))[:size], moments(inputs)
        wildest = 5 * labels.std()
        data = scaled(inputs[used], scaler), labels[used].clip(-wildest, wildest), sides[used] * self.censoring
        if np.count_nonzero(data[2] == 0) < FEWEST_ROWS / 2:
            raise FitError("nearly every training price lay at a limit")
        sceptical, free = (posterior.fit(*data, search=search, seed=seed) for search in (DOUBTFUL, FREE))
        return scaler | (free if free.evidence > sceptical.evidence + self.surprise else sceptical).arrays()

    def predict(self, arrays: Arrays, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        fitted = Posterior.from_arrays(arrays)
        mean, latent = fitted.predict(scaled(inputs, arrays))
        return mean, latent / (latent + fitted.kernel.noise)

    def residuals(
        self, arrays: Arrays, inputs: np.ndarray, labels: np.ndarray, sides: np.ndarray, seed: int
    ) -> np.ndarray:
        """Where the price stopped at a limit, the error is a draw from what the process puts beyond it."""
        fitted, stopped = Posterior.from_arrays(arrays), np.flatnonzero(sides * self.censoring)
        errors, spread = labels - fitted.mean(scaled(inputs, arrays)), np.sqrt(fitted.kernel.noise) * sides[stopped]
        chances = log_ndtr(-errors[stopped] / spread) - np.random.default_rng(seed).exponential(size=len(stopped))
        errors[stopped] = -spread * ndtri_exp(chances)
        return errors


@dataclass(frozen=True)
class PlainCurve(Curve):
    """A `learner` that knows nothing of limits."""

    learner: Learner

    def fit(self, inputs: np.ndarray, labels: np.ndarray, sides: np.ndarray, overlap: float, seed: int) -> Arrays:
        wildest = 5 * labels.std()
        return self.learner.fit(inputs, labels.clip(-wildest, wildest), overlap, seed)[0]

    def predict(self, arrays: Arrays, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        return self.learner.predict(arrays, inputs), None
