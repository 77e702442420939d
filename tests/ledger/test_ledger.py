"""The ledger of forecasts as issued."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import prices

import tailfan
from tailfan import InputError, cli
from tailfan.api.ledger import check_ledger, read_ledger, update_ledger
from tailfan.core.bars import Finding
from tailfan.storage import ledger as store

STORED = Path(__file__).parents[1] / "stored" / "v1" / "ledger"
PRICES = ["open", "high", "low", "close"]
FRAME = prices(days=260)
CLOSE = FRAME["close"].to_numpy()


def run(frame, **options):
    return tailfan.forecast(frame, **{"model": "naive", "horizon": (1, 5)} | options).run


def scaled(frame, rows, factor):
    frame = frame.copy()
    frame.loc[rows, PRICES] *= factor
    return frame


@pytest.fixture(scope="module")
def first():
    return run(FRAME[:150])


def test_a_forecast_is_kept_as_issued_and_scored_as_a_backtest_would(first, tmp_path):
    before = pd.Timestamp.now("UTC").floor("s")
    assert update_ledger(tmp_path, first).added == 2
    assert update_ledger(tmp_path, run(FRAME[:152])).scored == 1
    result = update_ledger(tmp_path, run(FRAME[:160]))
    assert result.summary()[0] == "Ledger: added 2 forecasts, and scored 3."
    table = result.to_frame()
    kept = [name for name in first.table if name in table]
    pd.testing.assert_frame_equal(table[kept][:2], first.table[kept])
    assert table["actual"][:4].tolist() == CLOSE[[150, 154, 152, 156]].tolist()
    assert before <= table["issued"][0] < table["scored"][0] < table["scored"][1]
    start = FRAME["date"][149]
    tested = tailfan.backtest(FRAME[:160], model="naive", horizon=(1, 5), start=start).to_frame()
    assert table["crps"][:2].to_numpy() == pytest.approx(tested["crps"][:2], rel=0.03)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path).sort_values(store.KEY, ignore_index=True), table)
    ledger = read_ledger(tmp_path)
    assert ledger.record["picp"].tolist() == ledger.metrics["picp"].tolist()
    assert ledger.record["crps_return"].to_numpy() == pytest.approx(ledger.metrics["crps_return"])
    assert ledger.plot().data and ledger.page().sections


def test_a_rerun_adds_nothing_and_replaces_nothing(first, tmp_path):
    update_ledger(tmp_path, first)
    (file,) = tmp_path.glob("*.parquet")
    content = file.read_bytes()
    for again in (first, run(scaled(FRAME[:150], 149, 1.01))):
        result = update_ledger(tmp_path, again)
        assert (result.added, result.repeated, file.read_bytes()) == (0, 2, content)
    assert result.metrics.empty and not result.page().sections
    assert update_ledger(tmp_path, run(FRAME[:150], horizon=(5, 20))).added == 1


LATER, EARLIER = FRAME.index >= 152, FRAME.index < 152


@pytest.mark.parametrize(
    "frame",
    [
        scaled(FRAME, LATER, 0.5).assign(split=2.0 * (FRAME.index == 152)),
        scaled(FRAME, LATER, 0.97).assign(adj_close=CLOSE * 0.97),
        scaled(FRAME, LATER, 100),
        scaled(FRAME, LATER | EARLIER, 0.01),
        scaled(FRAME, LATER | EARLIER, 0.98),
        scaled(FRAME, 149, 1.004),
    ],
    ids=["split", "dividend", "unit flip", "new unit", "readjusted", "corrected origin"],
)
def test_the_outcome_is_in_the_unit_of_the_issued_close(first, tmp_path, frame):
    update_ledger(tmp_path, first)
    table = update_ledger(tmp_path, run(frame[:170])).to_frame()
    assert table["actual"][:2].to_numpy() == pytest.approx(CLOSE[[150, 154]], rel=1e-9)


def test_an_unforeseen_holiday_moves_the_outcome_and_not_the_target(first, tmp_path):
    update_ledger(tmp_path, first)
    assert update_ledger(tmp_path, run(FRAME[:155].drop(150))).scored == 1
    table = update_ledger(tmp_path, run(FRAME[:156].drop(150))).to_frame()[:2]
    assert table["actual"].tolist() == CLOSE[[151, 155]].tolist()
    assert table["reached"].tolist() == FRAME["date"][[151, 155]].tolist()
    assert table["target"].tolist() == first.table["target"].tolist()


def test_a_missing_origin_is_named_and_not_guessed(first, tmp_path, caplog):
    update_ledger(tmp_path, first)
    assert update_ledger(tmp_path, run(FRAME[:170].drop(149))).scored == 0
    assert "AAA stay unscored" in caplog.text


def test_intraday_bars_in_another_zone_still_score_and_daily_ones_are_refused(first, tmp_path):
    frame = prices(days=30, intraday=True)
    frame["date"] = frame["date"].dt.tz_localize("America/New_York")
    update_ledger(tmp_path, run(frame[:286]))
    moved = frame.assign(date=frame["date"].dt.tz_convert("America/Chicago"))
    assert update_ledger(tmp_path, run(moved)).to_frame()["actual"][:2].tolist() == frame["close"][[286, 290]].tolist()
    for call in (lambda: check_ledger(tmp_path, first.panel), lambda: update_ledger(tmp_path, first)):
        with pytest.raises(InputError, match="30-minute bars, and these are daily"):
            call()


def test_an_evening_reads_only_the_months_in_which_it_has_work(tmp_path, monkeypatch):
    delisted = prices(("OLD",), days=120)
    for days in (150, 180, 210, 259):
        update_ledger(tmp_path, run([FRAME[:days], delisted]))
    opened, read = [], store.read_month
    monkeypatch.setattr(store, "read_month", lambda folder, month: opened.append(month) or read(folder, month))
    assert "12 forecasts: 7 scored" in update_ledger(tmp_path, run([FRAME, delisted])).summary()[1]
    assert sorted(opened) == ["2018-06", "2018-12"]


def rewrite(path, **changes):
    table = pq.read_table(path)
    footer = json.loads(table.schema.metadata[b"tailfan.ledger"]) | changes
    pq.write_table(table.replace_schema_metadata({"tailfan.ledger": json.dumps(footer)}), path)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "truncated"),
        (lambda path: pd.read_parquet(path).to_parquet(path), "not written by tailfan"),
        (lambda path: rewrite(path, month="2001-01"), "renamed"),
        (lambda path: rewrite(path, format=2), "format 2.*upgrade"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_and_left_alone(first, tmp_path, harm, message):
    update_ledger(tmp_path, first)
    (file,) = tmp_path.glob("*.parquet")
    harm(file)
    content = file.read_bytes()
    for call in (check_ledger, read_ledger, lambda folder: update_ledger(folder, first)):
        with pytest.raises(InputError, match=f"{file.name}.*{message}"):
            call(tmp_path)
    assert file.read_bytes() == content


def test_other_files_are_left_alone(first, tmp_path, caplog):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for folder, message in ((tmp_path, "new or empty folder"), (notes, "is a file"), (notes / "in", "is a file")):
        with pytest.raises(InputError, match=message):
            check_ledger(folder)
    with pytest.raises(InputError, match="holds no ledger"):
        read_ledger(tmp_path)
    update_ledger(tmp_path, first)
    check_ledger(tmp_path)
    assert notes.read_text() == "mine" and "no part of the ledger" in caplog.text


WRITER = """
import pickle, sys
from tailfan.api.ledger import update_ledger
runs = pickle.load(sys.stdin.buffer)
print(flush=True)
sys.stdin.buffer.read(1)
for run in runs:
    update_ledger(sys.argv[1], run)
    print(flush=True)
