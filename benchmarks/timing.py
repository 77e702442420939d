"""What the benchmarks share: simulated price files, and timing a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import prices

TAILFAN = sys.executable, "-m", "tailfan"
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Timed:
    seconds: float
    gigabytes: float
    output: str


def timed(*command, **environment):
    """Wall time, the peak memory of the largest process, and what was printed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=messages, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{messages.read()}")
        return Timed(seconds, usage.ru_maxrss * 1024 / 1e9, output.read())


def price_file(path, symbols, days, intraday=False):
    """Write a simulated panel as CSV, in a process of its own so that this one stays small."""
    if not path.exists():
        timed(sys.executable, __file__, path, symbols, days, int(intraday))
    return path


def _write(path, symbols, days, intraday):
    writer = None
    for first in range(0, symbols, 100):
        names = [f"S{number:04}" for number in range(first, min(first + 100, symbols))]
        frame = prices(names, days, seed=first + 1, intraday=bool(intraday), start="2004-01-01")
        frame = frame.round(dict.fromkeys(["open", "high", "low", "close"], 4))
        table = pa.Table.from_pandas(frame if intraday else frame.assign(date=frame["date"].dt.date))
        writer = writer or pyarrow.csv.CSVWriter(
            path, table.schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")
        )
        writer.write_table(table)
    writer.close()


if __name__ == "__main__":
    _write(sys.argv[1], *map(int, sys.argv[2:]))
