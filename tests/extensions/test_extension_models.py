import sys

import jax
import numpy as np
import pytest
from cases import recipe
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.tree import DecisionTreeRegressor
from support import prices

import tailfan
from tailfan.core import quantiles
from tailfan.core.windows import Examples, History, Windows
from tailfan.models import residuals
from tailfan.models.baselines.har import Har
from tailfan.models.gp import inducing, sparse
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.model import RecentGP
from tailfan.models.gp.sparse import SparseGP
from tailfan.models.neural.transformer import Transformer, attention
from tailfan.models.trees.boosted import BoostedTrees
from tailfan.models.trees.forest import Forest
from tailfan.recipes.catalogue import named

NAMES = ["har", "xgboost", "forest", "transformer", "sparse-gp"]
SIZERS = [BoostedTrees(), Forest(trees=30, columns=0.6), SparseGP()]


def windows(features, horizons=(1,), length=1, rows=None):
    rows = np.arange(length - 1, len(features)) if rows is None else rows
    history = History("A", np.arange(len(features)).astype("datetime64[D]"), features, rows)
    return Windows((history,), tuple(map(str, range(features.shape[1]))), horizons, length)


def fit(model, inputs, labels):
    return model.fit(Examples(inputs, labels, np.zeros(labels.shape, np.int8)), None, 0)


@pytest.mark.parametrize("model", SIZERS, ids=lambda model: type(model).__name__)
def test_a_known_deviation_is_recovered(model):
    random = np.random.default_rng(0)
    features = random.uniform(-1.5, 1.5, (7000, 4)).astype(np.float16)
    truth = np.exp(0.4 * features[:, :1].astype(float))
    state = fit(model, windows(features[:6000]), (truth * random.normal(size=truth.shape))[:6000])
    upper = quantiles.at_levels(model.predict(state, windows(features[6000:]), 0).quantiles, 0.975)[..., 0]
    assert np.abs(upper / (1.96 * truth[6000:]) - 1).mean() < 0.12  # A constant width is out by 0.33.


@pytest.mark.parametrize("model", SIZERS, ids=lambda model: type(model).__name__)
def test_overlapping_labels_of_noise_are_not_taken_for_signal(model):
    random = np.random.default_rng(1)
    features = np.sin(random.normal(0, 0.1, (3000, 8)).cumsum(axis=0))
    walk = random.normal(size=1020).cumsum()
    state = fit(model, windows(features[:1000], (20,)), (walk[20:] - walk[:-20])[:, None] / np.sqrt(20))
    tables = model.predict(state, windows(features[1000:], (20,)), 0).quantiles
    assert np.log(quantiles.deviation(tables)).std() < 0.1
    assert tables[..., quantiles.MIDDLE].std() < 0.05


def test_the_forests_arrays_predict_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(900, 3)).astype(np.float32)
    targets, forest = np.sin(features[:600, :2]) + features[:600, 2:], Forest(leaf=20, columns=1)
    halves = [np.arange(300), np.arange(300, 600)]
    arrays = forest.grow(windows(features), targets, halves, np.random.default_rng(0))
    peers = [DecisionTreeRegressor(min_samples_leaf=20).fit(features[half], targets[half]) for half in halves]
    np.testing.assert_allclose(forest.votes(arrays, features), [peer.predict(features) for peer in peers], atol=1e-9)


def test_har_is_least_squares_on_the_log_of_the_mean_range_ahead():
    random = np.random.default_rng(0)
    features, rows = random.normal(-4, 0.3, (405, 3)), np.arange(400)
    features[1:, 0] += 0.5 * (features[:-1, 1] + 4)
    state = fit(Har(trust=1e-9), windows(features, (5,), rows=rows), random.normal(0, 0.04, (400, 1)))
    ahead = np.log([np.exp(features[row + 1 : row + 6, 0]).mean() for row in rows])
    expected = np.linalg.lstsq(np.c_[features[rows], np.ones(400)], ahead)[0]
    np.testing.assert_allclose(np.append(state.arrays["slopes"], state.arrays["intercepts"]), expected, atol=1e-6)


def test_many_residuals_set_the_shape_and_few_do_not():
    sample = 0.2 + 1.5 * np.random.default_rng(0).normal(size=(200_000, 1))
    many, few = (residuals.shapes(part, (1,), np.ones(1))[0] for part in (sample, sample[:2]))
    np.testing.assert_allclose(many[15:-15], 0.2 + 1.5 * quantiles.SCORES[15:-15], atol=0.04)
    assert abs(quantiles.deviation(few) - 1) < 0.1 and abs(few[quantiles.MIDDLE]) < 0.01