"""


def writer(folder, runs):
    """A process that is ready to add `runs` on a byte of input, and prints a line after each."""
    process = subprocess.Popen([sys.executable, "-c", WRITER, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    pickle.dump(runs, process.stdin, protocol=3)
    process.stdin.flush()
    return process


def renamed(one, names):
    return [replace(one, table=one.table.assign(model=f"m{name}")) for name in names]


def test_two_processes_at_once_lose_nothing(first, tmp_path):
    with writer(tmp_path, renamed(first, range(8))) as one, writer(tmp_path, renamed(first, range(6, 14))) as other:
        for process in (one, other):
            process.stdout.readline()
        for process in (one, other):
            process.stdin.close()
        assert (one.wait(), other.wait()) == (0, 0)
    assert pd.read_parquet(tmp_path)["model"].value_counts().to_dict() == {f"m{name}": 2 for name in range(14)}


def test_a_kill_leaves_it_readable_and_unlocked(first, tmp_path):
    with writer(tmp_path, renamed(first, range(200))) as process:
        process.stdin.close()
        for _ in range(3):
            process.stdout.readline()
        while process.poll() is None and not any(tmp_path.glob(".*.part")):
            pass
        process.kill()
    table = pd.read_parquet(tmp_path)
    assert 4 <= len(table) < 400 and set(table["model"].value_counts()) == {2}
    assert len(update_ledger(tmp_path, first).to_frame()) == len(table) + 2


def test_a_stored_ledger_of_format_1_opens_whole():
    ledger = read_ledger(STORED)
    table = ledger.to_frame()
    assert (len(table), table["actual"].count(), len(pd.read_parquet(STORED))) == (12, 8, 12)
    assert ledger.record["n"].sum() == ledger.metrics["n"].sum() == 8
    assert np.isfinite(table[["last", "q0.01", "q0.99"]]).all(axis=None)


def test_the_command_keeps_and_scores_a_ledger(tmp_path, capsys):
    file, folder = tmp_path / "prices.csv", tmp_path / "ledger"
    for days in (150, 151, 151):
        FRAME[:days].to_csv(file, index=False)
        assert cli.run(["forecast", str(file), "--model", "naive", "--ledger", str(folder)]) == 0
    assert "holds 6 forecasts: 1 scored and 5 waiting" in capsys.readouterr().out
    assert tailfan.read_ledger(folder).to_frame()["actual"][0] == pytest.approx(CLOSE[150])


def test_a_bar_that_may_be_unfinished_is_no_outcome(first, tmp_path):
    update_ledger(tmp_path, first)
    later = run(FRAME[:151])
    forming = replace(later.panel[0], findings=(Finding("unfinished", "", repaired=False),))
    assert update_ledger(tmp_path, replace(later, panel=[forming])).scored == 0
    assert update_ledger(tmp_path, later).scored == 1
