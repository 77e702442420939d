import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import recipe
from support import prices

import tailfan
from tailfan import InputError
from tailfan.recipes import daily_paper
from tailfan.recipes.plain import to_toml
from tailfan.report.daily_study_tables import MODELS, NAMES
from tailfan.storage.runs import FILES

PAPER = Path(__file__).parents[3] / "shared" / "data" / "paper"
PANEL = prices(("AAA", "BBB"), days=400)
ONE = PANEL[PANEL["symbol"] == "AAA"]


def study(source=ONE, **options):
    return tailfan.reproduce("daily", source, **options)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return study(PANEL, model=[recipe(name) for name in MODELS], out=folder), folder


def test_every_table_and_figure_is_written(whole):
    result, folder = whole
    assert {path.name for path in folder.glob("[!.]*")} == {*FILES, *(f"{name}.csv" for name in NAMES)}
    assert [name for name, table in result.tables.items() if table.empty] == ["seeds", "diagnostic"]
    headings = " ".join(re.findall(r"<h[23]>(.*?)</h", (folder / "report.html").read_text(encoding="utf-8")))
    assert set(map(int, re.findall(r"Table (\d+)", headings))) == set(range(2, 13))
    assert set(map(int, re.findall(r"Figure (\d+)", headings))) == set(range(1, 11))
    assert result.summary()[-1].startswith("Against yesterday's close")


def test_all_models_share_the_last_fifth_of_the_origins_and_are_fitted_once(whole):
    run = whole[0].run
    origins = run.table.groupby(["symbol", "model"])["origin"].agg(tuple)
    assert len(origins) == 18
    assert set(origins) == {tuple(ONE["date"][320:])}
    assert [fit.cutoff for fit in run.fits if fit.model == "Standardized"] == [f"{ONE['date'][320]:%F}"] * 8
    assert whole[0].splits[["training", "validation", "test"]].to_numpy().tolist() == [[240, 80, 80]] * 2


def test_the_tables_follow_from_the_prices_and_forecasts(whole):
    def read(name, **wanted):
        table = pd.read_csv(whole[1] / f"{name}.csv")
        return table[table[list(wanted)].eq(pd.Series(wanted)).all(axis=1)]

    own = PANEL[PANEL["symbol"] == "BBB"]
    described = read("table-02-03-descriptive", symbol="BBB", variable="Close").iloc[0, 2:]
    assert described.tolist() == pytest.approx(own["close"].describe().tolist())
    correlation = read("correlations", symbol="BBB", variable="Close")["Volume"].item()
    assert correlation == pytest.approx(own["close"].corr(own["volume"]))
    rows = whole[0].to_frame().query("symbol == 'BBB' and model == 'paper-bnn'").dropna(subset="actual")
    error, key = own["close"].to_numpy()[321:] - rows["q0.5"], {"symbol": "BBB", "model": "paper-bnn"}
    for name in ("table-08-bnn-errors", "table-10-comparison", "table-12-baselines"):
        expected = [error.abs().mean(), np.sqrt((error**2).mean()), (error**2).mean()]
        assert read(name, **key)[["mae", "rmse", "mse"]].iloc[0].tolist() == pytest.approx(expected)
    inside, width = rows["actual"].between(rows["q0.025"], rows["q0.975"]), rows["q0.975"] - rows["q0.025"]
    intervals = read("table-11-intervals", **key)[["picp", "mpiw"]].iloc[0]
    assert intervals.tolist() == pytest.approx([inside.mean(), width.mean()])
    dated = read("table-09-bnn-forecasts", **key)
    assert dated["date"].tolist() == own["date"].iloc[321:331].dt.strftime("%F").tolist()
    np.testing.assert_allclose(dated[["lower", "predicted", "upper"]], rows[["q0.025", "q0.5", "q0.975"]][:10])


def test_each_share_has_its_own_split_and_the_forecasts_that_it_would_have_alone():
    late = prices(("LATE",), days=300, seed=1, start="2019-01-01")
    both = study(pd.concat([ONE, late]), model="paper-gp,gp")
    assert both.splits["test_from"].tolist() == [ONE["date"][320], late["date"][240]]
    pd.testing.assert_frame_equal(
        both.to_frame().query("symbol == 'AAA'"), study(model="paper-gp,gp").to_frame(), check_exact=True
    )


def test_the_command_runs_only_the_models_named_from_the_start_given(command, price_file):
    status, output, _ = command("reproduce", "daily", price_file, "--model=paper-gp", "--start=2019-01-07", "--out=o")
    table = pd.read_parquet("o/forecasts.parquet")
    assert (status, set(table["model"]), table["origin"].min()) == (
        0,
        {"paper-gp", "naive"},
        pd.Timestamp("2019-01-07"),
    )
    assert "Verdict" in output
    assert pd.read_csv("o/table-08-bnn-errors.csv").empty


