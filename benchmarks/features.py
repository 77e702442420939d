"""Time every feature through the command and through Python, cold and warm, on a small input and one ten times larger.

    python benchmarks/features.py [NAME...]

The command's cold run has an empty compilation cache, and its warm run the cache that this left. Python's cold call is
the first in a new process, imports included, and its warm call the second. Memory is the warm command's peak.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from timing import TAILFAN, price_file, timed

from tailfan.recipes.catalogue import NAMES

CALLS = """
import json, pathlib, sys, time
function, arguments, options = json.loads(sys.argv[1])
for _ in range(2):
    for journal in pathlib.Path(sys.argv[2]).glob("*tuned*"):
        journal.unlink()
    started = time.perf_counter()
    import tailfan
    repr(getattr(tailfan, function)(*arguments, **options))
    print(time.perf_counter() - started)
"""


def features(folder, size):
    """Each feature's function, arguments and options. Later ones use what earlier ones wrote."""
    share = price_file(folder / "share.csv", 1, 250 * size)
    panel = price_file(folder / "panel.csv", 4 * size, 2500)
    bars = price_file(folder / "bars.csv", 1, 40 * size, intraday=True)
    run, saved = folder / "run", folder / "model.safetensors"
    yield "read and inspect", "inspect", [panel], {}
    yield "forecast", "forecast", [panel], {}
    yield "save", "forecast", [panel], {"save": saved}
    yield "load", "forecast", [panel], {"load": saved}
    yield "report", "forecast", [panel], {"load": saved, "report": folder / "report.html"}
    yield "backtest", "backtest", [panel], {"out": run}
    yield "trade", "trade", [run], {"out": folder / "trade"}
    yield "risk", "risk", [panel], {"out": folder / "risk"}
    yield "tune", "tune", [panel], {"model": "bnn", "trials": 4, "out": folder / "tuned.toml"}
    longer = price_file(folder / "longer.csv", 1, 270 * size)
    yield "daily study", "reproduce", ["daily", longer], {"out": folder / "daily"}
    year = price_file(folder / "year.csv", size, 300, intraday=True)
    yield "intraday study", "reproduce", ["intraday", year], {"out": folder / "intraday"}
    for name, module in NAMES.items():
        yield f"`{name}`", "forecast", [bars if module == "intraday_paper" else share], {"model": name}


def measure(folder, function, arguments, options):
    cache = {"XDG_CACHE_HOME": str(folder / "cache")}
    shutil.rmtree(folder / "cache", ignore_errors=True)
    flags, commands = [text for name, value in options.items() for text in (f"--{name}", value)], []
    for _ in range(2):
        for journal in folder.glob("*tuned*"):
            journal.unlink()
        commands.append(timed(*TAILFAN, function, *arguments, *flags, **cache))
    calls = timed(sys.executable, "-c", CALLS, json.dumps([function, arguments, options], default=str), folder, **cache)
    cold, warm = map(float, calls.output.split())
    return (
        f"{commands[0].seconds:.1f} / {commands[1].seconds:.1f} | {cold:.1f} / {warm:.2f} | {commands[1].gigabytes:.2f}"
    )


def main():
    print("| Feature | Small: command | Python | GB | Large: command | Python | GB |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = Path(small), Path(large)
        for pair in zip(features(folders[0], 1), features(folders[1], 10), strict=True):
            if not sys.argv[1:] or pair[0][0].strip("`") in sys.argv[1:]:
                cells = (measure(folder, *call) for folder, (_, *call) in zip(folders, pair, strict=True))
                print(f"| {pair[0][0]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
