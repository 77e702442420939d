"""The simulator, the rules and the statistics, against arithmetic and known answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tailfan.core import quantiles
from tailfan.core.reported import widening
from tailfan.trading import performance, rules
from tailfan.trading.market import Share, align, bars_per_year
from tailfan.trading.rules import RULES, Sizing
from tailfan.trading.simulator import Costs, simulate

NAN = np.nan


def share(close, times=None, first=0, limit=None, **columns):
    close = np.array(close, float)
    times = pd.bdate_range("2021-01-07", periods=len(close)) if times is None else pd.DatetimeIndex(times)
    prices = {"open": NAN, "high": NAN, "low": NAN, "volume": NAN, "traded": close}
    signals = {"drift": 0.0, "variance": 1e-4, "rise": 0.5}
    made = {name: np.broadcast_to(value, close.shape) * 1.0 for name, value in (prices | signals | columns).items()}
    made |= {name: made[name][first:] for name in signals}
    return Share("A", times.as_unit("ns").values, close=close, limit=limit, rows=np.arange(first, len(close)), **made)


def run(shares, wanted, capital=1000, **costs):
    wanted = np.array(wanted, float).reshape(1, -1, len(shares))
    return {name: values[0] for name, values in simulate(align(shares), wanted, Costs(**costs), capital).items()}


def figures(market, rule, sizing=None, **costs):
    wanted = np.stack([rules.weights(rule, market, sizing or Sizing(), 0), rules.buy_and_hold(market)])
    books = simulate(market, wanted, Costs(**costs), 1)
    passive = performance.passive_returns(market, books["equity"][1], 0)
    return performance.measure(market.times, {name: values[0] for name, values in books.items()}, passive, 0)


def test_matches_a_ledger_worked_out_by_arithmetic():
    # Thursday to Tuesday. Purchases pay 10 + 50 + 20 / 2 + 5 = 75 bp, and sales 10 + 20 + 20 / 2 + 5 = 45 bp.
    costs = {"commission": 0.001, "buy_tax": 0.005, "sell_tax": 0.002, "spread": 0.002, "slippage": 0.0005}
    one = share([100, 104, 99, 95], open=[100, 102, 105, 97])
    book = run([one], [0.5, -1, 0, 0], borrow=0.036525, interest=0.05, **costs)
    day = 1.05 ** (1 / 365.25)
    cash = 1000 * day - 5 * 102 * 1.0075
    friday = cash + 5 * 104
    short = friday / 104
    cash = cash * day**3 + (5 + short) * 105 * 0.9955
    monday = cash - short * 99
    tuesday = cash * day - short * 99 * 0.0001 - short * 97 * 1.0075
    assert book["equity"] == pytest.approx([1000, friday, monday, tuesday], rel=1e-12)
    assert book["tax"] == pytest.approx([0, 510 * 0.005, (5 + short) * 105 * 0.002, short * 97 * 0.005])
    assert book["short"] == pytest.approx([0, 0, short * 99, 0])


def test_each_symbol_is_given_its_own_profit():
    rising, falling = share([100, 104, 110], open=[100, 102, 105]), share([50, 48, 45], open=[50, 49, 47])
    book = run([rising, falling], [[0.5, -0.5], [NAN, NAN], [NAN, NAN]], buy_tax=0.01, borrow=0.036525)
    assert book["profit"] == pytest.approx(np.array([[0, 0], [5 * 2 - 5.1, 10 * 1], [5 * 6, 10 * 3 - 480 * 0.0003]]))


def test_an_account_that_lost_money_has_no_break_even_cost():
    # Up 10% and down 9.5% by turns: the mean return is positive, and the money shrinks.
    market = align([share(100 * np.cumprod(np.tile([1.1, 0.905], 100)))])
    books = simulate(market, rules.buy_and_hold(market)[None], Costs(), 1)
    passive = performance.passive_returns(market, books["equity"][0], 0)
    held = performance.measure(market.times, {name: values[0] for name, values in books.items()}, passive, 0)
    assert held["sharpe"] > 0 > held["break_even_bps"]


def test_borrowed_cash_pays_the_fee():
    book = run([share([100, 100, 100])], [2, NAN, NAN], borrow=0.036525)
    assert book["equity"] == pytest.approx([1000, 1000, 1000 - 1000 * 0.0003])


def test_impact_follows_the_square_root_of_size_over_earlier_volume():
    close = np.array([100, 102, 100, 102, 100])
    one = share(close, first=3, volume=np.append(1e6 / close[:4], 1), open=100)
    book = run([one], [1, NAN], capital=10_200, impact=0.5)
    assert book["impact"][1] == pytest.approx(10_000 * 0.5 * np.log(1.02) * np.sqrt(10_000 / 1e6))


def test_a_later_dividend_or_split_does_not_change_the_impact():
    close, volume = np.array([100, 102, 100, 102, 100.0]), np.full(5, 1e4)
    plain = share(close, volume=volume)
    traded = close * [1, 1, 1, 0.95, 0.95 / 2]
    adjusted = share(close * 0.95 / 2, volume=volume * 2, traded=traded)
    assert align([adjusted]).thinness[2:4] == pytest.approx(align([plain]).thinness[2:4])


def test_without_opens_the_fill_is_the_next_close():
    assert run([share([100, 110, 121])], [1, NAN, NAN])["equity"] == pytest.approx([1000, 1000, 1110])


@pytest.mark.parametrize("filler", [False, True])
def test_a_suspended_share_cannot_be_sold_before_it_reopens(filler):
    other = share([10] * 5)
    kept = [0, 1, 2, 3, 4] if filler else [0, 1, 4]
    close, volume = np.array([100, 100, 100, 100, 50])[kept], np.array([1, 1, 0, 0, 1])[kept]
    book = run([share(close, other.times[kept], open=close, volume=volume), other], [[1, 0]] + [[0, 0]] * 4)
    assert book["sold"] == pytest.approx([0, 0, 0, 0, 500])
    assert book["equity"][-1] == pytest.approx(500)


def test_a_dormant_share_frees_its_part_and_still_takes_its_loss():
    other = share([10] * 60)
    market = align([share([100, 100, 40], other.times[[0, 1, 59]]), other])
    assert rules.equal_weights(market)[[10, 50, 59]].tolist() == [[0.5, 0.5], [0, 1], [0.5, 0.5]]
    assert simulate(market, rules.buy_and_hold(market)[None], Costs(), 1000)["equity"][0, -1] == pytest.approx(700)


@pytest.mark.parametrize("known", [{"limit": 0.1}, {"high": [100, 110, 115], "low": [100, 110, 110]}])
def test_no_purchase_against_the_upper_limit_but_a_sale_goes_through(known):
    one = share([100, 110, 115], open=[100, 110, 112], **known)
    book = run([one], [1, NAN, NAN])
    assert book["bought"] == pytest.approx([0, 0, 1000 / 110 * 112])
    assert book["blocked"].tolist() == [0, 1, 0]
    assert run([one], [-1, NAN, NAN])["sold"] == pytest.approx([0, 1100, 0])


def test_an_intraday_limit_counts_from_the_day_before():
    times = ["2021-01-07 15:00", "2021-01-08 10:00", "2021-01-08 11:00", "2021-01-08 12:00"]
    market = align([share([100, 95, 90, 91], times, limit=0.1)])
    assert market.can_sell.ravel().tolist() == [True, True, False, True]
    assert market.can_buy.all()


def test_ruin_is_final_even_if_the_price_comes_back():
    one = share([100, 100, 100, 50, 50], open=[100, 100, 250, 100, 50], rise=0)
    assert run([one], [-1] * 5, interest=0.05)["equity"][2:].tolist() == [0, 0, 0]
    found = figures(align([one]), "threshold")
    assert (found["ruined"], found["edge"], found["annual_return"], found["max_drawdown"]) == (True, False, -1, 1)


def test_the_rules_by_their_formulas():
    market = align([share([100] * 3, drift=[1e-4, -3e-4, 1], rise=[0.56, 0.44, 0.54])])
    sized = {rule: rules.weights(rule, market, Sizing(), 0).ravel() for rule in RULES}
    assert sized["volatility"] == pytest.approx(0.1 / np.sqrt(252e-4))
    assert sized["kelly"] == pytest.approx([0.25 * 1.5, -0.25 * 2.5, 1])
    assert sized["threshold"].tolist() == [1, -1, 0]
    assert rules.weights("threshold", market, Sizing(long_only=True), 0).ravel().tolist() == [1, 0, 0]
    assert rules.weights("kelly", market, Sizing(), np.expm1(252 * 1.5e-4))[0] == pytest.approx(0, abs=1e-9)


def test_reported_quantiles_give_back_a_gaussian():
    table = quantiles.gaussian(np.array(0.001), np.array(0.02))
    assert quantiles.at_levels(table, quantiles.REPORTED) @ widening() == pytest.approx(table)


def walks(rng, symbols, times, size=0.02, drift=0.0, common=0.5):
    """Fair games with true volatilities and worthless views on direction."""
    shape = (symbols, len(times))
    shocks = size * (common * rng.normal(size=shape[1]) + np.sqrt(1 - common**2) * rng.normal(size=shape))
    closes = 100 * np.exp(np.cumsum(shocks + drift - size**2 / 2, axis=1))
    views = {"variance": size**2, "first": 100}
    return [
        share(close, times, drift=rng.normal(drift, 3e-4, shape[1]), rise=rng.uniform(0.4, 0.7, shape[1]), **views)
        for close in closes
    ]


def test_the_volatility_target_is_met_by_a_panel_and_by_intraday_bars():
    rng, days = np.random.default_rng(0), pd.bdate_range("2015-01-01", periods=1500)
    hours = (days.values[:400, None] + pd.timedelta_range("10h", "15h", freq="1h").values).ravel()
    for shares in (walks(rng, 12, days), walks(rng, 1, hours, size=0.02 / np.sqrt(6))):
        assert figures(align(shares), "volatility")["volatility"] == pytest.approx(0.1, rel=0.08)


@pytest.mark.parametrize(("step", "rate"), [("B", 260.9), ("D", 365.25), ("W", 52.18), ("1h", 8766)])
def test_bars_per_year(step, rate):
    assert bars_per_year(pd.date_range("2020-01-01", periods=300, freq=step).values)[-1] == pytest.approx(rate, 1e-3)


def test_earns_nothing_on_a_random_walk_and_does_not_call_drift_an_edge():
    rng, days = np.random.default_rng(1), pd.bdate_range("2015-01-01", periods=300)
    for drift in (0, 0.004):
        markets = [align(walks(rng, 3, days, drift=drift)) for _ in range(30)]
        found = pd.DataFrame([figures(market, RULES[place % 3]) for place, market in enumerate(markets)])
        assert found["edge"].sum() <= 2
        assert (abs(found["sharpe"].mean()) < 3 * found["sharpe"].sem()) == (drift == 0)


def test_collecting_the_drift_in_calm_times_is_no_edge():
    rng, size = np.random.default_rng(4), np.tile(np.repeat([0.005, 0.03], 50), 10)
    markets, exposure = 0.002 + size * rng.normal(size=(200, 1000)), 0.005 / size
    assert np.mean([performance.alpha(exposure * one, one[:, None], exposure)[1] < 0.05 for one in markets]) < 0.09


def test_a_true_edge_is_found_and_goes_at_the_break_even_cost():
    rng = np.random.default_rng(2)
    (one,) = walks(rng, 1, pd.bdate_range("2015-01-01", periods=900))
    earned = np.append(np.diff(np.log(one.close))[101:], [0, 0])
    market = align([replace(one, rise=1.0 * (earned + rng.normal(0, 0.06, 800) > 0))])
    free = figures(market, "threshold")
    assert free["edge"]
    paid = figures(market, "threshold", flat=free["break_even_bps"] / 1e4)
    assert abs(paid["annual_return"]) < 0.005 < 0.5 < free["annual_return"]
    assert not paid["edge"]


def test_measures_by_arithmetic():
    market = align([share([100, 100, 110, 88, 96.8], rise=1)])
    found, returns = figures(market, "threshold"), np.array([0, 0.1, -0.2, 0.1])
    assert found["total_return"] == pytest.approx(-0.032)
    assert found["annual_return"] == pytest.approx(0.968 ** (252 / 4) - 1)
    assert found["max_drawdown"] == pytest.approx(0.2)
    assert found["volatility"] == pytest.approx(returns.std() * np.sqrt(252))
    assert found["turnover"] == pytest.approx(252 / 4)
    found = figures(align([share([100, 100, 120, 108], rise=1)]), "threshold")
    assert found["sortino"] == pytest.approx(0.1 / 3 / np.sqrt(0.01 / 3) * np.sqrt(252))
    assert found["sharpe"] == pytest.approx(0.1 / 3 / np.std([0, 0.2, -0.1], ddof=1) * np.sqrt(252))


def test_the_sharpe_interval_and_the_alpha_test_keep_their_levels():
    rng, held, rejected = np.random.default_rng(3), [], []
    for _ in range(1000):
        market, noise = rng.standard_t(5, (2, 500)) / np.sqrt(5 / 3) * 0.01
        _, low, high = performance.sharpe(market + 0.001)
        held.append(low < 0.1 < high)
        excess = 0.5 * (market + 0.001) + noise
        rejected.append(performance.alpha(excess, market[:, None] + 0.001, np.full(500, 0.5))[1] < 0.05)
    assert np.mean(held) == pytest.approx(0.95, abs=0.02)
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.02)
