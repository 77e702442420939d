import json
import subprocess
import sys

import pandas as pd
import polars
import pytest
from support import prices

import tailfan
from tailfan.core.quantiles import COLUMNS
from tailfan.storage import folder


@pytest.mark.parametrize("read", [pd.read_csv, pd.read_parquet, pd.read_json])
def test_forecast_prints_and_writes_the_table(command, price_file, read):
    out = "f." + read.__name__.removeprefix("read_")
    status, printed, _ = command("forecast", price_file, "--model", "garch", "--out", out)
    table = read(out)
    assert status == 0
    assert {"symbol", "model", "horizon", "origin", "target", "last", "volatility", *COLUMNS} <= set(table)
    assert pd.to_datetime(table["target"]).astype(str).tolist() == ["2019-07-15", "2019-07-19", "2019-08-09"]
    assert "ACME closed at" in printed
    assert f"{table['q0.975'].iloc[-1]:,.2f}" in printed


def test_the_demo_forecasts_the_real_index(command):
    status, printed, _ = command("forecast", "--demo")
    assert status == 0
    assert "2,506.85 on 2018-12-31 (ensemble forecast)" in printed


def test_backtest_writes_its_folder_and_may_be_repeated(command, price_file, tmp_path):
    for horizon in ("1,5", "2"):
        assert command("backtest", price_file, "--model", "garch", "--horizon", horizon, "--out", "run")[0] == 0
    names = {path.name for path in (tmp_path / "run").iterdir()}
    assert {"forecasts.parquet", "metrics.csv", "report.html", "run.json", "bars.parquet"} <= names
    assert pd.read_csv("run/metrics.csv")[["model", "horizon"]].values.tolist() == [["garch", 2], ["naive", 2]]
    assert json.loads((tmp_path / "run/run.json").read_text())["settings"]["refit"] == "1y"


def test_inspect_needs_no_minimum_history(command, tmp_path):
    (tmp_path / "ONE.csv").write_text("Date,Close\n2024-01-02,10.5\n")
    status, printed, _ = command("inspect", "ONE.csv", "--json", "--report", "one.html")
    (record,) = json.loads(printed)
    assert status == 0
    assert [record[name] for name in ("symbol", "bars", "first", "last_close", "largest_move")] == [
        "ONE",
        1,
        "2024-01-02",
        10.5,
        0,
    ]


def test_frames_and_files_give_the_same_forecast(tmp_path):
    frame = prices(("A", "B"), days=200)
    frame.to_csv(tmp_path / "p.csv.gz", index=False)
    frame.to_parquet(tmp_path / "p.parquet")
    expected = tailfan.forecast(frame, model="naive").to_frame()
    for source in (tmp_path / "p.csv.gz", str(tmp_path / "p.parquet"), polars.from_pandas(frame)):
        pd.testing.assert_frame_equal(tailfan.forecast(source, model="naive").to_frame(), expected)


def test_results_plot_and_show_in_notebooks():
    frame = prices(("A", "<b>"), days=200)
    for result in (
        tailfan.forecast(frame, model="naive"),
        tailfan.backtest(frame, model="naive"),
        tailfan.inspect(frame),
    ):
        assert result.plot(symbol="A").layout.title.text.startswith("A: ")
        assert "<table" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


GOOD = prices(days=300).drop(columns="symbol")
BAD_FILES = {
    "close": GOOD[["date", "volume"]],
    "at least 100": GOOD.head(30),
    "constant": GOOD[["date"]].assign(close=5.0),
    "positive": GOOD[["date"]].assign(close=-GOOD["close"]),
    "2018-01-05": pd.concat([GOOD, GOOD.iloc[[4]].assign(close=GOOD["close"][4] * 1.001)]),
    "no such file": None,
}


