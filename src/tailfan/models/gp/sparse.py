"""Gaussian processes for the mean and the size of returns, seen through inducing points a minibatch at a time.

With the basis Φ of the inducing points, the best variational posterior (Titsias, 2009) needs only ΦΦᵀ and Φy. Those
are sums over minibatches, so one pass finds it exactly, in time linear in the rows and with no learning rate.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tailfan.core import quantiles
from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models import residuals
from tailfan.models.gp.inducing import Basis
from tailfan.models.gp.kernel import Kernel

_BATCH = 2048
_CLIP = 5.0
_RATIOS = np.logspace(-4, 1, 51)


@dataclass(frozen=True)
class SparseGP(Model):
    """For scale-free features, and labels that are returns in units of their volatility.

    The inducing points are `anchors` random rows. The kernel is an RBF whose length is `length` times the root of the
    number of features. Each horizon has a process for the label and one for its size, with the ratio of signal to
    noise that has the greatest evidence bound. For the label that is at most `drift`, unless more raises the bound by
    `surprise`. The residuals give the distribution its shape. A label at a price limit is taken as it stands.
    """

    anchors: int = 128
    length: float = 1.5
    drift: float = 0.003
    surprise: float = 12.0

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        train = residuals.without_halts(train)
        windows, worths, width = train.windows, residuals.worth(train), len(train.windows.horizons)
        chosen = np.random.default_rng(seed).choice(len(train), min(self.anchors, len(train)), replace=False)
        basis = self._basis(windows.pick(chosen).astype(float))
        labels = np.nan_to_num(train.labels.astype(float)).clip(-_CLIP, _CLIP)
        targets = np.hstack([labels, residuals.sizes(train.labels)])
        gram, moments = np.zeros((len(chosen), len(chosen))), np.zeros((len(chosen), 2 * width))
        for rows, values in _batches(basis, windows):
            gram += values @ values.T
            moments += values @ targets[rows]
        spectrum, rotation = np.linalg.eigh(gram)
        spectrum, moments = spectrum.clip(0)[:, None], rotation.T @ moments
        noises, weights = (targets**2).mean(axis=0) + 1e-9, np.tile(worths, 2)
        bounds = np.array(
            [evidence(ratio * weights, spectrum, moments, noises / weights, len(train)) for ratio in _RATIOS]
        )
        bounds[self.drift < _RATIOS, :width] -= self.surprise
        ratios = _RATIOS[bounds.argmax(axis=0)]
        precisions = spectrum + 1 / (ratios * weights)
        arrays = {
            "anchors": basis.anchors,
            "rotation": rotation,
            "weights": rotation @ (moments / precisions),
            "variances": (noises / weights / precisions)[:, :width],
            "signals": (ratios * noises)[:width],
        }
        fitted = np.concatenate([values.T @ arrays["weights"] for _, values in _batches(basis, windows)])
        errors = (train.labels - fitted[:, :width]) / residuals.width(fitted[:, width:])
        diagnostics: dict[str, float | str] = {"inference": "sparse", "rows": len(train), "anchors": len(chosen)}
        for horizon, mean, size in zip(windows.horizons, *ratios.reshape(2, -1).tolist(), strict=True):
            diagnostics |= {f"h{horizon}.signal_to_noise": mean, f"h{horizon}.size_signal_to_noise": size}
        return State(arrays | {"shapes": residuals.shapes(errors, windows.horizons, worths)}, diagnostics)

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        arrays = state.arrays
        parts = [_latent(arrays, values) for _, values in _batches(self._basis(arrays["anchors"]), windows)]
        mean, size, latent = np.hsplit(np.concatenate(parts), 3)
        noise = (residuals.width(size) * quantiles.deviation(arrays["shapes"])) ** 2
        widths = residuals.width(size) * np.sqrt(1 + latent / noise)
        return Prediction(mean[..., None] + widths[..., None] * arrays["shapes"], latent / (latent + noise))

    def _basis(self, anchors: np.ndarray) -> Basis:
        return Basis.at(Kernel(self.length * np.sqrt([anchors.shape[1]]), 1.0, 0.0), anchors)


def evidence(ratio: np.ndarray, spectrum: np.ndarray, moments: np.ndarray, noise: np.ndarray, rows: int) -> np.ndarray:
    """`inducing.bound` less its value with no signal, from the eigenvalues of ΦΦᵀ and from Φy along their vectors."""
    fit = moments**2 / (noise * (spectrum + 1 / ratio)) - np.log1p(ratio * spectrum)
    return 0.5 * (fit.sum(axis=0) - ratio * (rows - spectrum.sum()))


def _batches(basis: Basis, windows: Windows) -> Iterator[tuple[slice, np.ndarray]]:
    """Positions among the windows, and the basis there."""
    end = 0
    for history in windows.histories:
        for start in range(0, len(history.rows), _BATCH):
            inputs = history.features[history.rows[start : start + _BATCH]].astype(float)
            yield slice(end, end := end + len(inputs)), basis(inputs)


def _latent(arrays: Mapping[str, np.ndarray], values: np.ndarray) -> np.ndarray:
    """Side by side: the means of the labels and of their sizes, and the variances of the first."""
    unexplained = np.maximum(1 - (values**2).sum(axis=0), 0)[:, None] * arrays["signals"]
    variances = (values.T @ arrays["rotation"]) ** 2 @ arrays["variances"] + unexplained
    return np.hstack([values.T @ arrays["weights"], variances])
