"""A backtest's folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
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
