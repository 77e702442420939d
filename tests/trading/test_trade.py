"""`trade` from Python and the command line."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import prices

import tailfan
from tailfan import InputError, cli

STORED = Path(__file__).parents[1] / "stored" / "v1" / "run"


def backtest(frame, **options):
    return tailfan.backtest(frame, **{"model": "naive", "horizon": (1, 5), "refit": "never"} | options)


def uneven():
    """A late listing, a suspension and an early end."""
    frame = prices(("AAA", "BBB", "CCC"), days=400)
    row = frame.groupby("symbol").cumcount()
    gone = {"AAA": row.between(250, 299), "BBB": row < 130, "CCC": row > 340}
    return frame[~sum((frame["symbol"] == symbol) & rows for symbol, rows in gone.items()).astype(bool)]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return backtest(uneven(), start="2018-10-01", out=folder), folder


def test_the_command_writes_what_the_function_returns(made, tmp_path, capsys):
    result, folder = made
    assert cli.run(["trade", str(folder), "--cost-bps", "5", "--out", str(tmp_path)]) == 0
    said = capsys.readouterr()
    assert "no edge" in said.out and "buy-and-hold" in said.out and "CCC end early" in said.err
    assert "no edge" in (tmp_path / "report.html").read_text(encoding="utf-8")
    traded = tailfan.trade(result, cost_bps=5)
    assert pd.read_csv(tmp_path / "equity.csv")["equity"].to_numpy() == pytest.approx(traded.to_frame()["equity"])
    assert len(traded.plot().data) == 4


def test_the_symbols_profits_add_up_to_the_account(made):
    traded = tailfan.trade(made[0], capital=1e8, leverage=0.5, threshold=0.5, interest="3%", buy_tax_bps=25)
    accounts = traded.to_frame().groupby("strategy")
    gains = accounts["equity"].last() - 1e8 - accounts["interest"].sum()
    profits = traded.symbols.groupby("strategy")["profit"].sum()
    assert profits.drop("buy-and-hold").to_dict() == pytest.approx(gains.drop("buy-and-hold").to_dict(), abs=10)
    assert list(traded.page().symbols) == ["AAA", "BBB", "CCC"]


def test_later_prices_change_nothing_earlier():
    frame, cut = uneven(), pd.Timestamp("2019-02-11")
    changed = frame.copy()
    changed.loc[frame["date"] > cut, ["open", "high", "low", "close", "volume"]] *= 1.1
    options = {"capital": 1e7, "interest": "3%", "horizon": 5, "threshold": 0.5}
    runs = [backtest(one, start="2018-10-01") for one in (frame, changed, frame[frame["date"] <= cut])]
    whole, *others = [
        tailfan.trade(run, **options).to_frame().query("date <= @cut", local_dict={"cut": cut}) for run in runs
    ]
    assert whole["bought"].astype(bool).sum() > 100
    for other in others:
        pd.testing.assert_frame_equal(other.reset_index(drop=True), whole.reset_index(drop=True), rtol=1e-9)


def test_one_share_whose_prices_run_on_does_not_become_the_portfolio(caplog):
    frame, end = prices(("AAA", "BBB", "CCC"), days=400), pd.Timestamp("2019-02-11")
    ragged = frame[(frame["date"] <= end) | (frame["symbol"] == "BBB")]
    traded, even = (tailfan.trade(backtest(one, start="2018-10-01")) for one in (ragged, frame[frame["date"] <= end]))
    pd.testing.assert_frame_equal(traded.performance, even.performance)
    assert "trading stops on 2019-02-11, since later prices are only of BBB" in caplog.text
    assert "end early" not in caplog.text


def test_each_cost_is_charged_and_itemising_drops_the_flat_default(made):
    def held(**options):
        return tailfan.trade(made[0], rule="volatility", **options).performance.iloc[0]

    free = held(cost_bps=0)
    assert held()["flat"] == pytest.approx(0.001 * free["turnover"], rel=0.01)
    for name in ("commission", "buy_tax", "sell_tax", "spread", "slippage"):
        paid = held(**{f"{name}_bps": 20})
        assert paid["flat"] == 0 < paid[name.split("_")[-1]]
        assert paid["total_return"] < free["total_return"]
    assert held(capital=1e8)["impact"] == pytest.approx(10 * held(capital=1e6)["impact"], rel=0.01)
    assert held(cost_bps=0, interest="5%")["total_return"] > free["total_return"]


def test_close_only_prices_fill_at_the_next_close_and_say_so(caplog):
    result = tailfan.trade(backtest(prices(days=200)[["date", "close"]]), capital=1e6)
    assert "at each next close" in repr(result)
    assert "no opens" in caplog.text and "no volumes" in caplog.text


def test_intraday_figures_are_those_of_the_daily_closes():
    frame = prices(days=150, intraday=True)
    frame["date"] = frame["date"].dt.tz_localize("America/New_York")
    result = tailfan.trade(backtest(frame, start="2018-02-01"))
    closes = frame.groupby(frame["date"].dt.date)["close"].last()[
        frame["date"].dt.date.unique().astype(str) >= "2018-02-01"
    ]
    assert result.performance["volatility"].iloc[-1] == pytest.approx(closes.pct_change().std() * 261**0.5, rel=0.04)
    assert str(result.to_frame()["date"].dt.tz) == "America/New_York"


def test_intraday_markets_in_two_zones_are_put_in_true_order():
    frames = [prices((symbol,), days=20, intraday=True) for symbol in "AB"]
    zones = "Asia/Tokyo", "America/New_York"
    zoned = [one.assign(date=one["date"].dt.tz_localize(zone)) for one, zone in zip(frames, zones, strict=True)]
    dates = tailfan.trade(backtest(zoned)).to_frame()["date"]
    assert set(dates.dt.strftime("%H:%M %Z")) >= {"01:00 UTC", "21:00 UTC"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lstm"}, "no forecasts by lstm; it has naive"),
        ({"horizon": 3}, "no horizon 3; it has 1, 5"),
        ({"rule": "luck"}, "--rule"),
        ({"cost_bps": -1}, "--cost-bps"),
        ({"spread_bps": float("nan")}, "--spread-bps"),
        ({"interest": 5}, "--interest"),
        ({"threshold": "40%"}, "--threshold"),
        ({"impact": 1}, "--capital"),
    ],
)
def test_bad_options(made, options, message):
    with pytest.raises(InputError, match=message):
        tailfan.trade(made[1], **options)


def test_the_backtests_own_report_is_never_replaced(made):
    with pytest.raises(InputError, match="another command's results"):
        tailfan.trade(made[1], out=made[1])


def truncate(path):
    path.write_bytes(path.read_bytes()[:300])


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("", shutil.rmtree, "does not exist"),
        ("run.json", Path.unlink, "no run.json"),
        ("run.json", truncate, "run.json: is truncated"),
        ("run.json", lambda path: path.write_text("[1]"), "not written by a tailfan"),
        ("run.json", lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 9})), "upgrade"),
        ("forecasts.parquet", Path.unlink, "forecasts.parquet: is missing"),
        ("forecasts.parquet", truncate, "forecasts.parquet: is truncated"),
        ("forecasts.parquet", pd.DataFrame({"a": [1]}).to_parquet, "no column 'model'"),
        ("bars.parquet", truncate, "bars.parquet: is truncated"),
        ("bars.parquet", lambda path: pd.read_parquet(path)[:-5].to_parquet(path), "not made from the bars"),
    ],
)
def test_a_damaged_run_gets_one_clear_line(made, tmp_path, capsys, name, harm, message):
    folder = shutil.copytree(made[1], tmp_path / "run", ignore=shutil.ignore_patterns("*.html"))
    harm(folder / name)
    assert cli.run(["trade", str(folder), "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and str(folder) in line
    assert not (tmp_path / "out").exists()


def test_a_stored_run_of_format_1_opens_whole():
    manifest, table = json.loads((STORED / "run.json").read_text()), pd.read_parquet(STORED / "forecasts.parquet")
    assert manifest["format"] == 1
    assert pd.read_csv(STORED / "metrics.csv")["n"].sum() == table["actual"].count()
    bars = pd.read_parquet(STORED / "bars.parquet").set_index(["date", "symbol"]).unstack().loc[table["origin"].min() :]
    worth = 1 + ((bars["close"].iloc[-1] - bars["open"].iloc[1]) / bars["close"].iloc[0]).mean()
    for model, horizon in table.groupby(["model", "horizon"]).groups:
        result = tailfan.trade(STORED, model=model, horizon=horizon, cost_bps=0, borrow=0)
        assert result.to_frame()["equity"].iloc[-1] == pytest.approx(worth)
