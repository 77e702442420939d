"""The Gaussian process as a model: on whole windows as the daily paper has it, and on recent returns."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import FitError, InputError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.seeds import derive
from tailfan.core.windows import Examples, Windows
from tailfan.models.gp import posterior
from tailfan.models.gp.posterior import MOST_ROWS, Posterior
from tailfan.models.gp.search import Search

FEWEST_ROWS = 3


class HorizonGP(Model):
    """One zero-mean process for each horizon. Its forecast is N(mean, latent variance + noise)."""

    @abstractmethod
    def inputs(self, windows: Windows) -> np.ndarray:
        """A row for each window."""

    @abstractmethod
    def learn(self, train: Examples, column: int, seed: int) -> Posterior:
        """The process for the horizon in one column of the labels."""

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        arrays: dict[str, np.ndarray] = {}
        diagnostics: dict[str, float | str] = {}
        for column, horizon in enumerate(train.windows.horizons):
            if np.count_nonzero(np.isfinite(train.labels[:, column]) & (train.censored[:, column] == 0)) < FEWEST_ROWS:
                raise FitError(f"too few known outcomes at a horizon of {horizon} for a Gaussian process")
            fitted = self.learn(train, column, derive(seed, horizon))
            figures = {
                "rows": len(fitted.weights),
                "length": fitted.kernel.lengths[0],
                "signal": fitted.kernel.signal,
                "noise": fitted.kernel.noise,
                "log_likelihood": fitted.evidence,
            }
            arrays |= {f"h{horizon}.{name}": array for name, array in fitted.arrays().items()}
            diagnostics |= {f"h{horizon}.{name}": float(figure) for name, figure in figures.items()}
        return State(arrays, diagnostics)

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        inputs = self.inputs(windows)
        mean, latent, total = np.empty((3, len(windows), len(windows.horizons)))
        for column, horizon in enumerate(windows.horizons):
            fitted = Posterior.from_arrays({k.removeprefix(f"h{horizon}."): v for k, v in state.arrays.items()})
            mean[:, column], latent[:, column] = fitted.predict(inputs)
            total[:, column] = latent[:, column] + fitted.kernel.noise
        return Prediction(quantiles.gaussian(mean, np.sqrt(total)), latent / total)


@dataclass(frozen=True)
class ExactGP(HorizonGP):
    """RBF plus white noise on every flattened window, with the kernel of greatest evidence on all of them.

    It refuses more than 6,000 windows.
    """

    restarts: int = 5

    def inputs(self, windows: Windows) -> np.ndarray:
        return windows.sequences().reshape(len(windows), -1)

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        if len(train) > MOST_ROWS:
            raise InputError(
                f"paper-gp takes at most {MOST_ROWS:,} training rows, since its cost is cubic, and was given "
                f"{len(train):,}: use --model gp"
            )
        return super().fit(train, validation, seed)

    def learn(self, train: Examples, column: int, seed: int) -> Posterior:
        known = np.isfinite(train.labels[:, column])
        data = self.inputs(train.windows)[known], train.labels[known, column], train.censored[known, column]
        return posterior.fit(*data, search=Search(restarts=self.restarts, restart_rows=500, rows=None), seed=seed)


@dataclass(frozen=True)
class RecentGP(HorizonGP):
    """The same kernel on the latest features, for returns in units of their volatility.

    It learns from the latest `rows` labels that do not overlap, since overlapping ones share their noise and a
    process would take that for signal. Labels are held within `clip` times their root mean square, so that one crash
    does not move the mean. `shortest` and `least_noise` bound the search as in `Search`: at shorter lengths the
    signal cannot be told from noise, and returns are known to be mostly noise.
    """

    rows: int = 1000
    clip: float = 5.0
    shortest: float = 1.0
    least_noise: float = 20.0

    def inputs(self, windows: Windows) -> np.ndarray:
        return windows.latest()

    def learn(self, train: Examples, column: int, seed: int) -> Posterior:
        windows = train.windows
        known = np.flatnonzero(np.isfinite(train.labels[:, column]))
        symbols, bars = windows.symbols[known], np.concatenate([history.rows for history in windows.histories])[known]
        last = bars[np.searchsorted(symbols, symbols, side="right") - 1]
        apart = known[(last - bars) % windows.horizons[column] == 0]
        used = apart[np.argsort(windows.origins[apart], kind="stable")][-self.rows :]
        if np.count_nonzero(train.censored[used, column] == 0) < FEWEST_ROWS:
            raise FitError(f"too little history for a Gaussian process at a horizon of {windows.horizons[column]}")
        labels = train.labels[used, column]
        bound = self.clip * np.sqrt(np.mean(labels**2))
        search = Search(restarts=0, rows=None, tolerance=0.05, shortest=self.shortest, least_noise=self.least_noise)
        data = self.inputs(windows)[used], labels.clip(-bound, bound), train.censored[used, column]
        return posterior.fit(*data, search=search, seed=seed)
