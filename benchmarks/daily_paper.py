"""Time `tailfan reproduce daily` against the same recipes on PyTorch and scikit-learn (daily_peers.py).

    python benchmarks/daily_paper.py FILE PEER_PYTHON [--models bnn,gp,lstm]

FILE is a CSV with the columns Date, Open, High, Low, Close and Volume, and PEER_PYTHON an interpreter that has the
peers' libraries. Whole processes are timed, one at a time. Each tailfan command runs twice: first with an empty
compilation cache, and then with the one that it left. The peers' time for several models is the sum of their runs.

Both sides train on the very same windows, so their likelihoods compare. For that, tailfan makes no repairs and its
test starts about 0.5% of the bars later than the peers'.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import daily_peers
import pandas as pd

from tailfan.recipes.daily_paper import VALIDATION, WINDOW

TARGETS = {"bnn": 5, "gp": 20, "lstm": 2, "bnn,gp,lstm": 7}
WARM_UP = 25


def timed(*command, **environment):
    started = time.perf_counter()
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
    return time.perf_counter() - started, done.stdout


def matching_start(file):
    """The test start that gives tailfan the peers' training windows."""
    training_bars = WARM_UP + WINDOW + len(daily_peers.load(file)[0])
    return pd.read_csv(file)["Date"].iloc[math.ceil(training_bars / (1 - VALIDATION))]


def ours(file, models):
    """Seconds for the first run and the second, the MAEs, and the Gaussian process's likelihood if it ran."""
    names = [f"paper-{model}" for model in models]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "study")
        options = "--model", ",".join(names), "--start", matching_start(file), "--no-repair", "--out", out
        command = sys.executable, "-m", "tailfan", "reproduce", "daily", file, *options
        first, later = (timed(*command, XDG_CACHE_HOME=scratch)[0] for _ in range(2))
        errors = pd.read_csv(out / "metrics.csv", index_col="model").loc[names, "mae"]
        fits = json.loads((out / "run.json").read_bytes())["fits"]
    found = [fit["diagnostics"]["h1.log_likelihood"] for fit in fits if "h1.log_likelihood" in fit["diagnostics"]]
    return first, later, ", ".join(f"{mae:.2f}" for mae in errors), "".join(f"{one:.3f}" for one in found)


def theirs(python, file, model):
    """Seconds, the MAE, and the likelihood if the model prints one."""
    seconds, output = timed(python, daily_peers.__file__, model, file)
    return seconds, *("".join(re.findall(rf"{name} (-?[\d.]+)", output)) for name in ("MAE", "likelihood"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("peer_python")
    parser.add_argument("--models", default="bnn,gp,lstm", help="some of bnn, gp and lstm")
    arguments = parser.parse_args()
    models, peers = sorted(arguments.models.split(",")), {}
    print("| models | peer, s | tailfan, s | times faster | target | first run, s | MAE | peer's MAE ", end="")
    print("| GP log likelihood | peer's |\n" + "|---" * 10 + "|")
    for group in dict.fromkeys([*((model,) for model in models), tuple(models)]):
        peers |= {model: theirs(arguments.peer_python, arguments.file, model) for model in group if model not in peers}
        seconds, errors, likelihoods = zip(*(peers[model] for model in group), strict=True)
        first, later, mae, likelihood = ours(arguments.file, group)
        name = ",".join(group)
        times = f"{sum(seconds):.1f}", f"{later:.1f}", f"{sum(seconds) / later:.1f}", TARGETS.get(name, "")
        cells = name, *times, f"{first:.1f}", mae, ", ".join(errors), likelihood, "".join(likelihoods)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
