"""Proper scores of single forecasts. Lower is better, and the unit is the outcome's."""

import numpy as np
import pandas as pd

from tailfan.core import quantiles

TESTED = "actual_within_limit"


def as_tested(table: pd.DataFrame) -> pd.DataFrame:
    """The table with closes that passed a price limit only by its rounding put on it, since those are no breach."""
    return table.assign(actual=table[TESTED]) if TESTED in table else table


def pinball(forecast: np.ndarray, outcome: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The quantile loss at each level on the last axis: (outcome - q) * (level - [outcome < q])."""
    miss = outcome[..., None] - forecast
    return miss * (levels.astype(miss.dtype) - (miss < 0))


def crps(table: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The continuous ranked probability score: twice the pinball loss, integrated over levels."""
    return 2 * quantiles.mean(pinball(table, outcome.astype(table.dtype), quantiles.LEVELS))


def interval_score(lower: np.ndarray, upper: np.ndarray, outcome: np.ndarray, coverage: float) -> np.ndarray:
    """Winkler's score: the width, plus 2 / (1 - coverage) times the distance by which the outcome lies outside."""
    return upper - lower + 2 / (1 - coverage) * np.maximum(np.maximum(lower - outcome, outcome - upper), 0)
