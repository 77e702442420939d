"""What the terminal and the verdicts say."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tailfan
from tailfan.api.fetch import Download, FetchResult
from tailfan.cli.terminal import write
from tailfan.report.backtest import verdict


@pytest.mark.parametrize(
    ("ratios", "p", "words"),
    [
        ((0.97, 0.98), (0.001, 0.01), "beat yesterday's close at every horizon"),
        ((0.97, 0.98), (0.2, 0.3), "could not be told from yesterday's close"),
        ((0.97, 1.05), (0.01, 0.01), "beat yesterday's close at 1 of 2 horizons but lost to yesterday's close at 1"),
        ((0.5, 0.5), (np.nan, np.nan), "too few outcomes"),
    ],
)
def test_trust_needs_significance(ratios, p, words):
    comparison = pd.DataFrame({"model": "m", "horizon": [1, 5], "picp": 0.95, "ratio_naive": ratios, "p_naive": p})
    opening = verdict(comparison, "m")[0]
    assert words in opening and "GARCH" not in opening


def test_a_wide_table_fits_the_terminal_and_loses_nothing(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    figures = {f"long heading {n}": [f"{n},000,000.25"] for n in range(5)}
    write(pd.DataFrame({"symbol": ["A\x1b[2J"], **figures}))
    lines = capsys.readouterr().out.replace("\x1b[1m", "").replace("\x1b[0m", "").splitlines()
    assert max(map(len, lines)) <= 40
    rows = [line.split() for line in lines if "000" in line]
    assert {row[0] for row in rows} == {"A\\x1b[2J"}
    assert [cell for row in rows for cell in row[1:]] == [cells[0] for cells in figures.values()]


def test_downloads_show_and_plot_like_any_result(price_file):
    result = FetchResult((Download("ACME", price_file, 400, "2018-01-01", "2019-07-12"),), ())
    assert "<td>ACME</td>" in result._repr_html_()
    assert result.plot("ACME").data[0].y[-1] == pytest.approx(pd.read_csv(price_file)["close"].iloc[-1])
    assert result.page().title == "Data of ACME"


def test_a_reader_that_stops_early_is_no_failure(price_file):
    read, written = os.pipe()
    os.close(read)
    done = subprocess.run(
        [sys.executable, "-m", "tailfan", "inspect", price_file], stdout=written, stderr=subprocess.PIPE
    )
    os.close(written)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_forecast_report_tests_the_model_and_changes_no_number(price_file, tmp_path):
    result = tailfan.forecast(price_file, model="har", report=tmp_path / "a.html", jobs=1)
    assert "yesterday's close" in (trust := result.page().answer[1]) and "tested since" in trust
    pd.testing.assert_frame_equal(result.to_frame(), tailfan.forecast(price_file, model="har", jobs=1).to_frame())
