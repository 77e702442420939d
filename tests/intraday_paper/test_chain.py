import numpy as np
import pytest
from scipy.optimize import approx_fprime
from support import prices

import tailfan
from tailfan.core.quantiles import COLUMNS
from tailfan.models.chain.correction import Correction
from tailfan.models.chain.curves import CensoredCurve
from tailfan.models.chain.leads import Leads
from tailfan.models.chain.learners import ArdProcess, Perceptron
from tailfan.models.neural import mlp

MODELS = "gp-cprice,gp-direct,mlp-cprice,nmp,persistence"


def test_the_networks_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    data, weights = (random.normal(size=(30, 3)), random.normal(size=30), 0.1), mlp.initial(3, 4, random)
    numeric = approx_fprime(weights, lambda point: mlp.loss(point, *data)[0])
    np.testing.assert_allclose(mlp.loss(weights, *data)[1], numeric, atol=1e-6)


@pytest.mark.parametrize("learner", [ArdProcess(), Perceptron()])
def test_a_learner_finds_a_curve_and_its_held_out_fit_finds_nothing_in_noise(learner):
    random = np.random.default_rng(0)
    inputs, noise = random.normal(size=(1500, 5)), random.normal(size=1500)
    truth = np.sin(1.5 * inputs[:, 0]) + 0.3 * inputs[:, 1]
    arrays, _ = learner.fit(inputs, truth + 0.3 * noise, 1.0, 0)
    assert np.std(learner.predict(arrays, inputs) - truth) < 0.12
    assert np.mean((learner.fit(inputs, noise, 1.0, 0)[1] - noise) ** 2) > 0.995 * noise.var()


def test_relevance_picks_the_inputs_whatever_their_units():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(1500, 5))
    labels = np.sin(1.5 * inputs[:, 0]) + inputs[:, 3] + 0.2 * random.normal(size=1500)
    arrays, _ = ArdProcess(evaluations=40).fit(inputs * [1, 100, 0.01, 50, 1], labels, 1.0, 0)
    assert list(arrays["kept"]) == [0, 3]


def leads(errors):
    random, horizons = np.random.default_rng(0), np.tile([1, 8], 3000)
    columns = {name: random.normal(size=6000) for name in ("nmp variance", "latest volatility", "_level")}
    columns |= {"_horizon": horizons, "_hours": horizons / 2, "_price": np.zeros(6000)}
    return Leads(columns | {"_miss": errors(columns) + 0.1 * random.normal(size=6000)})


def test_the_latest_bars_serve_short_leads_only():
    rows = leads(lambda columns: columns["latest volatility"])
    for correction, expected in ((Correction(ArdProcess()), [0.1, 1]), (Correction(ArdProcess(), history=False), 1)):
        left = rows["_miss"] - correction.predict(correction.fit(rows, "variance", 0)[0], rows)
        np.testing.assert_allclose(left.reshape(-1, 2).std(axis=0), expected, atol=0.06)


def test_the_high_subset_learns_what_holds_only_there():
    rows = leads(lambda columns: columns["nmp variance"] * (columns["_level"] > np.quantile(columns["_level"], 0.8)))
    split, plain = (
        np.std(rows["_miss"] - one.fit(rows, "variance", 0)[1])
        for one in (Correction(ArdProcess()), Correction(ArdProcess(), high="none"))
    )
    assert split < 0.6 * plain


def test_the_censored_curve_sees_past_a_limit():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(300, 1))
    latent = inputs[:, 0] + 0.5 * random.normal(size=300)
    data = inputs, np.minimum(latent, 0.5), 1 * (latent >= 0.5)
    curves = CensoredCurve(), CensoredCurve(censoring=False)
    states = [curve.fit(*data, 1.0, 0) for curve in curves]
    censored, ignored = (one.predict(state, np.array([[1.2]]))[0][0] for one, state in zip(curves, states, strict=True))
    assert censored == pytest.approx(1.2, abs=0.3) and ignored < 0.6
    assert curves[0].residuals(states[0], *data, 0).std() == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize("columns", [["close"], ["high", "low", "close"], ["close", "volume"]])
def test_every_model_works_with_few_columns(columns):
    frame = prices(days=30, intraday=True)[["date", *columns]]
    result = tailfan.forecast(frame, model=MODELS, horizon=(1, 20))
    assert len(result.to_frame()) == 10 and (np.diff(result.to_frame()[COLUMNS]) > 0).all()


def test_no_quantile_passes_a_limit():
    frame = prices(days=30, intraday=True).iloc[:-6]
    table = tailfan.forecast(frame, model=MODELS, horizon=6, limit="2%").to_frame()
    moves = table[COLUMNS] / frame["close"].iloc[-8] - 1
    assert moves.abs().max(axis=1).max() == pytest.approx(0.02, abs=1e-6)


def test_daily_bars_are_refused():
    with pytest.raises(tailfan.InputError, match="has daily bars"):
        tailfan.forecast(prices(days=300), model=MODELS)
