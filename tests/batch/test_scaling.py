import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from cases import recipe
from support import prices

import tailfan
from tailfan.api import backtest as backtest_module
from tailfan.api import running
from tailfan.batch import accelerator, local
from tailfan.core.errors import FitError
from tailfan.engine.jobs import Job
from tailfan.models.neural import batching
from tailfan.storage import checkpoints, spool

PANEL = prices(("AAA", "BBB", "CCC"), days=420)
OPTIONS = {"model": [recipe("ensemble")], "start": "2019-01-01", "refit": "1m"}


@pytest.fixture(scope="module")
def expected():
    return tailfan.backtest(PANEL, jobs=1, **OPTIONS)


def test_processes_give_the_same_forecasts(expected, monkeypatch):
    monkeypatch.setattr(local, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(local, "_WORTH_SENDING", 0)
    pd.testing.assert_frame_equal(tailfan.backtest(PANEL, jobs=2, **OPTIONS).to_frame(), expected.to_frame())


def test_a_run_streamed_to_disk_is_the_same(expected, monkeypatch, tmp_path):
    for module in (spool, backtest_module):
        monkeypatch.setattr(module, "ROWS", 900)
    result = tailfan.backtest(PANEL, out=tmp_path, **OPTIONS)
    assert result.stored
    pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())
    pd.testing.assert_frame_equal(result.metrics, expected.metrics)
    pd.testing.assert_frame_equal(result.comparison, expected.comparison, check_dtype=False, atol=2e-3)
    assert not (tmp_path / ".tailfan-resume").exists()


@contextmanager
def after(monkeypatch, jobs, action):
    """Call `action` once `jobs` jobs are done."""

    @contextmanager
    def bar(label):
        yield lambda done, total: action() if done == jobs else None

    with monkeypatch.context() as patch:
        patch.setattr(running, "progress_bar", bar)
        yield


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("change", [None, "data", "seed", "code", "torn file"])
def test_a_killed_backtest_resumes_only_from_its_own_fits(change, monkeypatch, tmp_path, caplog):
    options, source = OPTIONS | {"model": "garch", "jobs": 1, "out": tmp_path}, PANEL
    with after(monkeypatch, 20, interrupt), pytest.raises(KeyboardInterrupt):
        tailfan.backtest(source, **options)
    if change == "data":
        source = PANEL.assign(close=PANEL["close"].where(PANEL["date"] != "2018-03-01", PANEL["low"]))
    elif change == "seed":
        options["seed"] = 1
    elif change == "code":
        monkeypatch.setattr(checkpoints, "fingerprint", lambda: "other")
    elif change == "torn file":
        next((tmp_path / ".tailfan-resume").iterdir()).write_bytes(b"half")
    resumed = tailfan.backtest(source, **options).to_frame()
    taken = {None: "resumed: 20 fits", "torn file": "resumed: 19 fits"}.get(change)
    assert taken in caplog.text if taken else "resumed" not in caplog.text
    pd.testing.assert_frame_equal(resumed, tailfan.backtest(source, **options | {"out": None}).to_frame())


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, its process, and those of its two workers."""
    dask, local_only = Path(sys.executable).with_name("dask"), ["--host", "127.0.0.1", "--no-dashboard"]
    local_only += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json"]
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([dask, *arguments, *local_only], cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        from distributed import Client

        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, scheduler, workers


def test_a_cluster_that_loses_a_worker_gives_the_same_forecasts(expected, monkeypatch, cluster):
    address, _, workers = cluster
    monkeypatch.setattr(Job, "_fit", lambda *_: pytest.fail("a model was fitted here"))
    with after(monkeypatch, 5, workers[0].kill):
        remote = tailfan.backtest(PANEL, scheduler=address, **OPTIONS)
    assert workers[0].wait(10) != 0
    pd.testing.assert_frame_equal(remote.to_frame(), expected.to_frame())


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_a_cluster_that_dies_ends_the_run_in_one_line(lost, monkeypatch, cluster, caplog):
    address, scheduler, workers = cluster
    monkeypatch.setattr("tailfan.batch.cluster._GRACE", 1)
    doomed = workers if lost == "workers" else [scheduler]
    with after(monkeypatch, 1, lambda: [one.kill() for one in doomed]), pytest.raises(FitError, match="lost its"):
        tailfan.backtest(PANEL, scheduler=address, **OPTIONS | {"model": "naive"})
    assert not caplog.text


def test_an_unreachable_scheduler_gets_a_clear_message(command, price_file, monkeypatch):
    monkeypatch.setattr("tailfan.batch.cluster._PATIENCE", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, message = command("forecast", price_file, "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert (status, message.count("\n")) == (2, 1)
    assert "no Dask scheduler answered" in message


@pytest.mark.parametrize("name", ["bnn", "paper-bnn", "paper-lstm"])
def test_batched_fits_agree_with_separate_ones(name, monkeypatch):
    options = {"model": recipe(name), "horizon": 1, "start": "2019-04-01", "refit": "2m"}
    separate, batches, original = tailfan.backtest(PANEL, **options).to_frame(), [], batching._stacked
    monkeypatch.setattr(accelerator, "present", lambda: True)
    monkeypatch.setattr(batching, "_stacked", lambda function: batches.append(function) or original(function))
    pd.testing.assert_frame_equal(tailfan.backtest(PANEL, **options).to_frame(), separate, rtol=1e-3, atol=1e-3)
    assert batches
