from dataclasses import dataclass

import numpy as np
import pytest
from daily_paper.examples import examples, only

from tailfan.core import quantiles
from tailfan.core.errors import FitError
from tailfan.core.model import Model, Prediction, State
from tailfan.models.composite.standardized import OUT_OF_RANGE, Standardized


@dataclass(frozen=True)
class Echo(Model):
    """Keeps what it was fitted on, and forecasts its first input with a deviation of 1."""

    def fit(self, train, validation, seed):
        return State({"inputs": train.windows.latest(), "labels": train.labels, "held out": validation.labels})

    def predict(self, state, windows, seed):
        mean = windows.latest()[:, :1]
        return Prediction(quantiles.gaussian(mean, np.ones_like(mean)))


def rising(start, end):
    close = np.arange(start, end, dtype=float)[:, None]
    return examples(np.hstack([close, np.full_like(close, 0.1)]), 10 * close, names=("close", "constant"))


MODEL = Standardized(Echo())


def test_scores_use_the_training_rows_alone():
    arrays = MODEL.fit(rising(1, 6), rising(6, 8), 0).arrays
    scores = np.arange(-2, 5) / np.sqrt(2)
    np.testing.assert_allclose(arrays["inputs"], np.c_[scores[:5], np.zeros(5)], atol=1e-6)
    np.testing.assert_allclose(np.r_[arrays["labels"], arrays["held out"]][:, 0], scores, atol=1e-12)


def test_forecasts_are_scaled_back():
    table = MODEL.predict(MODEL.fit(rising(1, 6), rising(6, 8), 0), rising(4, 9).windows, 0).quantiles[:, 0]
    np.testing.assert_allclose(table, np.arange(40, 90, 10)[:, None] + np.sqrt(200) * quantiles.SCORES, atol=1e-4)


def test_prices_outside_the_training_range_bring_a_caution():
    state, windows = MODEL.fit(rising(2, 6), rising(6, 8), 0), rising(1, 9).windows
    notes = [MODEL.predict(state, only(windows, [i]), 0).notes for i in (0, 1, 4, 5)]
    assert notes == [(OUT_OF_RANGE,), (), (), (OUT_OF_RANGE,)]


@pytest.mark.parametrize("label", [7.0, np.nan])
def test_labels_that_never_vary_are_refused(label):
    with pytest.raises(FitError, match="had not moved"):
        MODEL.fit(examples(np.ones((5, 1)), np.full((5, 1), label)), None, 0)
