"""Time `trade` on 500 symbols over 10 years, and count how often it finds an edge where there is none.

python benchmarks/trading.py speed|luck
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import tailfan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import prices

TIMED = """
import resource, sys, tailfan
tailfan.trade(sys.argv[1], capital=1e8, out=sys.argv[1] + "/traded")
used = resource.getrusage(resource.RUSAGE_SELF)
print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB")
"""


def speed() -> None:
    """A run of 10 symbols and 3 horizons, copied 50 times under new names."""
    with tempfile.TemporaryDirectory() as name:
        folder, frame = Path(name), prices("ABCDEFGHIJ", days=2750)
        tailfan.backtest(frame, model="naive", start="2018-07-01", refit="never", out=folder)
        for file in (folder / "forecasts.parquet", folder / "bars.parquet"):
            rows = pd.read_parquet(file)
            with pq.ParquetWriter(file, pa.Schema.from_pandas(rows), use_dictionary=["symbol", "model"]) as writer:
                for copy in range(50):
                    writer.write_table(pa.Table.from_pandas(rows.assign(symbol=rows["symbol"] + str(copy))))
        manifest = json.loads((folder / "run.json").read_text())
        symbols = [one | {"symbol": f"{one['symbol']}{copy}"} for copy in range(50) for one in manifest["symbols"]]
        (folder / "run.json").write_text(json.dumps(manifest | {"symbols": symbols}))
        subprocess.run([sys.executable, "-c", TIMED, name], check=True)


def luck(runs: int = 150) -> None:
    """Random walks that drift up by 20% a year, with GARCH's forecasts and no costs."""
    found = []
    for seed in range(runs):
        frame = prices("ABC", days=1000, seed=seed)
        frame[["open", "high", "low", "close"]] *= np.exp(0.2 / 261 * frame.groupby("symbol").cumcount().values)[
            :, None
        ]
        run = tailfan.backtest(frame, model="garch", horizon=1, start="2019-01-01", refit="never")
        found.append(tailfan.trade(run, cost_bps=0, borrow=0, threshold=0.51).performance["edge"].any())
    print(f"an edge in {sum(found)} of {runs} runs")


if __name__ == "__main__":
    {"speed": speed, "luck": luck}[sys.argv[1]]()
