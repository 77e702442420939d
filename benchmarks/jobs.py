"""Measure what a cluster has to carry: the size and time of jobs, and the overhead of sending one.

python benchmarks/jobs.py
"""

import pickle
import time

import numpy as np
from distributed import LocalCluster
from timing import prices

import tailfan
from tailfan.data.load import load
from tailfan.engine import inputs
from tailfan.engine.jobs import Job
from tailfan.engine.schedule import Fold
from tailfan.recipes.catalogue import named

HORIZONS = (1, 5, 20)


def sizes(frame):
    panel, fold = load([frame])[0], Fold(np.datetime64("2022-01-01"), np.datetime64("2023-01-01"))
    print(
        "| Model | Features, ms a symbol | Data, kB a symbol | Job, ms | Result, kB a symbol |\n|---|---|---|---|---|"
    )
    for name in ("bnn", "har", "garch"):
        (member,), started = named(name).members, time.perf_counter()
        pool = inputs.pools(member, [inputs.compute(member, bars, HORIZONS) for bars in panel], HORIZONS, {})[0]
        features, job = (time.perf_counter() - started) / len(panel), Job.plan(pool, fold, fold.origins(panel, True), 0)
        job.run(pool)
        started = time.perf_counter()
        outcome, seconds = job.run(pool), time.perf_counter() - started
        data, result = (len(pickle.dumps(one)) / len(pool.inputs) / 1e3 for one in (pool, outcome))
        print(f"| `{name}` | {1e3 * features:.1f} | {data:.0f} | {1e3 * seconds:.0f} | {result:.0f} |")


def overhead(frame):
    options = {"model": "naive", "start": "2022-01-01", "refit": "2m"}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        seconds = []
        for where in ({"scheduler": cluster.scheduler_address},) * 2 + ({"jobs": 1},):
            started = time.perf_counter()
            jobs = len(tailfan.backtest(frame, **options, **where).run.fits)
            seconds.append(time.perf_counter() - started)
    print(f"{1e3 * (seconds[1] - seconds[2]) / jobs:.1f} ms more a job on a cluster, over {jobs} jobs")


if __name__ == "__main__":
    simulated = prices([f"S{number}" for number in range(100)], 5040, start="2004-01-01")
    sizes(simulated)
    overhead(simulated)
