"""A backtest too large for memory: its forecasts go to disk fold by fold, and come back a few symbols at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count, groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.core.forecast import Forecast
from tailfan.engine.table import assemble
from tailfan.metrics.scores import as_tested
from tailfan.metrics.summary import summarise

ROWS = 400_000  # About as many rows as are held at once.
_NUMBERS = ("last", "actual", "q0.01", "q0.025", "q0.5", "q0.975", "volatility", "pit", "crps_return")


class Spool:
    """Works in `folder`. After `gather`, `file` is the whole forecast table and `metrics` its summary."""

    def __init__(self, folder: Path, rows: int, models: Sequence[str]) -> None:
        self.folder, self.file, self._rows = folder, folder / "forecasts.spool", rows
        self.metrics, self._models = pd.DataFrame(), sorted(models)

    def gather(self, parts: Iterable[tuple[str, Forecast]], panel: Sequence[Bars]) -> pd.DataFrame:
        """Write the table, and give just the columns that the comparison and the report need, in single precision."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            return self._merge(self._spill(parts, panel), panel)
        except OSError as error:
            raise InputError(f"{self.folder}: cannot be written: {error.strerror or error}") from error

    def _spill(self, parts: Iterable[tuple[str, Forecast]], panel: Sequence[Bars]) -> Iterator[pd.DataFrame]:
        buckets = min(len(panel), -(-self._rows // ROWS))
        bucket = {bars.symbol: position * buckets // len(panel) for position, bars in enumerate(panel)}
        files: list[list[Path]] = [[] for _ in range(buckets)]
        for number, (index, run) in zip(count(), groupby(parts, lambda part: bucket[part[1].bars.symbol])):
            files[index].append(self.folder / f"{number}.spool")
            assemble(run, panel, scored=True).to_feather(files[index][-1], compression="uncompressed")
        for paths in filter(None, files):
            rows = pd.concat(map(pd.read_feather, paths), ignore_index=True)
            order = np.lexsort((pd.factorize(rows["model"])[0], pd.factorize(rows["symbol"], sort=True)[0]))
            yield rows.take(order).reset_index(drop=True)
            for path in paths:
                path.unlink()

    def _merge(self, tables: Iterable[pd.DataFrame], panel: Sequence[Bars]) -> pd.DataFrame:
        kinds = {
            "symbol": pd.CategoricalDtype([bars.symbol for bars in panel]),
            "model": pd.CategoricalDtype(self._models),
        }
        kinds |= {"horizon": "int16", **dict.fromkeys(_NUMBERS, "float32")}
        writer, metrics, slim = None, [], []
        with ExitStack() as stack:
            for rows in tables:
                table = pa.Table.from_pandas(rows, preserve_index=False)
                opening = {"schema": table.schema, "use_dictionary": ["symbol", "model"]}
                writer = writer or stack.enter_context(pq.ParquetWriter(self.file, **opening))
                writer.write_table(table)
                metrics += [summarise(rows)] if rows["actual"].notna().any() else []
                slim.append(as_tested(rows)[["origin", "target", *kinds]].astype(kinds).copy())
                pa.default_memory_pool().release_unused()
        if not metrics:
            return pd.DataFrame()
        self.metrics = pd.concat(metrics, ignore_index=True)
        # Column by column, so that the table is never held twice.
        columns = {name: pd.concat([part.pop(name) for part in slim], ignore_index=True) for name in list(slim[0])}
        return pd.DataFrame(columns, copy=False)
