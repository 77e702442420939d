"""A complete way to forecast, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from tailfan.core.model import Feature, Model, Part, Target


@dataclass(frozen=True)
class Member(Part):
    """A model with its inputs and target.

    `pooled` fits one model to all symbols, and not one to each. `window` is the number of bars that the model sees at
    an origin. `market` names columns whose average over the panel, on the day before, is a further input to daily bars.
    `validation` is the latest share of the training period that is held out. `history` is the number of bars that a
    symbol needs for its first forecast. `weight` is its share of a blend: one number, or values at horizons of 1, 5
    and 20 bars to interpolate between. `compact` keeps the features in half precision, which suits those of order 1
    and halves the memory; such a member must forecast from its windows alone. `seed` is added to the run's, so that one
    run can repeat a fit.
    """

    model: Model
    features: tuple[Feature, ...]
    target: Target
    pooled: bool = False
    window: int = 1
    market: tuple[str, ...] = ()
    validation: float = 0.0
    history: int = 100
    weight: float | tuple[float, float, float] = 1.0
    compact: bool = False
    seed: int = 0

    @cached_property
    def unweighted(self) -> "Member":
        """What is fitted, whichever blend it is part of."""
        return replace(self, weight=1.0)


@dataclass(frozen=True)
class Calibration(Part):
    """Settings of the online calibration.

    Outcomes lose half their weight in `half_life` days. `trust` is the number of independent outcomes that the
    uncalibrated model is worth. A run starts with `warm_up` days of forecasts that only feed the calibration.
    """

    half_life: float = 240.0
    trust: float = 300.0
    warm_up: int = 365


@dataclass(frozen=True)
class Recipe(Part):
    """Members whose quantiles are averaged by weight, and then calibrated.

    `tuned_until` is the last date, as 2015-01-31, whose prices helped to choose the settings.
    """

    name: str
    members: tuple[Member, ...]
    calibration: Calibration | None = None
    tuned_until: str | None = None


def distinct_members(recipes: Iterable[Recipe]) -> list[Member]:
    """What is fitted for these recipes: a member that several share comes once."""
    return list(dict.fromkeys(member.unweighted for recipe in recipes for member in recipe.members))