@pytest.mark.parametrize("cause", BAD_FILES)
@pytest.mark.parametrize("arguments", [["forecast"], ["backtest", "--out", "run"]])
def test_a_bad_file_gets_one_line_and_status_2(command, tmp_path, arguments, cause):
    if BAD_FILES[cause] is not None:
        BAD_FILES[cause].to_csv(tmp_path / "bad.csv", index=False)
    status, printed, message = command(*arguments, "bad.csv")
    assert (status, printed, message.count("\n")) == (2, "", 1)
    assert "bad.csv" in message
    assert cause in message
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("forecast --model garhc", "did you mean garch"),
        ("forecast --horizon 0", "from 1 to 500"),
        ("forecast --horizon 1,100000000000", "from 1 to 500"),
        ("forecast --horizon 1.5", "whole numbers"),
        ("forecast --horizon 200", "at least 600"),
        ("forecast --out f.xlsx", ".csv, .parquet or .json"),
        ("forecast --out ACME.csv", "would overwrite"),
        ("forecast --limit 10", "10% or 0.1"),
        ("backtest --out run --start 01/02/2019", "2015-01-31"),
        ("backtest --out run --start 2030-01-01", "too late"),
        ("backtest --out run --refit often", "not a period"),
        ("backtest --out ACME.csv", "must be a folder"),
    ],
)
def test_a_bad_option_gets_one_line_and_status_2(command, price_file, arguments, cause):
    status, _, message = command(*arguments.split(), price_file)
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message


def test_one_bad_symbol_is_named_and_the_rest_go_on(command, tmp_path):
    pd.concat([prices(("GOOD",), days=200), prices(("SHORT",), days=20)]).to_csv(tmp_path / "p.csv", index=False)
    status, _, message = command("forecast", "p.csv", "--model", "naive", "--out", "f.csv")
    assert status == 1
    assert "SHORT: too little history" in message
    assert set(pd.read_csv("f.csv")["symbol"]) == {"GOOD"}


def test_a_users_file_in_the_output_folder_is_never_overwritten(command, price_file, tmp_path):
    arguments = "backtest", price_file, "--model", "naive", "--out", "run"
    assert command(*arguments)[0] == 0
    (tmp_path / "run/metrics.csv").write_text("my notes")
    status, _, message = command(*arguments)
    assert (status, (tmp_path / "run/metrics.csv").read_text()) == (2, "my notes")
    assert "metrics.csv" in message


def test_an_interrupted_write_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    folder.write_folder(tmp_path, {"a.txt": "old", "b.csv": pd.DataFrame({"x": [1]})})
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupt(frame, path, suffix):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(folder, "write_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        folder.write_folder(tmp_path, {"a.txt": "new", "b.csv": pd.DataFrame({"x": [2]})})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_symbols_stay_text_everywhere(command, tmp_path):
    symbols = ("=1+1", "</script><script>alert(1)</script>", "\x1b[31m[bold]red", "../../up")
    prices(symbols, days=150).to_parquet(tmp_path / "p.parquet")
    _, printed, _ = command("forecast", "p.parquet", "--model", "naive", "--out", "f.csv", "--report", "f.html")
    assert "\\x1b[31m[bold]red" in printed
    assert "'=1+1" in set(pd.read_csv("f.csv")["symbol"])
    assert "<script>alert" not in (tmp_path / "f.html").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"p.parquet", "f.csv", "f.html"}


@pytest.mark.parametrize(("arguments", "unwanted"), [("--help", "numpy"), ("forecast --demo --model garch", "jax")])
def test_heavy_libraries_load_only_when_needed(arguments, unwanted):
    code = f"import sys; from tailfan.cli import run; run({arguments.split()}); sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_results_beside_the_prices_are_not_read_as_prices(command, price_file):
    assert command("backtest", ".", "--model", "naive", "--out", ".")[0] == 0
    assert command("forecast", ".", "--model", "naive", "--out", "forecast.csv")[0] == 0
    status, printed, _ = command("inspect", ".", "--json")
    assert (status, [(one["symbol"], one["bars"]) for one in json.loads(printed)]) == (0, [("ACME", 400)])
    assert "holds forecasts" in command("inspect", "forecast.csv")[2]


def test_a_prediction_table_that_no_model_reads_is_refused(command, price_file):
    status, _, message = command("forecast", price_file, "--nmp", "table.csv")
    assert status == 2
    assert "gp-cprice" in message
