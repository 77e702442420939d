"""The Gaussian process as a model: on whole windows as the daily paper has it, and on recent returns."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import FitError, InputError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.seeds import derive
from tailfan.core.windows import Examples, Windows
from tailfan.models.gp import posterior
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.posterior import MOST_ROWS, Posterior
from tailfan.models.gp.search import Search
from tailfan.models.gp.sparse import SparseGP

FEWEST_ROWS = 10
# At lengths well under the distance between rows, signal cannot be told from noise.
SCEPTICAL = Search(restarts=0, restart_rows=200, rows=None, tolerance=0.1, shortest=1.0, least_noise=100.0)
FREE = replace(SCEPTICAL, shortest=0.5, least_noise=1e-3)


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
            if not np.isfinite(train.labels[:, column]).any():
                raise FitError(
                    f"no outcome at a horizon of {horizon} is known yet for a Gaussian process to learn from"
                )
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
        if np.count_nonzero(train.censored[known, column] == 0) < FEWEST_ROWS:
            raise FitError(f"paper-gp needs at least {FEWEST_ROWS} known outcomes to learn from")
        data = self.inputs(train.windows)[known], train.labels[known, column], train.censored[known, column]
        return posterior.fit(*data, search=Search(restarts=self.restarts, restart_rows=500, rows=None), seed=seed)


@dataclass(frozen=True)
class RecentGP(HorizonGP):
    """The same kernel on the latest features, for returns in units of their volatility.

    It learns from labels that do not overlap, since overlapping ones share their noise and a
    process would take that for signal. Labels are held within `clip` times their root mean square, so that one crash
    does not move the mean. Returns are nearly all noise, so the signal gets at most 1% of the variance unless more
    raises the log evidence by `surprise`. The kernel is then scaled to the mean square of all labels, drawn towards
    1 with the weight of `trust` independent ones.

    Exact inference is cubic, so with more than `rows` such labels it hands all of them to `sparse`. The diagnostic
    "inference" says which it was.
    """

    rows: int = 1000
    clip: float = 5.0
    surprise: float = 12.0
    trust: float = 20.0
    sparse: SparseGP = field(default_factory=SparseGP)

    def inputs(self, windows: Windows) -> np.ndarray:
        return windows.latest()

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        if max(len(_apart(train, column)) for column in range(train.labels.shape[1])) > min(self.rows, MOST_ROWS):
            return self.sparse.fit(train, validation, seed)
        state = super().fit(train, validation, seed)
        return replace(state, diagnostics={"inference": "exact", **state.diagnostics})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        if "anchors" in state.arrays:
            return self.sparse.predict(state, windows, seed)
        return super().predict(state, windows, seed)

    def learn(self, train: Examples, column: int, seed: int) -> Posterior:
        used, labels = _apart(train, column), train.labels[:, column]
        bound = self.clip * np.sqrt(np.nanmean(labels**2))
        labels, inputs = labels.clip(-bound, bound), self.inputs(train.windows)[used]
        data = inputs, labels[used], train.censored[used, column]
        independent = np.isfinite(labels).sum() / train.windows.horizons[column]
        scale = (independent * np.nanmean(labels**2) + self.trust) / (independent + self.trust)
        kernel = Kernel(np.sqrt([inputs.shape[1]]), 1 / SCEPTICAL.least_noise, 1.0)
        if np.count_nonzero(data[2] == 0) >= FEWEST_ROWS:
            sceptical, free = (posterior.fit(*data, search=search, seed=seed) for search in (SCEPTICAL, FREE))
            kernel = (free if free.evidence > sceptical.evidence + self.surprise else sceptical).kernel
            scale /= np.mean(labels[used] ** 2)
        return posterior.condition(Kernel(kernel.lengths, kernel.signal * scale, kernel.noise * scale), *data)


def _apart(train: Examples, column: int) -> np.ndarray:
    """Each symbol's last known label and those before it that do not overlap, as positions in order of time."""
    windows, known = train.windows, np.flatnonzero(np.isfinite(train.labels[:, column]))
    symbols, bars = windows.symbols[known], np.concatenate([history.rows for history in windows.histories])[known]
    last = bars[np.searchsorted(symbols, symbols, side="right") - 1]
    apart = known[(last - bars) % windows.horizons[column] == 0]
    return apart[np.argsort(windows.origins[apart], kind="stable")]
