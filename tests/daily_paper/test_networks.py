from dataclasses import dataclass, replace

import jax
import numpy as np
import optax
import pytest
from daily_paper.examples import examples, only

from tailfan.core import quantiles
from tailfan.core.errors import FitError, InputError
from tailfan.core.model import State
from tailfan.models.neural.lstm import Lstm
from tailfan.models.neural.paper_bnn import PaperBnn
from tailfan.models.neural.paper_lstm import PaperLstm
from tailfan.models.neural.passes import from_passes
from tailfan.models.neural.sequences import descend, shuffled

BNN = PaperBnn(hidden=(16, 8), epochs=60, rate=0.01, samples=20)
LSTM = PaperLstm(units=12, epochs=30, rate=0.01, passes=20)
PLAIN = replace(LSTM, dropout=0.0, passes=1, observation_noise=True)
SOUND = Lstm()


def remembering(count, seed):
    """The labels are an earlier input and the latest one, with noise of 0.1, and a third of the second are unknown."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, 2))
    labels = np.c_[np.roll(features[:, 0], 2), features[:, 1]] + rng.normal(0, 0.1, (count, 2))
    labels[::3, 1] = np.nan
    return examples(features, labels, length=4)


TRAIN, TEST = remembering(500, 0), remembering(300, 1)


def coverage(prediction, labels):
    return np.mean(np.abs(quantiles.score_of(prediction.quantiles, labels)[~np.isnan(labels)]) < 1.96)


@pytest.mark.parametrize("model", [BNN, LSTM, PLAIN])
def test_every_horizon_is_learnt_around_unknown_labels(model):
    table = model.predict(model.fit(TRAIN, None, 0), TEST.windows, 0).quantiles
    assert (np.nanmean(np.abs(table[..., quantiles.MIDDLE] - TEST.labels), axis=0) < 0.25).all()
    assert (np.diff(table) > 0).all()


@pytest.mark.parametrize("model", [BNN, LSTM, SOUND])
def test_a_forecast_depends_on_its_seed_and_window_alone(model):
    first, again, other = (model.fit(TRAIN, None, seed) for seed in (0, 0, 1))
    whole, some = model.predict(first, TEST.windows, 5).quantiles, [3, 70, 201]
    np.testing.assert_array_equal(model.predict(again, only(TEST.windows, some), 5).quantiles, whole[some])
    assert not np.array_equal(model.predict(other, TEST.windows, 5).quantiles, whole)
    assert not np.array_equal(model.predict(first, TEST.windows, 6).quantiles, whole)


@pytest.mark.parametrize("model", [BNN, LSTM, SOUND])
def test_training_that_is_not_finite_is_refused(model):
    with pytest.raises(FitError, match="diverged"):
        model.fit(replace(TRAIN, labels=TRAIN.labels * np.inf), None, 0)


def test_the_variational_posterior_of_a_linear_model_is_the_known_one():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(24, 3)) @ [[1, 0.6, 0], [0, 1, 0], [0, 0, 0.2]]
    labels = features @ [1, -2, 3] + 0.5 + rng.normal(size=24)
    design = np.c_[features, np.ones(24)]
    precision = design.T @ design / 1.5**2 + np.eye(4)
    mean, sd = np.linalg.solve(precision, design.T @ labels / 1.5**2), np.diag(precision) ** -0.5
    model = PaperBnn(hidden=(), noise_sd=1.5, epochs=15_000, batch=16, initial_sd=0.1, rate=0.0005)
    arrays = model.fit(examples(features, labels[:, None]), None, 0).arrays
    np.testing.assert_allclose((arrays["mean"] - mean) / sd, 0, atol=0.15)
    np.testing.assert_allclose(arrays["sd"], sd, rtol=0.08)


def test_observation_noise_adds_to_the_variance_of_the_weights():
    state = State({"mean": np.array([2, 1], np.float32), "sd": np.array([0.1, 0.4], np.float32)})
    model = PaperBnn(hidden=(), samples=20_000, noise_sd=0.5, observation_noise=True)
    prediction = model.predict(state, examples(np.array([[3.0]]), np.zeros((1, 1))).windows, 0)
    np.testing.assert_allclose(prediction.quantiles[0, 0], 7 + np.sqrt(0.5) * quantiles.SCORES, atol=0.04)
    assert prediction.model_share.item() == pytest.approx(0.5, abs=0.01)


def test_passes_become_a_gaussian_of_their_mean_and_variance():
    prediction = from_passes(np.array([[[1.0, 1, 5, 5]]]), 0.0)
    np.testing.assert_allclose(prediction.quantiles[0, 0], 3 + 2 * quantiles.SCORES)
    assert prediction.model_share is None


def test_the_plain_lstm_takes_its_spread_from_held_out_errors():
    def noisy(seed):
        one = remembering(600, seed)
        return replace(one, labels=one.labels + np.random.default_rng(seed + 9).normal(size=one.labels.shape))

    prediction = PLAIN.predict(PLAIN.fit(TRAIN, noisy(2), 0), noisy(3).windows, 0)
    assert coverage(prediction, noisy(3).labels) == pytest.approx(0.95, abs=0.025)


def test_lstm_settings_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="observation_noise"):
        PaperLstm(dropout=0)
    with pytest.raises(InputError, match="keras or torch"):
        PaperLstm(initialisation="Keras")


def test_the_sound_lstm_learns_a_spread_that_depends_on_earlier_bars():
    def made(seed):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(5000, 2))
        sd = np.exp(0.4 * np.roll(features[:, :1], 1))
        return examples(features, sd * rng.normal(size=(5000, 2)), length=4), sd[3:, 0]

    (train, _), (test, sd) = made(0), made(1)
    prediction = SOUND.predict(SOUND.fit(train, None, 0), test.windows, 0)
    assert np.corrcoef(quantiles.deviation(prediction.quantiles[:, 0]), sd)[0, 1] > 0.85
    assert coverage(prediction, test.labels) == pytest.approx(0.95, abs=0.015)


def test_the_sound_lstm_finds_nothing_in_a_hundred_rows_of_noise():
    rng = np.random.default_rng(0)
    train, test = (examples(rng.normal(size=(n, 2)), rng.standard_t(5, (n, 2)) * 0.775, 4) for n in (100, 3000))
    prediction = SOUND.predict(SOUND.fit(train, None, 0), test.windows, 0)
    errors = test.labels - prediction.quantiles[..., quantiles.MIDDLE]
    assert np.abs(errors).mean() < 1.005 * np.abs(test.labels).mean()
    assert coverage(prediction, test.labels) == pytest.approx(0.95, abs=0.015)


def test_an_epoch_visits_every_window_once():
    order = shuffled(np.random.default_rng(0), 10, 4, 2).reshape(2, 12)
    assert np.sort(order[:, :10]).tolist() == [list(range(10))] * 2
    assert (order[:, 10:] == -1).all()
    assert order[0].tolist() != order[1].tolist()


def test_descent_matches_optax_over_strides_and_short_batches():
    @dataclass(frozen=True)
    class Linear:
        def loss(self, weights, batch):
            return batch.average((batch.inputs.reshape(-1, 8) @ weights - batch.filled) ** 2)

    inputs, adam = TRAIN.windows.sequences().reshape(-1, 8), optax.adam(0.003, eps=1e-7)
    order = shuffled(np.random.default_rng(0), len(TRAIN), 32, 8)
    weights = start = np.zeros((8, 2), np.float32)
    state, update = adam.init(weights), jax.jit(adam.update)
    for rows in (rows[rows >= 0] for rows in order):
        change, state = update(
            2 * inputs[rows].T @ np.nan_to_num(inputs[rows] @ weights - TRAIN.labels[rows]) / len(rows), state
        )
        weights = weights + np.asarray(change)
    np.testing.assert_allclose(
        descend(Linear(), start, TRAIN, order, 0.003, np.random.default_rng(0)), weights, atol=1e-4
    )
