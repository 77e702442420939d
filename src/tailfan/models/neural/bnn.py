"""The sound Bayesian network: Bayes by Backprop with a Johnson SU likelihood at every horizon.

Weights are held in units of their prior's scale, in one flat vector. The prior is centred on "the trailing
volatility is right", and the ELBO weighs it against the true number of examples, so a short history moves the
forecast little and a large panel moves it a lot. Only fitting needs JAX.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.model import Network, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models.neural import johnson, variational
from tailfan.models.neural.variational import Array, Layer

_CHUNK = 1024
_FEW_ROWS = 12_800


@dataclass(frozen=True)
class Architecture:
    """A linear layer plus a ReLU network. Each horizon adds its own outputs to shared ones; drift grows as sqrt(h)."""

    inputs: int
    hidden: tuple[int, ...]
    horizons: int

    @property
    def shapes(self) -> list[tuple[int, int]]:
        outputs = johnson.OUTPUTS * (1 + self.horizons)
        return [(a + 1, b) for a, b in [(self.inputs, outputs), *pairwise((self.inputs, *self.hidden, outputs))]]

    def outputs(self, weights: Array, horizons: Array, inputs: Array) -> Array:
        """The likelihood's parameters, for one set of weights or for each of several."""
        edges = pairwise(np.cumsum([0, *(rows * columns for rows, columns in self.shapes)]))
        spans = zip(edges, self.shapes, strict=True)
        linear, *hidden, last = (weights[..., a:b].reshape(*weights.shape[:-1], *shape) for (a, b), shape in spans)
        units = inputs
        for layer in hidden:
            units = variational.dense(layer, units).clip(min=0)
        outputs = variational.dense(linear, inputs) + variational.dense(last, units)
        outputs = outputs.reshape(*outputs.shape[:-1], -1, johnson.OUTPUTS)
        return outputs[..., 1:, :] + outputs[..., :1, :] * horizons[:, None] ** np.array([0.5, 0, 0, 0], np.float32)

    def loss(self, posterior: Layer, constants: tuple, batch: tuple) -> Array:
        """The negative ELBO per example. Labels h bars ahead overlap h times, so each counts for 1 / h."""
        (centre, scale, horizons, count), (inputs, labels, known, noise) = constants, batch
        outputs = self.outputs(centre + scale * variational.draw(posterior, noise), horizons, inputs)
        fit = (johnson.log_density(outputs, labels) * known / horizons).sum() / len(inputs)
        return variational.sparse_divergence(posterior, 2.0) / count - fit


@dataclass(frozen=True)
class BayesianNetwork(Network):
    """A mean-field Gaussian posterior over the weights, fitted by Adam steps of `batch` rows.

    A short history takes `steps` of them, and a panel more in proportion to its rows, up to four times as many.
    `linear_sd`, `hidden_sd` and `output_sd` are the prior's scales: of the linear layer, of the hidden layers (over
    He's) and of the last layer. Its tails are heavy, so that an input which matters is free and one of noise is
    shut off. `leanings` moves its centre: each is an input's name with its effect on the median 1 and 5 bars ahead,
    in tenths of a deviation. Effects on the median fade once they are known, so only the share `conviction` of what
    was learned about it is carried forward. `draws` sets of weights make a forecast.
    """

    hidden: tuple[int, ...] = (16,)
    steps: int = 400
    batch: int = 256
    rate: float = 0.06
    draws: int = 16
    linear_sd: float = 0.035
    hidden_sd: float = 0.5
    output_sd: float = 0.06
    conviction: float = 0.7
    leanings: tuple[tuple[str, float, float], ...] = ()

    def _network(self, windows: Windows) -> Architecture:
        return Architecture(len(windows.names), self.hidden, len(windows.horizons))

    def _prior(self, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        """Each weight's centre and scale. Lasting drift is hard to predict, and horizons mostly agree on the shape."""
        first, *hidden, last = self._network(windows).shapes
        freedom = np.array([0.3, 1.0, 2.0, 2.0] + [2.5, 0.4, 0.8, 0.8] * len(windows.horizons))
        linear, centre = np.full(first, self.linear_sd) * freedom, np.zeros(first)
        linear[-1] = [0.3, 0.25, 0.5, 0.5] + [0.2, 0.12, 0.3, 0.3] * len(windows.horizons)
        for name, *effects in self.leanings:
            if name in windows.names:
                own = centre[windows.names.index(name), johnson.OUTPUTS :: johnson.OUTPUTS]
                own[:] = np.interp(windows.horizons, (1, 5, 20), (*effects, 0))
        inner = [np.full(shape, self.hidden_sd * np.sqrt(2 / shape[0])) for shape in hidden]
        scale = np.concatenate([layer.ravel() for layer in (linear, *inner, np.full(last, self.output_sd) * freedom)])
        return np.pad(centre.ravel(), (0, len(scale) - centre.size)).astype(np.float32), scale.astype(np.float32)

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        from tailfan.models.neural.descent import STRIDE, descend

        network, rng = self._network(train.windows), np.random.default_rng(seed)
        centre, scale = self._prior(train.windows)
        mean = rng.standard_normal(len(scale), np.float32)
        mean[: math.prod(network.shapes[0])] = mean[-math.prod(network.shapes[-1]) :] = 0
        steps = math.ceil(self.steps * np.clip(len(train) / _FEW_ROWS, 1, 4) / STRIDE) * STRIDE
        rows = rng.choice(len(train), min(len(train), steps * self.batch), replace=False)
        labels = train.labels[rows].astype(np.float32)
        columns = train.windows.pick(rows), np.nan_to_num(labels), np.isfinite(labels).astype(np.float32)
        strides = (
            (*(column.take(order, axis=0) for column in columns), variational.paired_noise(rng, STRIDE, len(scale)))
            for order in np.resize(np.arange(len(rows)), (steps // STRIDE, STRIDE, self.batch))
        )
        rates = self.rate * np.minimum(np.arange(1, steps + 1) / 20, np.linspace(1, 0, steps))
        constants = centre, scale, np.array(train.windows.horizons, np.float32), np.float32(len(rows))
        posterior, loss = descend(network, Layer(mean, np.full_like(mean, np.log(0.3))), constants, rates, strides)
        if not np.isfinite(posterior).all():
            raise FitError("the network's training diverged")
        arrays = {"mean": centre + scale * posterior.mean, "sd": scale * np.exp(posterior.log_sd)}
        return State(arrays, {"examples": len(train), "elbo": -loss})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        mean, sd = state.arrays["mean"], state.arrays["sd"]
        draws = mean + sd * variational.paired_noise(np.random.default_rng(seed), self.draws, len(mean))
        network, horizons, inputs = self._network(windows), np.array(windows.horizons, np.float32), windows.latest()
        tables = []
        for start in range(0, len(inputs), _CHUNK):
            outputs = network.outputs(draws, horizons, inputs[start : start + _CHUNK])
            outputs[..., 0] -= (1 - self.conviction) * outputs[..., 0].mean(axis=0)
            tables.append(johnson.predictive(outputs))
        return johnson.as_prediction(np.concatenate(tables))
