"""What the tree models share: learners on halves of the calendar, each checked on the other half.

Trees find no direction in returns, so they learn the size of the move. They also learn their rows by heart, and
neighbouring rows share their labels, so how far to believe them is measured on whole blocks of dates that they never
saw. The same forecasts give the distribution its shape.
"""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
from scipy.optimize import nnls

from tailfan.core.model import Model, Prediction, State
from tailfan.core.windows import Examples, Windows
from tailfan.models import residuals

_CHECKED = 12_000
_BLOCK = 40
_SLOPE_SD = 0.5


class Committee(Model):
    """For scale-free features, and labels that are returns in units of their volatility."""

    @property
    @abstractmethod
    def pairs(self) -> int:
        """The number of ways to split the calendar in two."""

    @abstractmethod
    def grow(
        self, windows: Windows, targets: np.ndarray, halves: list[np.ndarray], rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """A learner of `targets` for each half, which is an array of positions."""

    @abstractmethod
    def votes(self, arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
        """Each learner's forecasts, as (learners, rows, targets)."""

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        train = residuals.without_halts(train)
        windows, rng, sizes = train.windows, np.random.default_rng(seed), residuals.sizes(train.labels)
        stamps, dates = np.unique(windows.origins, return_inverse=True)
        blocks = dates // max(1, min(max(_BLOCK, 4 * max(windows.horizons)), len(stamps) // 2))
        sides = np.array([rng.permutation(blocks.max() + 1) % 2 == 0 for _ in range(self.pairs)])
        sides = np.concatenate([sides, ~sides])
        # The next bar has causes of its own, such as a results day. Longer horizons share theirs.
        targets = np.column_stack([sizes[:, 0], sizes.mean(axis=1)])[:, : len(windows.horizons)]
        halves = [np.flatnonzero(side[blocks] | (len(stamps) == 1)) for side in sides]
        arrays = self.grow(windows, targets, halves, rng)
        checked = np.sort(rng.permutation(len(train))[:_CHECKED])
        unseen = ~sides[:, blocks[checked], None]
        votes = (self.votes(arrays, windows.pick(checked)) * unseen).sum(axis=0) / self.pairs
        # Labels that were drawn apart overlap less.
        worths = np.minimum(residuals.worth(train) * len(train) / len(checked), 1)
        slopes = _slopes(votes, sizes[checked], worths)
        shapes = residuals.shapes(train.labels[checked] / residuals.width(votes @ slopes), windows.horizons, worths)
        belief = {
            f"h{horizon}.belief": float(one) for horizon, one in zip(windows.horizons, slopes.sum(0), strict=True)
        }
        return State(arrays | {"slopes": slopes, "shapes": shapes}, {"examples": len(train), **belief})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        inputs = windows.latest()
        parts = (inputs[start : start + _CHECKED] for start in range(0, len(inputs), _CHECKED))
        votes = np.concatenate([self.votes(state.arrays, part).mean(axis=0, dtype=float) for part in parts])
        widths = residuals.width(votes @ state.arrays["slopes"])
        return Prediction(widths.astype(np.float32)[..., None] * state.arrays["shapes"].astype(np.float32))


def _slopes(votes: np.ndarray, sizes: np.ndarray, worths: np.ndarray) -> np.ndarray:
    """Ridge regressions of each horizon's sizes on the votes, as (targets, horizons). None is negative."""
    gram, prior = votes.T @ votes, np.eye(votes.shape[1]) * (sizes.var() + 1e-9) / _SLOPE_SD**2
    slopes = np.empty((votes.shape[1], len(worths)))
    for column, (each, moment) in enumerate(zip(worths, sizes.T @ votes, strict=True)):
        factor = np.linalg.cholesky(each * gram + prior)
        slopes[:, column] = nnls(factor.T, np.linalg.solve(factor, each * moment))[0]
    return slopes