def test_with_every_row_an_anchor_the_sparse_process_is_exact(monkeypatch):
    monkeypatch.setattr(sparse, "_BATCH", 64)
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 3))
    labels = np.sin(features[:150, :1]) + 0.5 * random.normal(size=(150, 1))
    model = SparseGP(anchors=150, length=1.0)
    state = fit(model, windows(features[:150]), labels)
    noise = np.mean(labels**2)
    kernel = state.diagnostics["h1.signal_to_noise"] * noise * RBF(np.sqrt(3))
    peer = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(features[:150], labels)
    mean, deviation = peer.predict(features[150:], return_std=True)
    latent = sparse._latent(state.arrays, model._basis(state.arrays["anchors"])(features[150:]))
    assert mean.std() > 0.3
    np.testing.assert_allclose(latent[:, [0, 2]], np.c_[mean, deviation**2], atol=1e-4)


def test_the_spectral_evidence_equals_the_collapsed_bound():
    random = np.random.default_rng(0)
    inputs, labels, lengths = random.normal(size=(200, 3)), random.normal(size=200), np.full(3, 2.0)
    values = inducing.Basis.at(Kernel(lengths, 1.0, 0.0), inputs[:20])(inputs)
    spectrum, rotation = np.linalg.eigh(values @ values.T)
    found = sparse.evidence(np.array([0.25]), spectrum[:, None], (rotation.T @ values @ labels)[:, None], 0.8, 200)
    bounds = [inducing.bound(Kernel(lengths, signal, 0.8), inputs[:20], inputs, labels)[0] for signal in (0.2, 1e-12)]
    assert found[0] == pytest.approx(bounds[0] - bounds[1])


@pytest.mark.parametrize(("rows", "inference"), [(100, "exact"), (101, "sparse")])
def test_gp_turns_sparse_rather_than_drop_rows(rows, inference):
    random, model = np.random.default_rng(0), RecentGP(rows=100)
    inputs = windows(random.normal(size=(rows, 3)))
    state = fit(model, inputs, random.normal(size=(rows, 1)))
    assert state.diagnostics["inference"] == inference
    assert state.diagnostics.get("rows", state.diagnostics.get("h1.rows")) == rows
    np.testing.assert_allclose(quantiles.deviation(model.predict(state, inputs, 0).quantiles), 1, atol=0.15)


def test_attention_equals_jaxs_own():
    parts = np.random.default_rng(0).normal(size=(3, 2, 5, 8)).astype(np.float32)
    expected = jax.nn.dot_product_attention(*parts.reshape(3, 2, 5, 2, 4), is_causal=True).reshape(2, 5, 8)
    ours = jax.jit(attention, static_argnums=3)
    np.testing.assert_allclose(ours(*parts, 2), expected, atol=1e-5)
    np.testing.assert_allclose(ours(parts[0, :, -1:], *parts[1:], 2), expected[:, -1:], atol=1e-5)


def test_the_transformer_reads_earlier_bars():
    random, model = np.random.default_rng(0), Transformer(layers=2, steps=600)
    features = random.uniform(-1.5, 1.5, (20_000, 2)).astype(np.float32)
    truth, inputs = np.exp(0.5 * features[1:-2, :1]), windows(features, length=4)
    state = fit(model, inputs, truth * random.normal(size=truth.shape))
    found = quantiles.deviation(model.predict(state, windows(features[:303], length=4), 0).quantiles)
    assert np.corrcoef(np.log(found[:, 0]), np.log(truth[:300, 0]))[0, 1] > 0.9


@pytest.mark.parametrize("name", NAMES)
def test_a_hundred_closes_give_a_sane_forecast_that_survives_saving(name, tmp_path):
    closes = prices(days=100)[["date", "symbol", "close"]]
    table = tailfan.forecast(closes, model=recipe(name), horizon=(1, 30), save=tmp_path / "model").to_frame()
    ratios = table["volatility"] / np.sqrt(table["horizon"]) / np.log(closes["close"]).diff().tail(30).std()
    assert ratios.between(0.6, 1.6).all()
    again = tailfan.forecast(closes, load=tmp_path / "model").to_frame()
    np.testing.assert_allclose(again["q0.01"], table["q0.01"], rtol=1e-6)


@pytest.mark.parametrize("name", ["har", "forest", "sparse-gp"])
def test_a_long_halt_in_the_past_does_not_distort_the_range(name):
    frame = prices(days=400)
    usual = tailfan.forecast(frame, model=name).to_frame()["volatility"]
    frame.loc[:150, ["open", "high", "low", "close"]] = frame["close"][150]
    assert (tailfan.forecast(frame, model=name).to_frame()["volatility"] / usual).between(0.7, 1.4).all()


def test_har_follows_the_time_of_day():
    result = tailfan.backtest(prices(days=300, intraday=True), model="har", horizon=1, refit="never")
    rows = result.to_frame().query("model == 'har'")
    by_target = rows.groupby(rows["target"].dt.hour * 60 + rows["target"].dt.minute)["volatility"].mean()
    assert by_target[600] > 2.5 * by_target[780]
    assert 0.92 < result.metrics.query("model == 'har'")["picp"].item() < 0.98


def test_without_xgboost_the_recipe_is_built_and_a_fit_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    built = named("xgboost")
    with pytest.raises(tailfan.InputError, match=r"\[trees\]"):
        tailfan.forecast(prices(days=150), model=built)
