import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from tailfan.core import quantiles
from tailfan.core.errors import FitError, InputError
from tailfan.core.windows import Examples, History, Windows
from tailfan.models.gp.model import ExactGP, RecentGP


def windows(features, rows, horizons=(1,), length=1, symbols=1):
    history = History("A", np.arange(len(features)).astype("datetime64[D]"), features, np.asarray(rows))
    return Windows((history,) * symbols, tuple(map(str, range(features.shape[1]))), horizons, length)


def examples(windows, labels):
    return Examples(windows, labels, np.zeros(labels.shape, dtype=np.int8))


def slow_features(rows, random):
    return lfilter([0.2], [1, -0.98], random.normal(size=(rows, 10)), axis=0)


def test_the_papers_process_equals_scikit_learn_on_flattened_windows():
    features = np.random.default_rng(0).normal(size=(160, 2)).cumsum(axis=0) / 10
    train, test = (windows(features, rows, length=5) for rows in (range(4, 130), range(130, 160)))
    state = ExactGP().fit(examples(train, features[5:131, :1]), None, 0)
    found = state.diagnostics
    kernel = found["h1.signal"] * RBF(found["h1.length"]) + WhiteKernel(found["h1.noise"])
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None)
    peer.fit(train.sequences().reshape(-1, 10), features[5:131, 0])
    mean, deviation = peer.predict(test.sequences().reshape(-1, 10), return_std=True)
    prediction = ExactGP().predict(state, test, 0)
    expected = np.column_stack([mean - 1.959964 * deviation, mean + 1.959964 * deviation])
    np.testing.assert_allclose(quantiles.at_levels(prediction.quantiles[:, 0], [0.025, 0.975]), expected, atol=1e-6)
    np.testing.assert_allclose(prediction.model_share[:, 0], 1 - found["h1.noise"] / deviation**2, atol=1e-6)


def test_the_papers_process_refuses_too_many_rows_and_names_the_sound_one():
    train = examples(windows(np.zeros((6001, 1)), range(6001)), np.zeros((6001, 1)))
    with pytest.raises(InputError, match=r"at most 6,000 training rows.*--model gp"):
        ExactGP().fit(train, None, 0)


def test_overlapping_labels_of_pure_noise_are_not_taken_for_signal():
    random, horizons = np.random.default_rng(0), (1, 5, 20)
    features, walk = slow_features(6000, random), (random.standard_t(5, 6020) / 1.29).cumsum()
    labels = np.column_stack([(walk[h : 6000 + h] - walk[:6000]) / np.sqrt(h) for h in horizons])
    known = np.where(np.arange(2000)[:, None] + horizons < 2000, labels[:2000], np.nan)
    model = RecentGP(rows=500)
    state = model.fit(examples(windows(features, range(2000), horizons), known), None, 0)
    prediction = model.predict(state, windows(features, range(2000, 6000), horizons), 0)
    low, median, high = np.moveaxis(quantiles.at_levels(prediction.quantiles, [0.025, 0.5, 0.975]), -1, 0)
    outcomes = labels[2000:]
    assert (np.abs(outcomes - median).mean(axis=0) < 1.02 * np.abs(outcomes).mean(axis=0)).all()
    np.testing.assert_allclose(((low < outcomes) & (outcomes < high)).mean(axis=0), 0.95, atol=0.03)
    assert ((prediction.model_share > 0) & (prediction.model_share < 0.01)).all()


def test_a_real_signal_is_learned():
    random = np.random.default_rng(0)
    features = random.normal(size=(800, 10))
    signal = 0.6 * features[:, :1]
    labels = signal[:600] + 0.8 * random.normal(size=(600, 1))
    state = RecentGP().fit(examples(windows(features, range(600)), labels), None, 0)
    median = RecentGP().predict(state, windows(features, range(600, 800)), 0).quantiles[..., quantiles.MIDDLE]
    assert np.std(median - signal[600:]) < 0.2


def test_a_horizon_with_few_outcomes_keeps_unit_variance_and_with_none_fails():
    features = slow_features(100, np.random.default_rng(0))
    train, labels = windows(features, range(100), (90,)), np.full((100, 1), np.nan)
    with pytest.raises(FitError, match="horizon of 90"):
        RecentGP().fit(examples(train, labels), None, 0)
    labels[:10] = 0.1
    prediction = RecentGP().predict(RecentGP().fit(examples(train, labels), None, 0), train, 0)
    np.testing.assert_allclose(quantiles.deviation(prediction.quantiles), 1, atol=0.02)
