import numpy as np
import pandas as pd
import pytest
from support import prices

import tailfan
from tailfan import InputError
from tailfan.cli import run

HELD = {"AAA": 6000.0, "BBB": -3000.0, "CCC": 1000.0}
PANEL = prices(("AAA", "BBB", "CCC", "DDD"), days=500)


def risk(frame=PANEL, **options):
    return tailfan.risk(frame, **{"model": "naive", "horizon": 1} | options)


def row(result, symbol="PORTFOLIO"):
    return result.to_frame().set_index("symbol").loc[symbol]


def renamed(**names):
    return PANEL[PANEL["symbol"].isin(names)].replace({"symbol": names})


def written(folder, text, encoding="utf-8"):
    (path := folder / "positions.csv").write_text(text, encoding=encoding)
    return path


def rate(volatility):
    days = pd.bdate_range("2018-01-01", periods=520)
    steps = volatility * np.random.default_rng(3).normal(size=len(days))
    return pd.Series(15 * np.exp(steps.cumsum() - steps[:500].sum()), days)


@pytest.fixture(scope="module")
def held():
    return risk(positions=HELD, level="99.9")


def test_the_command_writes_the_contract(tmp_path, capsys):
    PANEL.to_csv(source := tmp_path / "prices.csv", index=False)
    positions = written(tmp_path, "symbol,value\nAAA,6000\nBBB,-3000\n")
    command = ["risk", str(source), "--model", "naive", "--out", str(out := tmp_path / "out")]
    assert run([*command, "--positions", str(positions), "--scenarios", "--start", "2019-06-01"]) == 0
    table = pd.read_csv(out / "risk.csv").set_index(["symbol", "horizon"])
    assert list(table.index) == [(name, h) for name in ("AAA", "BBB", "CCC", "DDD", "PORTFOLIO") for h in (1, 10)]
    assert (table["var_975"] < table[["var_99", "es_975"]].min(axis=1)).all()
    losses = -pd.read_parquet(out / "scenarios_10.parquet") @ pd.Series({"AAA": 2 / 3, "BBB": -1 / 3})
    assert losses.nlargest(500).mean() == pytest.approx(table.loc[("PORTFOLIO", 10), "es_975"], rel=1e-4)
    assert "1 in 100 chance of losing" in capsys.readouterr().out
    assert "cut off" in (out / "report.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(out / "var_tests.csv")) == 2
    assert run(command) == 0
    assert "PORTFOLIO" not in set(pd.read_csv(out / "risk.csv")["symbol"])
    assert not (out / "var_tests.csv").exists()
    assert not (out / "scenarios_10.parquet").exists()


def test_a_share_s_figures_are_the_forecast_s_on_the_side_held(held):
    forecast = tailfan.forecast(PANEL, model="naive", horizon=1).to_frame().set_index("symbol")
    long, short = forecast.loc["AAA"], forecast.loc["BBB"]
    assert row(held, "AAA")["var_99"] == pytest.approx(1 - long["q0.01"] / long["last"], rel=1e-5)
    assert row(held, "BBB")["var_99_money"] == pytest.approx(3000 * (short["q0.99"] / short["last"] - 1), rel=1e-5)
    assert row(held, "BBB")["var_999"] == row(held, "BBB")["var_999_short"] > row(held, "BBB")["var_99"]


def test_contributions_add_up_to_less_than_the_sum_of_the_parts(held):
    table = held.to_frame().query("symbol != 'PORTFOLIO'")
    for name in ("var_99", "es_975", "var_999"):
        assert table[f"{name}_contribution"].sum() == pytest.approx(row(held)[name])
        assert row(held)[f"{name}_money"] < 0.8 * table[f"{name}_money"].sum()
    assert held.plot().data[0].x[0] == "AAA"


@pytest.mark.parametrize("value", [100, -100])
def test_a_portfolio_of_one_has_that_share_s_figures(value):
    result, names = risk(positions={"AAA": value}, level=0.999), ["var_99", "es_975", "var_999"]
    assert list(row(result)[names]) == pytest.approx(list(row(result, "AAA")[names]), rel=0.02)


def test_twins_neither_diversify_nor_fail_to_hedge():
    twins = pd.concat([renamed(AAA="A"), renamed(AAA="B")])
    both, hedged = risk(twins, positions={"A": 1, "B": 1}), risk(twins, positions={"A": 1, "B": -1})
    assert row(both)["var_99"] == pytest.approx(row(both, "A")["var_99"], rel=0.01)
    assert row(hedged)["var_99"] < 0.01 * row(both)["var_99"]


def test_the_seed_decides_and_order_does_not(held):
    backwards = PANEL.sort_values(["date", "symbol"], ascending=[True, False])
    assert risk(backwards, positions=dict(reversed(HELD.items())), level="99.9").to_frame().equals(held.to_frame())
    other = row(risk(positions=HELD, seed=1))["var_99"]
    assert other != row(held)["var_99"]
    assert other == pytest.approx(row(held)["var_99"], rel=0.02)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffTicker,Name,Market Value\naaa ,Acme,"$6,000.00"\nBBB,Bolt,"($3,000.00)"\nCCC,Cog,"$1,000.00"\n\n',
        "Symbol;Value (EUR)\nAAA;6.000,00\nBBB;-3.000,00\nCCC;1.000,00\nTotal;4.000,00\n",
        "AAA,6000\nBBB,-3000\nCCC,1000\n",
        "symbol,side,value\nAAA,Long,2500\nBBB,Short,3000\nCCC,long,1000\nAAA,long,3500\nGONE,long,0\n",
    ],
)
def test_positions_as_people_save_them(tmp_path, held, text):
    result = risk(positions=written(tmp_path, text))
    assert row(result)["var_99_money"] == pytest.approx(row(held)["var_99_money"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol,value\nAAA,1\nAAB,2\nZZZ,3\n", "no prices for AAB, ZZZ"),
        ("symbol,value\nAAA,1\nBBB,\n", "row 3 has no amount of BBB"),
        ("symbol,value\nAAA,1\n,7\n", "row 3 has no symbol"),
        ("symbol,value\nAAA,lots\n", "lots"),
        ("symbol,value\nAAA,5\nAAA,-5\n", "every position is zero"),
        ("symbol,colour\nAAA,5\n", "needs the columns symbol and either value or shares"),
        ("symbol,value\n", "has no"),
        ("symbol,value,currency\nAAA,5,USD\nBBB,5,ZAR\n", "mixes currencies"),
        ("symbol,value\nAAA,$5\nBBB,R5\n", "mixes currencies"),
        ("date,symbol,value\n2019-01-02,AAA,5\n2019-01-03,AAA,6\n", "several dates"),
    ],
)
def test_bad_positions_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"positions\.csv: .*{message}"):
        risk(positions=written(tmp_path, text))


