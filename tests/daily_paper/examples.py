"""Small made-up inputs for the tests in this folder."""

from dataclasses import replace

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.windows import Examples, History, Windows


def dates(count):
    return np.busday_offset("2020-01-01", np.arange(count)).astype("datetime64[ns]")


def bars(close, **columns):
    """Bars around `close`. A column given as None is left out."""
    close = np.asarray(close, float)
    made = {"open": close * 0.999, "high": close * 1.01, "low": close * 0.99, "volume": 1000.0 + np.arange(len(close))}
    return Bars("ABC", dates(len(close)), close, close, None, **(made | columns))


def walk(count, seed=0):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, count).cumsum())


def examples(features, labels, length=1, names=None, horizons=None):
    """One symbol's examples from a row of `features` and of `labels` for each bar."""
    rows = np.arange(length - 1, len(features))
    history = History("ABC", dates(len(features)), np.asarray(features, np.float32), rows)
    names = names or tuple(f"x{i}" for i in range(features.shape[1]))
    windows = Windows((history,), names, horizons or tuple(range(1, labels.shape[1] + 1)), length)
    return Examples(windows, labels[rows], np.zeros(labels[rows].shape, np.int8))


def only(windows, positions):
    """Some of one symbol's windows, with no bar after the last of them."""
    (history,) = windows.histories
    rows = history.rows[positions]
    return replace(windows, histories=(replace(history, features=history.features[: rows[-1] + 1], rows=rows),))
