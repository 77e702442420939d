import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from cases import CASES, IDS, panel, recipe
from support import prices

import tailfan
from tailfan.core.quantiles import COLUMNS
from tailfan.engine.jobs import Job

PANEL = prices(("AAA", "BBB"), days=700)
EARLY = PANEL[PANEL["date"] < "2019-07-01"]
STORED = Path(__file__).parents[1] / "stored" / "v1"


def returns(result):
    table = result.to_frame()
    return np.log(table[COLUMNS].div(table["last"], axis=0))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.safetensors"
    tailfan.forecast(EARLY, model=[recipe("ensemble"), "garch"], save=path)
    return path


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(Job, "_fit", lambda *_: pytest.fail("a model was fitted"))


@pytest.mark.parametrize(("name", "intraday"), CASES, ids=IDS)
def test_every_model_forecasts_the_same_after_loading(name, intraday, tmp_path, request):
    fitted = tailfan.forecast(panel(intraday), model=recipe(name), horizon=(1, 5), save=tmp_path / "model")
    request.getfixturevalue("no_fitting")
    pd.testing.assert_frame_equal(
        tailfan.forecast(panel(intraday), load=tmp_path / "model").to_frame(), fitted.to_frame()
    )


def test_histories_that_end_apart_load_the_same(tmp_path):
    ragged = PANEL[(PANEL["symbol"] == "BBB") | (PANEL["date"] < "2019-07-01")]
    fitted = tailfan.forecast(ragged, model=recipe("ensemble"), save=tmp_path / "model")
    pd.testing.assert_frame_equal(tailfan.forecast(ragged, load=tmp_path / "model").to_frame(), fitted.to_frame())


def test_newer_bars_update_the_calibration_as_a_backtest_does(saved, request):
    past = tailfan.backtest(PANEL, model=recipe("ensemble"), start=EARLY["date"].max(), refit="never").to_frame()
    request.getfixturevalue("no_fitting")
    loaded = tailfan.forecast(PANEL, load=saved, model="ensemble").to_frame()
    expected = past[(past["model"] == "ensemble") & (past["origin"] == PANEL["date"].max())]
    np.testing.assert_allclose(loaded[COLUMNS], expected[COLUMNS], rtol=2e-3)


def test_an_old_model_says_that_it_is_stale(saved, caplog):
    tailfan.forecast(EARLY, load=saved)
    assert "stale" not in caplog.text
    tailfan.forecast(PANEL, load=saved)
    assert "stale: it was fitted on 2019-06-28" in caplog.text


def test_a_new_symbol_is_forecast(saved, caplog):
    result = tailfan.forecast(prices(("AAA", "BBB", "NEW"), days=420), load=saved, horizon=5)
    assert result.to_frame().groupby("symbol").size().to_dict() == {"AAA": 2, "BBB": 2, "NEW": 2}
    assert "has not seen NEW" in caplog.text


@pytest.mark.parametrize("name", ["ensemble", "paper-gp"])
def test_a_changed_unit_gives_the_same_returns(name, tmp_path, caplog):
    before = tailfan.forecast(EARLY, model=recipe(name), horizon=1, save=tmp_path / "model")
    rand = EARLY.assign(**{column: EARLY[column] / 100 for column in ("open", "high", "low", "close")})
    after = tailfan.forecast(rand, load=tmp_path / "model")
    np.testing.assert_allclose(returns(after), returns(before), atol=1e-5)
    np.testing.assert_allclose(after.to_frame()["last"], before.to_frame()["last"] / 100)
    assert "price unit of AAA, BBB has changed" in caplog.text


def test_a_series_must_keep_its_lag(tmp_path):
    series = EARLY[["date", "volume"]].head(300)
    tailfan.forecast(EARLY, model=recipe("bnn"), outside=[(series, "30d")], save=tmp_path / "model")
    with pytest.raises(tailfan.InputError, match="were frame@30d: give the same"):
        tailfan.forecast(EARLY, load=tmp_path / "model", outside=series)


def test_risk_runs_from_a_saved_model(saved, no_fitting):
    table = tailfan.risk(EARLY, load=saved, model="ensemble", positions={"AAA": 5.0, "BBB": -2.0}).to_frame()
    assert table.loc[table["symbol"] == "PORTFOLIO", "horizon"].tolist() == [1, 5, 20]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (EARLY[EARLY["date"] < "2019-01-01"], {}, "has seen its future"),
        (EARLY, {"horizon": 10}, "fitted for --horizon 1,5,20"),
        (EARLY, {"model": "naive"}, "holds ensemble, garch"),
        (EARLY, {"outside": EARLY[["date", "volume"]].head(300)}, "give the same"),
        (panel(True), {}, "30min bars"),
    ],
)
def test_a_model_that_does_not_suit_is_refused(saved, source, options, cause):
    with pytest.raises(tailfan.InputError, match=cause):
        tailfan.forecast(source, load=saved, **options)


@pytest.mark.parametrize("cause", ["cut short", "not a saved model", "not one that tailfan", "newer", "checksum"])
def test_a_bad_file_gets_a_clear_message(saved, command, price_file, tmp_path, cause):
    whole, arrays = saved.read_bytes(), {"x": np.zeros(2)}
    contents = {
        "cut short": whole[:-100],
        "not a saved model": b"date,close\n",
        "not one that tailfan": safetensors.numpy.save(arrays),
        "newer": safetensors.numpy.save(arrays, {"tailfan": json.dumps({"format": 99})}),
        "checksum": whole[:-1] + bytes([whole[-1] ^ 1]),
    }
    (tmp_path / "bad").write_bytes(contents[cause])
    status, _, message = command("forecast", price_file, "--load", "bad")
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message


def test_a_model_of_format_1_opens_whole(no_fitting):
    result = tailfan.forecast(pd.read_parquet(STORED / "model-prices.parquet"), load=STORED / "model.safetensors")
    expected = pd.read_csv(STORED / "model-forecast.csv")
    assert result.to_frame()["model"].tolist() == expected["model"].tolist()
    np.testing.assert_allclose(result.to_frame()[COLUMNS], expected[COLUMNS], rtol=1e-5)
