"""Time reading and checking clean CSV files against `pandas.read_csv` with date parsing.

python benchmarks/reading.py [--rows 1000000] [--shape panel|minutes|folder] [--repeats 3]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tailfan.data.load import load
from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices

DAYS = pd.bdate_range("2005-01-03", periods=5000).to_numpy("datetime64[D]")


def walk(times: np.ndarray, seed: int, step: float) -> pa.Table:
    rng = np.random.default_rng(seed)
    close = 500 * np.exp(np.cumsum(rng.normal(0, step, len(times))))
    start = close * np.exp(rng.normal(0, step / 2, len(times)))
    high, low = np.maximum(start, close) * (1 + step), np.minimum(start, close) * (1 - step)
    prices = {"open": start, "high": high, "low": low, "close": close}
    volume = rng.integers(1000, 10**7, len(times))
    return pa.table({"date": times, **{name: values.round(4) for name, values in prices.items()}, "volume": volume})


def write(folder: Path, shape: str, rows: int) -> list[Path]:
    """A long panel of 5,000 days a symbol, one symbol's minute bars, or a folder of 500 files."""
    if shape == "minutes":
        tables = [walk(np.datetime64("2005-01-03", "s") + 60 * np.arange(rows), 0, 0.0003)]
    elif shape == "folder":
        tables = [walk(DAYS[: rows // 500], seed, 0.015) for seed in range(500)]
    else:
        names = ([f"S{seed}"] * len(DAYS) for seed in range(rows // len(DAYS)))
        parts = [walk(DAYS, seed, 0.015).add_column(1, "symbol", pa.array(name)) for seed, name in enumerate(names)]
        tables = [pa.concat_tables(parts)]
    paths = [folder / f"S{index}.csv" for index in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return paths


def timed(job: Callable[[], object]) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - processor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=["panel", "minutes", "folder"], default="panel")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = write(Path(folder), arguments.shape, arguments.rows)
        jobs: dict[str, Callable[[], object]] = {
            "pandas.read_csv": lambda: [pd.read_csv(path, parse_dates=["date"]) for path in paths],
            "read": lambda: read_prices(folder, ReadOptions()),
            "read and check": lambda: load([folder]),
        }
        for name, job in jobs.items():
            wall, processor = min(timed(job) for _ in range(arguments.repeats))
            print(f"{name:16} {wall:6.2f} s  ({processor:.2f} s of processor time)")


if __name__ == "__main__":
    main()
