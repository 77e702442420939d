"""What is written, and what cannot or must not be."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cases import recipe
from support import prices

import tailfan
from tailfan.api.running import Setup


@pytest.mark.parametrize("name", ["forecast", "backtest"])
@pytest.mark.parametrize("out", ["loop.csv", "x" * 300 + ".csv", "ACME.csv/a.csv"], ids=["loop", "long", "in a file"])
def test_an_unwritable_output_is_refused_before_any_work(name, out, command, price_file, monkeypatch):
    Path("loop.csv").symlink_to("loop.csv")
    monkeypatch.setattr(Setup, "read", lambda *_: pytest.fail("prices were read"))
    status, _, message = command(name, price_file, "--out", out)
    assert (status, message.count("\n")) == (2, 1)
    assert "cannot be written" in message


def test_a_folder_that_is_a_link_to_nothing_yet_is_made(command, price_file):
    Path("latest").symlink_to("runs/first")
    assert command("backtest", price_file, "--model", "naive", "--out", "latest")[0] == 0
    assert Path("runs/first/metrics.csv").exists()


def test_a_source_folders_prices_are_never_replaced_but_its_report_is(command, price_file):
    Path("all/us").mkdir(parents=True)
    shutil.copy(price_file, "all/us")
    assert command("forecast", "all", "--model", "naive", "--out", "all/us/ACME.csv")[0] == 2
    assert Path("all/us/ACME.csv").read_bytes() == price_file.read_bytes()
    assert [command("inspect", "all", "--report", "all/report.html")[0] for _ in range(2)] == [0, 0]


def test_saving_again_from_some_symbols_keeps_the_others(tmp_path, caplog):
    both, path = prices(("AAA", "BBB"), days=400).iloc[:-200], tmp_path / "model"
    first = tailfan.forecast(both, model="har", save=path).to_frame()
    tailfan.forecast(both[both["symbol"] == "AAA"], model="HAR", load=path, save=path)
    again = tailfan.forecast(both, load=path)
    assert again.to_frame().equals(first)
    assert not caplog.text


def test_a_numpy_seed_is_saved_as_it_was(tmp_path):
    frame, path = prices(days=200), tmp_path / "model"
    first = tailfan.forecast(frame, model=recipe("bnn"), seed=np.int64(3), save=path).to_frame()
    assert tailfan.forecast(frame, load=path).to_frame().equals(first)
    with pytest.raises(tailfan.InputError, match="whole number"):
        tailfan.forecast(frame, seed="three")


def test_one_commands_report_never_replaces_anothers(command, price_file):
    assert command("backtest", price_file, "--model", "naive", "--out", "run")[0] == 0
    report = Path("run/report.html").read_bytes()
    status, _, message = command("risk", price_file, "--model", "naive", "--out", "run")
    assert (status, "another command's results" in message) == (2, True)
    assert Path("run/report.html").read_bytes() == report


def test_a_second_run_removes_only_its_own_leftovers(command, price_file):
    risk = "risk", price_file, "--model", "naive", "--out", "risk"
    assert command(*risk, "--start", "2019-01-01")[0] == 0
    Path("risk/notes.txt").write_text("mine")
    assert Path("risk/var_tests.csv").exists()
    assert command(*risk)[0] == 0
    assert (Path("risk/var_tests.csv").exists(), Path("risk/notes.txt").read_text()) == (False, "mine")


def test_sizes_that_were_asked_for_are_printed_and_can_be_repeated(command, price_file):
    risk = "risk", price_file, "--model", "naive", "--out", "risk"
    assert "for a yearly volatility" not in " ".join(command(*risk)[1].split())
    assert "for a yearly volatility of 15.00%" in " ".join(
        command(*risk, "--target-vol", "15%", "--capital", 7654321)[1].split()
    )
    assert "7654321" in Path("risk/report.html").read_text(encoding="utf-8")


def test_a_recipe_tuned_up_to_the_last_bar_is_reported_as_untested(tmp_path):
    tuned = replace(recipe("har"), tuned_until="2030-01-01")
    tailfan.forecast(prices(), model=tuned, report=tmp_path / "report.html")
    assert "This run does not test the model" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_split_is_not_drawn_as_a_crash():
    frame = prices()[["date", "close"]].assign(adj_close=lambda rows: rows["close"])
    frame.loc[:449, "close"] *= 4
    closes = tailfan.backtest(frame, model="naive", horizon=1).plot().data[3].y
    np.testing.assert_allclose(closes[-101:-1], frame["adj_close"][-100:])
