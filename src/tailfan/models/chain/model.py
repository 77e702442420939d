"""The chains as models. Each takes the shape of its forecast from its own training errors."""

from dataclasses import dataclass

import numpy as np

from tailfan.core import quantiles
from tailfan.core.errors import InputError
from tailfan.core.model import Model, Prediction, State
from tailfan.core.seeds import derive
from tailfan.core.windows import Examples, Windows
from tailfan.models.chain.correction import Correction
from tailfan.models.chain.curves import Curve
from tailfan.models.chain.leads import Leads, training, under, within
from tailfan.models.chain.learners import Arrays

FEWEST_FOR_SHAPE = 200


def _relevances(correction: Correction, arrays: Arrays, leads: Leads, error: str) -> dict[str, float | str]:
    return {f"{error} relevance: {name}": share for name, share in correction.relevances(arrays, leads).items()}


@dataclass(frozen=True)
class VolatilityChain(Model):
    """The predicted volatility after the `correction`, if any, learned from the last `days` days."""

    correction: Correction | None = None
    days: int = 365

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        leads = training(train, self.days)
        arrays: Arrays = {}
        errors, figures = leads["_miss"], {}
        if self.correction:
            arrays, held_out = self.correction.fit(leads, "variance", seed)
            errors, figures = errors - held_out, _relevances(self.correction, arrays, leads, "variance")
        shapes = [quantiles.from_sample(errors[leads["_horizon"] == horizon]) for horizon in train.windows.horizons]
        return State({**arrays, "shapes": np.array(shapes, np.float32)}, figures)

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        leads = Leads.of(windows)
        mean = self.correction.predict(state.arrays, leads) if self.correction else np.zeros(len(leads))
        return Prediction(leads.tables(mean.astype(np.float32), windows)[..., None] + state.arrays["shapes"])


@dataclass(frozen=True)
class ReturnChain(Model):
    """The `curve` from the corrected price and the volume to the return, in units of the corrected deviation.

    The curve is trained on corrections that were made out of sample. Without a `correction` it reads the raw
    prediction. Where the venue has no limit, the curve's training prices may be censored at their `cap` quantile, or
    at the features' upper price. Forecasts never are.
    """

    curve: Curve
    correction: Correction | None = None
    days: int = 365
    cap: float | None = None

    def fit(self, train: Examples, validation: Examples | None, seed: int) -> State:
        leads, horizons = training(train, self.days), train.windows.horizons
        arrays = {"given": leads["_given"][:1]}
        figures: dict[str, float | str] = {}
        corrections = []
        if self.correction:
            for error in ("price", "variance"):
                state, held_out = self.correction.fit(leads, error, seed)
                arrays |= under(error, state)
                figures |= _relevances(self.correction, state, leads, error)
                corrections.append(held_out)
        inputs, stretch = _stage(leads, horizons, corrections)
        labels, sides, seed = leads["_label"] / stretch, leads["_censored"], derive(seed, "curve")
        ceiling = self._ceiling(leads) / (leads["_deviation"] * stretch)
        capped = np.where(labels >= ceiling, 1, sides)
        curve = self.curve.fit(inputs, np.minimum(labels, ceiling), capped, len(horizons) * np.mean(horizons), seed)
        errors, overnight = self.curve.residuals(curve, inputs, labels, sides, seed), leads["nights ahead"] > 0
        samples = (errors[rows] if rows.sum() >= FEWEST_FOR_SHAPE else errors for rows in (~overnight, overnight))
        shapes = np.array([quantiles.from_sample(sample) for sample in samples], np.float32)
        arrays |= under("curve", curve) | {"shapes": shapes - shapes[:, quantiles.MIDDLE, None]}
        return State(arrays, figures | {"censored": float(np.mean(capped != 0))})

    def predict(self, state: State, windows: Windows, seed: int) -> Prediction:
        leads, arrays, corrections = Leads.of(windows), state.arrays, []
        if leads["_given"][0] != arrays["given"][0]:
            fitted = "with --nmp, so it needs that table" if arrays["given"][0] else "without --nmp, so it takes none"
            raise InputError(f"the saved model was fitted {fitted}")
        if self.correction:
            corrections = [self.correction.predict(within(error, arrays), leads) for error in ("price", "variance")]
        inputs, stretch = _stage(leads, windows.horizons, corrections)
        mean, share = self.curve.predict(within("curve", arrays), inputs)
        table = arrays["shapes"][(leads["nights ahead"] > 0).astype(int)]
        table *= (stretch if share is None else stretch / np.sqrt(1 - share))[:, None]
        table += (mean * stretch)[:, None]
        return Prediction(leads.tables(table, windows), None if share is None else leads.tables(share, windows))

    def _ceiling(self, leads: Leads) -> np.ndarray:
        """The log return that would reach the artificial upper price."""
        if "_headroom" in leads.columns:
            return leads["_headroom"]
        return (np.inf if self.cap is None else np.quantile(leads["_level"], self.cap)) - leads["_level"]


def _stage(leads: Leads, horizons: tuple[int, ...], corrections: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The curve's inputs, and the corrected deviation over the predicted one.

    A return spans every bar up to its target, so its deviation takes the mean of the corrections up to that lead.
    """
    if not corrections:
        return leads.matrix([name for name in leads.inputs() if name.startswith("nmp")]), np.ones(len(leads))
    price, variance = corrections
    place, running = np.searchsorted(horizons, leads["_horizon"]), variance.copy()
    for rows in (np.flatnonzero(place == column) for column in range(1, len(horizons))):
        running[rows] += running[rows - 1]
    stretch = np.exp(running / (place + 1))
    return np.column_stack([(leads["nmp return"] + price) / stretch, leads["nmp volume"]]), stretch
