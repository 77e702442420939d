"""The sparse Gaussian process: its CRPS against the exact one's on single shares, and its cost by rows.

Run it on an idle machine: python benchmarks/sparse_gp.py [PRICES --start DATE]
"""

import argparse
import time
import tracemalloc
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import tailfan
from tailfan.core.windows import Examples, History, Windows
from tailfan.models.gp.model import RecentGP
from tailfan.models.gp.posterior import MOST_ROWS
from tailfan.models.gp.sparse import SparseGP
from tailfan.recipes.catalogue import named

FEATURES, HORIZONS, BARS = 45, (1, 5, 20), 2500


def accuracy(source, start, refit):
    """Each symbol is fitted alone, and the exact process sees all of its rows."""
    gp, sparse = named("gp"), named("sparse-gp")
    exact = replace(gp, name="exact", members=(replace(gp.members[0], model=RecentGP(rows=MOST_ROWS)),))
    sparse = replace(sparse, members=(replace(sparse.members[0], pooled=False, market=()),))
    metrics = tailfan.backtest(source, demo=not source, model=[exact, gp, sparse], start=start, refit=refit).metrics
    crps = metrics.pivot(index=["horizon", "symbol"], columns="model", values="crps_return")
    ratios = crps[["gp", "sparse-gp"]].div(crps["exact"], axis=0)
    print("CRPS over the exact process's, across symbols")
    print(ratios.groupby("horizon").agg(["mean", "min", "max"]).round(4))


def cost():
    random = np.random.default_rng(0)
    times = np.arange(BARS).astype("datetime64[D]")
    print("   rows  seconds  microseconds a row  peak MB")
    for symbols in (10, 25, 50, 100, 200):
        features = random.standard_normal((symbols, BARS, FEATURES), np.float32)
        histories = tuple(History(str(number), times, one, np.arange(BARS)) for number, one in enumerate(features))
        labels = random.standard_normal((symbols * BARS, len(HORIZONS)), np.float32)
        train = Examples(Windows(histories, tuple(map(str, range(FEATURES))), HORIZONS), labels, np.zeros_like(labels))
        tracemalloc.start()
        began = time.process_time()
        SparseGP().fit(train, None, 0)
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{len(train):7,} {seconds:8.2f} {1e6 * seconds / len(train):19.1f} {peak / 1e6:8.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", nargs="?", help="by default the demo's S&P 500")
    parser.add_argument("--start", default="2008-01-01")
    parser.add_argument("--refit", default="2y")
    given = parser.parse_args()
    accuracy(given.prices, given.start, given.refit)
    with threadpool_limits(1):  # As in a run.
        cost()
