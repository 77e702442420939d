"""Prices that stand still, and symbols that have only just been listed."""

import numpy as np
import pandas as pd
import pytest
from cases import recipe
from support import prices

import tailfan
from tailfan.core.filters import streak
from tailfan.core.quantiles import COLUMNS

CLOSES = prices(days=700)[["date", "symbol", "close"]]


def widths(table):
    return np.log(table["q0.975"] / table["q0.025"])


def test_streak_counts_flags_on_end():
    assert streak(np.array([1, 1, 0, 1, 0, 0, 1, 1, 1], bool)).tolist() == [1, 2, 0, 1, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("model", ["ensemble", "har", "garch", "naive"])
@pytest.mark.parametrize("flat", [(0, 400), (300, 600), (400, 699)])
def test_months_without_a_move_leave_the_range_as_it_would_be(model, flat, caplog):
    halted = CLOSES.copy()
    halted.loc[flat[0] : flat[1], "close"] = CLOSES["close"][flat[0]]
    halted.loc[flat[1] + 1 :, "close"] *= CLOSES["close"][flat[0]] / CLOSES["close"][flat[1]]
    usual, own = (widths(tailfan.forecast(one, model=recipe(model)).to_frame()) for one in (CLOSES, halted))
    assert (own / usual).between(0.4, 2.5).all()
    assert ("standing still" in caplog.text) == (flat[1] == 699)


def test_a_price_that_seldom_changes_gets_a_range_and_a_small_chance_of_a_rise():
    steps = np.random.default_rng(0).choice([-0.05, 0, 0.05], len(CLOSES), p=[0.1, 0.8, 0.1])
    penny = CLOSES.assign(close=np.exp(steps.cumsum()))
    table = tailfan.forecast(penny, model="garch,naive", horizon=1).to_frame().set_index("model")
    np.testing.assert_allclose(table["volatility"], steps.std(), rtol=0.2)
    assert table.loc["naive", "p_rise"] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("listed", [2, 60])
def test_a_new_listings_future_changes_no_other_forecast(listed):
    panel = prices(("AAA", "BBB", "CCC"), days=450)
    day, first = panel["date"][300], panel["date"][301 - listed]
    panel = panel[(panel["symbol"] != "BBB") | (panel["date"] >= first)]
    options = {"model": recipe("bnn"), "horizon": 1, "start": panel["date"][290]}
    whole, cut = (tailfan.backtest(one, **options).to_frame() for one in (panel, panel[panel["date"] <= day]))
    pd.testing.assert_frame_equal(whole[whole["origin"] <= day][COLUMNS].reset_index(drop=True), cut[COLUMNS])


@pytest.mark.parametrize("seed", range(4))
def test_weeks_without_a_trade_do_not_shrink_garch_to_nothing(seed):
    returns = np.log(CLOSES["close"]).diff().fillna(0) * np.repeat(np.random.default_rng(seed).random(140) > 0.35, 5)
    table = tailfan.forecast(CLOSES.assign(close=np.exp(returns.cumsum())), model="garch", horizon=1).to_frame()
    assert 0.3 < widths(table).item() / (4 * returns.std()) < 3


def test_failed_refits_of_a_symbol_share_a_line(caplog):
    late = CLOSES.assign(close=CLOSES["close"].where(CLOSES.index > 500, CLOSES["close"][500]))
    result = tailfan.backtest(late, model="naive", horizon=1, start="2019-01-01", refit="1m")
    assert len(result.failures) == 12
    assert [one.endswith("(and 11 more failed)") for one in caplog.messages] == [True]


def test_a_limit_that_the_prices_often_pass_is_named(caplog):
    tailfan.forecast(CLOSES, model="naive", limit="20%")
    assert not caplog.text
    tailfan.forecast(CLOSES, model="naive", limit="1%")
    assert "AAA often moved by more than --limit" in caplog.text
