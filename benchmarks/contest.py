"""Every daily model beside `arch`, NHITS and Chronos-2: next-day accuracy against `garch`, and whole-process time.

    python benchmarks/contest.py PANEL PEER_PYTHON [--start DATE] [--only NAME,NAME]

PEER_PYTHON has arch, neuralforecast and chronos-forecasting. Each of our models runs once before it is timed, on one
share and one fit, to fill the compilation cache. The daily paper's recipes take too long to refit for a panel, so they
get its first symbol and one fit.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from scoring import against
from timing import PEERS, TAILFAN, timed

from tailfan.recipes.catalogue import NAMES

PEER_SCRIPTS = {"arch": "arch_backtest.py", "NHITS": "nhits.py", "Chronos-2": "chronos2.py"}


def ours(name, source, start, folder, *options):
    run = timed(
        *TAILFAN, "backtest", source, "--model", name, "--horizon", 1, "--start", start, "--out", folder, *options
    )
    return run, pd.read_parquet(folder / "forecasts.parquet", filters=[("model", "==", name)])


def main(arguments, folder):
    source, start, prices = arguments.panel, arguments.start, pd.read_csv(arguments.panel)
    prices[prices["symbol"] == prices["symbol"].min()].to_csv(share := folder / "share.csv", index=False)
    reference, best = (ours(name, source, start, folder)[1] for name in ("garch", "ensemble"))
    daily = [name for name, module in NAMES.items() if module != "intraday_paper"]
    print("| Model | Forecasts | `crps` | `ensemble` on the same | `tail` | `c95` | Seconds |\n" + "|---" * 7 + "|")
    for name in arguments.only.split(",") if arguments.only else [*daily, *PEER_SCRIPTS]:
        if name in PEER_SCRIPTS:
            run = timed(arguments.peer_python, PEERS / PEER_SCRIPTS[name], source, start, folder / "peer.parquet")
            table = pd.read_parquet(folder / "peer.parquet")
        elif NAMES[name] == "daily_paper":
            run, table = ours(name, share, start, folder, "--refit", "never")
        else:
            ours(name, share, start, folder, "--refit", "never")
            run, table = ours(name, source, start, folder)
        figures, beside = (against(one, reference).iloc[0] for one in (table, best.merge(table[["symbol", "origin"]])))
        cells = f"{figures['crps']:.4f} | {beside['crps']:.4f} | {figures['tail']:.3f} | {figures['c95']:.3f}"
        print(f"| `{name}` | {len(table):,} | {cells} | {run.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("panel")
    parser.add_argument("peer_python")
    parser.add_argument("--start", default="2015-01-01")
    parser.add_argument("--only")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
