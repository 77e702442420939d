"""Time an evening's update of a ledger of 500 symbols and 3 horizons, when it is 3 months old and 10 years old."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

import tailfan
from tailfan.api.ledger import update_ledger
from tailfan.storage import ledger as store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import prices


def main() -> None:
    frame = prices([f"S{number}" for number in range(500)], days=200)
    run = tailfan.backtest(frame, model="naive", start="2018-07-02", refit="never").run
    table, days = run.table.drop(columns=["actual", "pit", "crps", "crps_return"]), run.panel[0].times
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def evening(back: int, first: int | None = None) -> float:
            panel = [bars.until(days[-back]) for bars in run.panel]
            rows = table[table["origin"].between(days[-(first or back)], days[-back])]
            start = time.process_time()
            update_ledger(folder, replace(run, panel=panel, table=rows)).summary()
            return time.process_time() - start

        evening(7, first=70)
        print(f"3 months: {min(map(evening, (6, 5, 4))):.2f} s of CPU")
        scored = store.read_month(folder, "2018-07")
        for month in pd.period_range(end="2018-06", periods=117, freq="M"):
            store.write_month(folder, str(month), scored, "daily")
        print(f"10 years: {min(map(evening, (3, 2, 1))):.2f} s of CPU")
        print(f"a month takes {(folder / 'forecasts-2018-07.parquet').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
