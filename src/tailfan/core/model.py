"""The interfaces that a recipe is assembled from: model, feature and target."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.forecast import returns_ahead
from tailfan.core.windows import Examples, Windows


class Part:
    """Frozen settings that a recipe names by class. Each leaf is a frozen dataclass of plain values and parts."""

    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.__name__] = cls


@dataclass(frozen=True, eq=False)
class State:
    """All that a fit learned, as named arrays, and figures about the fit for people to read."""

    arrays: Mapping[str, np.ndarray]
    diagnostics: Mapping[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Prediction:
    """Quantile tables of the labels, as (windows, horizons, levels).

    `model_share` is the part of each variance that is model uncertainty, as (windows, horizons). `notes` are
    cautions for the user.
    """

    quantiles: np.ndarray
    model_share: np.ndarray | None = None
    notes: tuple[str, ...] = ()


class Model(Part, ABC):
    """Fits and predicts. Calls may run side by side in threads."""

    @property
    def accelerated(self) -> bool:
        """Whether it trains in JAX, where many fits can share a GPU."""
        return False

    @abstractmethod
    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        """Learn from `train`, or raise `FitError`. `validation` is the later part, where the recipe holds one out."""

    @abstractmethod
    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        """Forecast each window. Its result must not depend on which other windows are asked for."""


class Network(Model, ABC):
    """A model that trains in JAX."""

    @property
    def accelerated(self) -> bool:
        return True


class Feature(Part, ABC):
    """Turns bars into model inputs. `reads` names the options whose inputs it uses: "--with", "--events" or "--nmp"."""

    reads: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def columns(self, bars: Bars, horizons: tuple[int, ...]) -> dict[str, np.ndarray]:
        """Named columns with a value per bar, each from that bar and earlier ones alone.

        Leading NaNs mark a warm-up, and those rows are not used; a later NaN reaches the model as 0. A column that
        only some symbols of a pool have is 0 for the others.
        """


class Target(Part, ABC):
    """What a model learns to predict, and the way back from that to the outcome."""

    quantity: ClassVar[str] = "return"

    def outcomes(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        """What is forecast from each bar at each horizon."""
        return returns_ahead(bars, horizons)

    @abstractmethod
    def scale(self, bars: Bars, horizons: tuple[int, ...]) -> np.ndarray:
        """What `encode` and `decode` need at each bar and horizon, from that bar and earlier ones alone."""

    def encode(self, outcomes: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Outcomes as labels."""
        return outcomes / scale

    def decode(self, labels: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Labels as outcomes. It must be increasing, so that it maps quantiles to quantiles."""
        return labels * scale
