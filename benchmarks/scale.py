"""Time whole processes from one share to 5,000, beside `arch` doing the same job.

    python benchmarks/scale.py FOLDER

FOLDER keeps the simulated inputs (1.6 GB). Short runs count the best of three, with the compilation cache warm.
"""

import sys
from pathlib import Path

from timing import PEERS, TAILFAN, price_file, timed

ARCH = sys.executable, PEERS / "arch_forecast.py"


def best(*command):
    return min((timed(*command) for _ in range(3)), key=lambda run: run.seconds)


def row(work, ours, against="", other=None):
    beside = f"{against} | {other.seconds:.2f} | {other.seconds / ours.seconds:.2f}" if other else " | | "
    print(f"| {work} | {ours.seconds:.2f} | {ours.gigabytes:.2f} | {beside} |", flush=True)


def main(folder):
    folder.mkdir(exist_ok=True)
    one, many, all_ = (price_file(folder / f"{count}.csv", count, 5040) for count in (1, 500, 5000))
    saved, positions = folder / "model.safetensors", folder / "positions.csv"
    positions.write_text("symbol,value\n" + "".join(f"S{number:04},1000\n" for number in range(500)))
    print("| Work | Seconds | GB | Against | Its seconds | Times faster |\n|---|---|---|---|---|---|")
    row("`--help`", best(*TAILFAN, "--help"), "`import pandas`", best(sys.executable, "-c", "import pandas"))
    timed(*TAILFAN, "forecast", one, "--save", saved)
    script = best(*ARCH, one)
    row("`forecast`, 1 share", best(*TAILFAN, "forecast", one), "`arch`", script)
    row("the same with `--load`", best(*TAILFAN, "forecast", one, "--load", saved), "`arch`", script)
    fitted = timed(*TAILFAN, "forecast", many, "--save", saved)
    row("`forecast`, 500 shares", fitted, "`arch`", timed(*ARCH, many))
    evening = best(*TAILFAN, "risk", many, "--load", saved, "--positions", positions, "--out", folder / "risk")
    row("`risk --load`, 500 shares", evening, "`arch`, fits alone", timed(*ARCH, many, "--fit-only"))
    row("`forecast`, 5,000 shares", timed(*TAILFAN, "forecast", all_), "our 500", fitted)
    row(
        "`backtest`, 500 shares, 10 years",
        timed(*TAILFAN, "backtest", many, "--start", "2013-08-01", "--out", folder / "run"),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
