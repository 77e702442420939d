import numpy as np
import pandas as pd
import pytest
from support import prices

import tailfan
from tailfan.cli import run
from tailfan.metrics import intraday
from tailfan.models.gp import propagation

MODELS = {"gp-cprice", "gp-direct", "mlp-cprice", "nmp", "persistence"}
START = "2018-07-16"


def bars(symbols=("AAA",), days=40):
    return prices(symbols, days=days, intraday=True, start="2018-06-04")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    frame, dates = bars(("AAA", "BBB")), pd.bdate_range("2018-01-01", "2018-12-31")
    frame.assign(trades=frame["volume"] // 100).to_csv(home / "bars.csv", index=False)
    pd.DataFrame({"date": dates, "vix": 20.0}).to_csv(home / "vix.csv", index=False)
    pd.DataFrame({"date": dates, "rate": np.sin(np.arange(len(dates)))}).to_csv(home / "rate.csv", index=False)
    options = ["--start", START, "--implied", f"{home}/vix.csv", "--with", f"{home}/rate.csv", "--out", f"{home}/out"]
    assert run(["reproduce", "intraday", f"{home}/bars.csv", *options]) == 0
    return home / "out"


def test_the_metrics_are_those_of_the_written_forecasts(folder):
    metrics = pd.read_csv(folder / "metrics.csv").set_index(["quantity", "symbol", "model", "horizon"]).sort_index()
    closes, sizes = pd.read_parquet(folder / "forecasts.parquet"), pd.read_parquet(folder / "volatility.parquet")
    assert not closes.duplicated(["symbol", "model", "origin", "horizon"]).any()
    assert set(sizes["model"]) == MODELS and set(closes["model"]) == {*MODELS, "naive"}
    for quantity, table, errors in (
        ("return", closes, np.log(closes["actual"] / closes["q0.5"])),
        ("volatility", sizes, sizes["actual"] - sizes["q0.5"]),
    ):
        expected = errors.abs().groupby([table["symbol"], table["model"], table["horizon"]]).mean()
        np.testing.assert_allclose(metrics.loc[quantity, "mae"], expected, rtol=1e-4)
    np.testing.assert_allclose(metrics["nmape"], 100 * metrics["mae"] / metrics["normaliser"])


def test_persistence_repeats_the_last_value(folder):
    closes, sizes = (
        pd.read_parquet(folder / name).query("model == 'persistence' and horizon == 1 and symbol == 'AAA'")
        for name in ("forecasts.parquet", "volatility.parquet")
    )
    np.testing.assert_allclose(closes["q0.5"], closes["last"], rtol=1e-7)
    np.testing.assert_allclose(sizes["q0.5"][1:], sizes["actual"][:-1], rtol=1e-5)


def test_the_tables(folder):
    def table(name):
        return pd.read_csv(folder / f"{name}.csv").query("symbol == 'AAA'")

    closes = bars(("AAA", "BBB")).query("symbol == 'AAA'").groupby(lambda row: row // 13)["close"].last()
    assert table("table2")["actual"].sum() == pytest.approx(np.log(closes.iloc[-1] / closes.iloc[30]))
    np.testing.assert_allclose(table("table1")["error"], 0.2 - table("table1")["estimated"])
    shares = table("table3").set_index("input").drop(columns="symbol")
    assert shares.shape[1] == 4 and "trade count" in shares.index and shares.index.str.startswith("with rate").any()
    np.testing.assert_allclose(shares.sum(), 1)
    assert set(table("table4")["model"]) == {*MODELS, "CReturns", "zero"}
    assert list(table("breaks")["days"]) == [8, 1]
    assert table("criterion").query("quantity == 'price'")["met"].all()
    assert len(table("ablation")) == 9 and (table("ablation")["mae_ratio"] > 0.5).all()
    assert list(table("transfer")["ratio"] == 1) == [True, False] * 2
    assert "Table 3: relevances" in (folder / "report.html").read_text(encoding="utf-8")


def test_hourly_figures_and_the_criterion():
    values = np.array([[3.0, 4, 5, 12, 7]])
    assert intraday.hourly(values, 2, "volatility").tolist() == [[5, 13]]
    assert intraday.hourly(values, 2, "return").tolist() == [[4, 8]]
    figures = intraday.criterion(np.array([10, 10, np.nan]), np.array([10.5, 8, 0]))
    assert figures == {"relative": 0.125, "within": 0.5, "met": False}


def test_a_prediction_with_skill_is_used_and_an_artificial_cap_cuts_off_no_forecast():
    frame = bars(days=45)
    issues = frame["date"].where(frame.index % 13 == 12).ffill().shift()
    noise = np.random.default_rng(0).normal(0, 0.001, len(frame))
    table = pd.DataFrame({"issue": issues, "valid": frame["date"], "return": np.log(frame["close"]).diff() + noise})
    upper = frame["close"][:390].quantile(0.9)
    result = tailfan.reproduce("intraday", frame, start=START, nmp=table.dropna(), upper=upper)
    mae = result.tables["table4"].set_index("model")["mae"]
    assert mae["gp-cprice"] < 0.9 * mae["zero"]
    assert result.run.fits[0].diagnostics["censored"] == pytest.approx(0.1, abs=0.03)
    assert (result.to_frame()["q0.99"] > result.to_frame()["q0.975"]).all()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (prices(days=300), {}, "has daily bars"),
        (bars(days=60).query("index < 130 or index % 2 == 0"), {}, "are missing"),
        (bars(), {"upper": -5}, "limits are crossed"),
        (bars(), {"start": "2019-01-01"}, "too late"),
        (bars(days=16), {}, "too little history"),
        (bars(), {"implied": pd.DataFrame({"date": ["2001-01-02"], "vix": [20.0]})}, "no implied volatility"),
    ],
)
def test_bad_input_is_refused(frame, options, message):
    with pytest.raises(tailfan.InputError, match=message):
        tailfan.reproduce("intraday", frame, **options)


def test_propagation_that_does_not_converge_is_reported(monkeypatch):
    monkeypatch.setattr(propagation, "SWEEPS", 0)
    with pytest.raises(tailfan.FitError, match="expectation propagation did not converge"):
        tailfan.forecast(bars(), model="gp-direct", horizon=(1, 2), limit="1%")
