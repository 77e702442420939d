"""A backtest's folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.core.versions import versions
from tailfan.engine.run import Run
from tailfan.engine.table import stamped
from tailfan.recipes.plain import to_plain

FORMAT = 1
FILES = ("forecasts.parquet", "metrics.csv", "comparison.csv", "report.html", "run.json", "bars.parquet")


def bars_frame(panel: Sequence[Bars]) -> pd.DataFrame:
    """The bars as the models saw them: adjusted prices, and the close as it traded."""
    frame = pd.DataFrame({"symbol": pd.array([bars.symbol for bars in panel], "str").repeat(list(map(len, panel)))})
    frame["date"] = stamped(pd.Series(np.concatenate([bars.times for bars in panel])), panel)
    for name in ("open", "high", "low", "close", "volume", "traded"):
        own = [getattr(bars, name) for bars in panel]
        filled = [np.full(len(bars), np.nan) if one is None else one for bars, one in zip(panel, own, strict=True)]
        frame[name] = np.concatenate(filled)
    return frame


def manifest(run: Run) -> str:
    """The text of run.json."""
    symbols = [
        {name: getattr(bars, name) for name in ("symbol", "source", "unit", "zone", "limit")}
        | {"calendar": bars.calendar.name, "findings": [asdict(finding) for finding in bars.findings]}
        for bars in run.panel
    ]
    content = {
        "format": FORMAT,
        "command": run.command,
        "settings": run.settings,
        "versions": versions(),
        "recipes": [to_plain(recipe) for recipe in run.recipes],
        "symbols": symbols,
        "failures": [asdict(failure) for failure in run.failures],
        "notes": run.notes,
        "fits": [vars(fit) for fit in run.fits],
    }
    return json.dumps(content, indent=1, default=str)


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run folder whose tables are read on demand. `symbols` has each one's `zone` and `limit`."""

    folder: Path
    models: list[str]
    symbols: Mapping[str, Mapping[str, Any]]

    def offered(self) -> pd.DataFrame:
        """The pairs of model and horizon that have forecasts."""
        keys = ["model", "horizon"]
        return self._read("forecasts.parquet", keys, {}).group_by(keys).aggregate([]).to_pandas()

    def forecasts(self, columns: Sequence[str], model: str, horizon: int) -> pd.DataFrame:
        """Some columns of one model's forecasts at one horizon."""
        return self._read("forecasts.parquet", columns, {"model": model, "horizon": horizon}).to_pandas()

    def bars(self, columns: Sequence[str]) -> pd.DataFrame:
        return self._read("bars.parquet", columns, {}).to_pandas()

    def _read(self, name: str, columns: Sequence[str], wanted: Mapping[str, object]) -> pa.Table:
        """Read a batch at a time, so that only the rows with the wanted values are ever held."""
        path, needed = self.folder / name, [*columns, *wanted]
        if not path.is_file():
            raise InputError(f"{path}: is missing; run the backtest again")
        try:
            with pq.ParquetFile(path, pre_buffer=False) as file:
                if absent := [column for column in needed if column not in file.schema_arrow.names]:
                    raise InputError(f"{path}: is not a backtest's table of prices: it has no column {absent[0]!r}")
                batches = []
                for batch in file.iter_batches(columns=needed):
                    for column, value in wanted.items():
                        batch = batch.filter(pc.equal(batch[column], value))
                    batches.append(batch.select(columns))
                return pa.Table.from_batches(batches, pa.schema(map(file.schema_arrow.field, columns)))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path}: is truncated, damaged or unreadable; run the backtest again") from error


def open_run(folder: Path) -> StoredRun:
    """The run in `folder`, or an `InputError` that says why there is none."""
    path = folder / "run.json"
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder}: {cause}; give the folder that `tailfan backtest --out` wrote")
    try:
        content = json.loads(path.read_bytes())
        if (newer := content["format"]) > FORMAT and "tailfan" in content["versions"]:
            raise InputError(f"{path}: has format {newer}, and this tailfan reads up to {FORMAT}; upgrade tailfan")
        symbols = {own["symbol"]: {"zone": own["zone"], "limit": own["limit"]} for own in content["symbols"]}
        return StoredRun(folder, [recipe["name"] for recipe in content["recipes"]], symbols)
    except FileNotFoundError:
        raise InputError(f"{folder}: is not a backtest's folder: it has no run.json") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: is truncated or damaged; run the backtest again") from error
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: was not written by a tailfan backtest") from error