@pytest.mark.parametrize(
    "options",
    [{"level": 99.99}, {"level": "x"}, {"target_vol": 0.1, "target_es": 0.1}, {"capital": -1}, {"start": "2030-01-01"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        risk(**options)


def test_a_holding_without_a_forecast_stops_only_the_portfolio():
    result = risk(pd.concat([PANEL, renamed(AAA="NEW").tail(20)]), positions={"BBB": -5, "NEW": 5})
    assert [failure.symbol for failure in result.failures] == ["NEW"]
    assert "PORTFOLIO" not in set(result.to_frame()["symbol"])
    assert row(result, "BBB")["side"] == "short"
    assert "no portfolio figure, because positions holds NEW" in repr(result)


def test_a_stale_holding_is_flagged(caplog):
    result = risk(PANEL[(PANEL["symbol"] != "BBB") | (PANEL["date"] < "2019-09-01")], positions=HELD)
    assert list(result.to_frame().query("stale")["symbol"]) == ["BBB", "PORTFOLIO"]
    assert "BBB (2019-08-30)" in caplog.text


def test_shares_are_valued_in_rand_only_when_the_price_s_unit_is_known():
    frame = renamed(AAA="A.JO", BBB="B.JO")
    last, shares = frame.groupby("symbol")["close"].last(), pd.DataFrame({"symbol": ["A.JO"], "shares": [300]})
    assert row(risk(frame, positions=shares.assign(price_unit="ZAc")))["value"] == pytest.approx(3 * last["A.JO"])
    quoted = risk(frame, positions=shares)
    assert (row(quoted)["value"], quoted.assessment.currency) == (pytest.approx(300 * last["A.JO"]), "")
    mixed = pd.concat([shares, pd.DataFrame({"symbol": ["B.JO"], "value": [5]})], ignore_index=True)
    for options in ({"positions": mixed}, {"positions": shares.assign(currency="ZAR")}, {"currency": "ZAR"}):
        with pytest.raises(InputError, match="ZAc or ZAR"):
            risk(frame, **{"positions": shares} | options)


def test_currencies_are_converted_with_their_own_risk_or_refused(tmp_path):
    frame = renamed(AAA="A.JO", BBB="B.US")
    positions = pd.DataFrame({"symbol": ["A.JO", "B.US"], "value": [1500, 100], "currency": ["ZAR", "USD"]})
    with pytest.raises(InputError, match=r"A\.JO in ZAR, B\.US in USD.*--rate"):
        risk(frame, positions={"A.JO": 1, "B.US": 1})
    with pytest.raises(InputError, match="could be in USD or ZAR"):
        risk(frame, positions={"A.JO": 1, "B.US": 1}, rate={"USDZAR": rate(0.01)})
    with pytest.raises(InputError, match="has no rate since"):
        risk(frame, positions=positions, rate={"USDZAR": rate(0.01)[:400]})
    rate(0.03).rename_axis("date").rename("rate").to_csv(file := tmp_path / "USDZAR.csv")
    pegged = risk(frame, positions=positions, rate={"USDZAR": rate(0.0)})
    floating = risk(frame, positions=positions, rate=file, start="2019-09-01")
    inverted = risk(frame, positions=positions, rate={"ZARUSD": 1 / rate(0.03)}, currency="ZAR")
    assert row(floating)["value"] == pytest.approx(3000)
    assert row(floating)["var_99"] == pytest.approx(row(inverted)["var_99"], rel=1e-4)
    assert row(floating)["var_99"] > 1.2 * row(pegged)["var_99"]
    assert row(floating, "B.US")["var_99"] > 1.3 * row(pegged, "B.US")["var_99"]
    closes = frame.pivot(index="date", columns="symbol", values="close")
    closes["B.US"] *= rate(0.03)
    outcome = floating.history.set_index("origin")["return"]
    assert list(outcome) == pytest.approx(list(closes.pct_change().shift(-1).mean(axis=1)[outcome.index]), abs=1e-6)
    assert "PORTFOLIO" not in set(risk(frame).to_frame()["symbol"])


def test_sizes_meet_the_budget_within_the_caps():
    result = risk(positions=HELD, target_vol="5%", capital=1e6)
    weights = result.sizes.set_index("symbol")["target_weight"]
    assert (result.scenarios() @ weights).std() * np.sqrt(261) == pytest.approx(0.05, rel=0.005)
    assert list(np.sign(weights)) == [1, -1, 1]
    result = risk(positions=HELD, target_es="0.5%")
    losses = -result.scenarios() @ result.sizes.set_index("symbol")["target_weight"]
    assert losses.nlargest(500).mean() == pytest.approx(0.005, rel=1e-3)
    assert list(risk(target_vol="90%", cap="10%").sizes["target_weight"]) == pytest.approx([0.1] * 4, rel=1e-4)
    assert risk(target_vol="90%", leverage=0.5).sizes["target_weight"].sum() == pytest.approx(0.5, rel=1e-4)


def test_sizes_for_a_yearly_volatility_do_not_depend_on_the_time_of_day():
    frame = prices(days=200, intraday=True)
    noon, evening = (risk(one, model="garch", target_vol="2%").sizes["target_weight"][0] for one in (frame[:-6], frame))
    assert noon == pytest.approx(evening, rel=0.25)


def test_days_to_liquidate_and_the_replay_match_arithmetic(held):
    own = PANEL[PANEL["symbol"] == "BBB"]
    days = 3000 / own["close"].iloc[-1] / (0.2 * own["volume"].tail(60).median())
    assert held.sizes["days_to_liquidate"][1] == pytest.approx(days)
    gains = PANEL.pivot(index="date", columns="symbol", values="close")[list(HELD)].pct_change(20) @ pd.Series(HELD)
    periods = held.replay.query("bars == 20")
    assert (periods.iloc[0]["to"], periods.iloc[0]["loss_money"]) == (gains.idxmin(), pytest.approx(-gains.min(), 1e-4))
    assert (periods["from"].sort_values().to_numpy()[1:] >= periods["to"].sort_values().to_numpy()[:-1]).all()


def test_the_past_figures_do_not_depend_on_later_prices_and_do_not_overlap():
    options = {"positions": HELD, "start": "2019-01-01", "horizon": (1, 10)}
    gappy = PANEL.drop(PANEL.index[::37])
    whole, early = risk(gappy, **options).history, risk(gappy[gappy["date"] < "2019-07-01"], **options).history
    early = early[early["origin"] < "2019-06-10"].reset_index(drop=True)
    pd.testing.assert_frame_equal(whole[whole["origin"] < "2019-06-10"].reset_index(drop=True), early)
    assert whole.query("horizon == 10")["origin"].diff().min() >= pd.Timedelta(days=14)
    origins = whole.query("horizon == 10")["origin"]
    own = gappy.loc[gappy["symbol"] == "AAA", "date"]
    assert np.diff(own.searchsorted(origins))[origins.isin(own)[:-1]].min() == 10


def test_intraday_bars_get_figures_and_no_traffic_light():
    frame = prices(("AAA", "BBB"), days=60, intraday=True)
    frame["date"] = frame["date"].dt.tz_localize("America/New_York")
    result = risk(frame, positions={"AAA": 1, "BBB": 1}, start="2018-03-01")
    assert row(result)["origin"] == frame["date"].max()
    assert result.tests["var_n"][0] > 200
    assert result.tests["basel_long"].isna().all()
    assert "Over 1 bar" in repr(result)


def test_every_backtest_tests_both_tails_on_separate_origins():
    result = tailfan.backtest(PANEL, model="naive", horizon=(1, 5), start="2018-09-01")
    metrics, table = result.metrics.set_index(["symbol", "horizon"]), result.to_frame().dropna(subset="actual")
    for horizon in (1, 5):
        rows, own = table.query("symbol == 'AAA' and horizon == @horizon")[::horizon], metrics.loc[("AAA", horizon)]
        assert own["var_n"] == len(rows)
        assert own["breaches_long"] == (rows["actual"] < rows["q0.01"]).sum()
        assert own["breaches_short"] == (rows["actual"] > rows["q0.99"]).sum()
        beyond = (1 - rows["actual"] / rows["last"]) / rows["es_975_long"] * (rows["actual"] < rows["q0.025"])
        assert own["shortfall_z_long"] == pytest.approx(1 - beyond.mean() / 0.025)
        assert pd.notna(own["basel_long"]) == (horizon == 1)
    section = next(section for section in result.page().appendix if section.title == "Value at risk")
    assert "10.8% of years" in section.text
    assert list(section.tables[0]["not green by chance"][:2]) == ["0.4", "0.4"]