def test_zero_volume_rows_stay_but_a_flip_of_unit_does_not():
    frame, fields = ONE.copy(), ["open", "high", "low", "close"]
    frame.loc[100, [*fields, "volume"]] = [frame["close"][99]] * 4 + [0]
    frame.loc[150, fields] *= 100
    described = study(frame, model="naive").tables["table-02-03-descriptive"].set_index("variable")
    assert (described["count"]["Close"], described["min"]["Volume"]) == (400, 0)
    assert described["max"]["Close"] == pytest.approx(ONE["close"].max())


def test_seeds_are_the_runs_under_those_seeds_and_leave_the_forecasts_alone():
    model = recipe("paper-bnn")
    repeated, first, second = (study(model=model, **one) for one in ({"seed": 3, "seeds": 2}, {"seed": 3}, {"seed": 4}))
    pd.testing.assert_frame_equal(repeated.to_frame(), first.to_frame())
    errors = repeated.repeats.query("model == 'paper-bnn'").set_index("seed")["mae"].to_dict()
    assert errors == {3: first.metrics["mae"].iloc[-1], 4: second.metrics["mae"].iloc[-1]}
    assert errors[3] != errors[4]
    assert "MAE std" in repr(repeated)


def test_the_diagnostic_stays_out_of_every_result_but_its_own(tmp_path):
    leaky, honest = study(model="paper-gp", diagnostic=True, out=tmp_path), study(model="paper-gp")
    pd.testing.assert_frame_equal(leaky.to_frame(), honest.to_frame())
    assert leaky.summary()[-3:] == honest.summary()[-3:]
    assert [path.name for path in tmp_path.glob("*.csv") if "leaked" in path.read_text()] == ["diagnostic.csv"]
    assert [one["name"] for one in json.loads((tmp_path / "run.json").read_bytes())["recipes"]] == ["paper-gp", "naive"]
    leaks = leaky.leaks.set_index("model")
    assert leaks.index[leaks["look_ahead"]].tolist() == ["leaked-paper-gp", "leaked-midpoint"]
    assert leaks["mae"]["leaked-paper-gp"] < leaks["mae"]["paper-gp"]
    assert leaks["mae"]["leaked-midpoint"] == pytest.approx(((ONE.high + ONE.low) / 2 - ONE.close)[321:].abs().mean())
    study(model="naive", out=tmp_path)
    assert pd.read_csv(tmp_path / "diagnostic.csv").empty


def test_the_leak_cannot_be_asked_for_outside_the_study(tmp_path):
    (tmp_path / "leak.toml").write_text(to_toml(daily_paper.leaked(daily_paper.paper_gp())))
    for model, message in ((tmp_path / "leak.toml", "unknown kind 'LeakedTargetDay'"), ("leaked-paper-gp", "unknown")):
        with pytest.raises(InputError, match=message):
            tailfan.backtest(ONE, model=model)


@pytest.mark.parametrize("arguments", [["forecast"], ["backtest", "--refit=never", "--out=o"]])
def test_a_printed_model_outside_the_study_says_when_prices_leave_its_range(command, arguments):
    rising = ONE.assign(**ONE[["open", "high", "low", "close"]].mul(np.exp(0.004 * np.arange(400)), axis=0))
    rising.to_csv("UP.csv", index=False)
    status, _, messages = command(*arguments, "UP.csv", "--model=paper-gp", "--horizon=1", "--jobs=1")
    assert status == 0
    assert "paper-gp: prices lie outside the range" in messages


def test_shares_that_some_models_cannot_serve_are_named_and_the_rest_is_written(command):
    prices(("NEW",), days=220).to_csv("short.csv", index=False)
    ONE[["date", "close"]].to_csv("CLOSES.csv", index=False)
    status, output, messages = command(
        "reproduce", "daily", "short.csv", "CLOSES.csv", "--model=paper-gp,gp", "--out=o"
    )
    assert status == 1
    assert "NEW: too little history: 176 bars before the test start" in messages
    assert "CLOSES: paper-gp: there is no open" in messages
    assert set(pd.read_csv("o/metrics.csv")["model"]) == {"gp", "naive"}
    assert "Accuracy" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "--seeds 0 must be"),
        ({"model": "arima", "diagnostic": True}, "--diagnostic tests the printed models"),
        ({"start": "2018-02-01"}, "23 bars before the test start"),
        ({"start": "2030-01-01"}, "too late"),
        ({"source": prices(days=30, intraday=True)}, "--interval 1d"),
        ({"source": prices(days=10_300, start="1980-01-01")}, "at most 6,000: name gp"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(options, message, monkeypatch):
    monkeypatch.delattr("tailfan.engine.walk.Walk.run")
    with pytest.raises(InputError, match=message):
        study(**options)


@pytest.mark.skipif(not PAPER.is_dir(), reason="needs the paper's two shares")
def test_the_sound_models_match_yesterdays_close_with_honest_ranges_on_the_papers_shares():
    result = study(PAPER, model="bnn,lstm,gp", start="2021-04-26")
    sound = result.tables["significance"].merge(result.metrics).query("model != 'naive'")
    assert len(sound) == 6
    assert sound["mae_ratio"].between(0.98, 1.02).all()
    assert sound["picp"].between(0.93, 0.97).all()
