"""Correcting the market prediction's errors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tailfan.core.errors import InputError
from tailfan.core.model import Part
from tailfan.core.seeds import derive
from tailfan.models.chain.leads import Leads, under, within
from tailfan.models.chain.learners import Arrays, Learner

Error = Literal["price", "variance"]
FEWEST_HIGH = 200
CLIP = 0.002
# The number of neighbouring bars whose errors in volatility are worth one independent error.
CLUSTER = {"short": 2.0, "long": 4.0, "high": 20.0}


@dataclass(frozen=True)
class Correction(Part):
    """Learns an error of the prediction, with one `learner` for leads up to `hours` and one for longer leads.

    The latest bars are inputs at the short leads only. Without `history`, no past bar is an input at any lead. Where
    the predicted `high` ("price" or "volatility", or "none") is above its training `quantile`, a separate learner
    adds what the others get wrong there.
    """

    learner: Learner
    hours: float = 3.0
    history: bool = True
    high: str = "price"
    quantile: float = 0.8

    def __post_init__(self) -> None:
        if self.high not in ("price", "volatility", "none"):
            raise InputError(f"--high {self.high!r} must be price, volatility or none")

    def fit(self, leads: Leads, error: Error, seed: int) -> tuple[Arrays, np.ndarray]:
        """The state, and the correction of each row out of sample."""
        labels = (leads["_miss"] if error == "variance" else leads["_label"] - leads["nmp return"]).astype(float)
        # The median is taken out, and the rest held in, so that a few wild bars do not set the correction.
        centre = float(np.median(labels)) if error == "variance" else 0.0
        left = np.clip(labels - centre, *np.quantile(labels - centre, [CLIP, 1 - CLIP]))
        threshold = np.quantile(self._height(leads), self.quantile)
        arrays, total = {"centre": np.array([centre]), "threshold": np.array([threshold])}, np.zeros(len(leads))
        for name, rows, inputs in self._subsets(leads, threshold):
            if len(rows) > (FEWEST_HIGH if name == "high" else 0):
                # Every horizon forecasts each bar again, and a return shares its bars with its neighbours'.
                horizons = np.unique(leads["_horizon"][rows])
                overlap = len(horizons) * (horizons.mean() if error == "price" else CLUSTER[name])
                data = leads.where(rows).matrix(inputs), (left - total)[rows]
                state, held_out = self.learner.fit(*data, overlap, derive(seed, error, name))
                arrays |= under(name, state)
                total[rows] += held_out
        return arrays, centre + total

    def predict(self, arrays: Arrays, leads: Leads) -> np.ndarray:
        total = np.full(len(leads), arrays["centre"][0])
        for name, rows, inputs in self._subsets(leads, arrays["threshold"][0]):
            if len(rows) and (state := within(name, arrays)):
                total[rows] += self.learner.predict(state, leads.where(rows).matrix(inputs))
        return total

    def relevances(self, arrays: Arrays, leads: Leads) -> dict[str, float]:
        """Each input's share of the relevance at the shortest leads, where the learner measures it."""
        for name, _, inputs in self._subsets(leads, np.inf):
            if f"{name}.relevances" in arrays:
                return dict(zip(inputs, arrays[f"{name}.relevances"].tolist(), strict=True))
        return {}

    def _height(self, leads: Leads) -> np.ndarray:
        return leads["_volatility"] if self.high == "volatility" else leads["_level"] + leads["_price"]

    def _subsets(self, leads: Leads, threshold: float) -> list[tuple[str, np.ndarray, list[str]]]:
        short, past = leads["_hours"] <= self.hours, () if self.history else ("latest", "recent")
        high = (self._height(leads) > threshold) & (self.high != "none")
        usual = leads.inputs(("latest", *past))
        subsets = ("short", short, leads.inputs(past)), ("long", ~short, usual), ("high", high, usual)
        return [(name, np.flatnonzero(rows), inputs) for name, rows, inputs in subsets]
