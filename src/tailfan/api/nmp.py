"""Giving a panel a user's own market prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.data.nmp import read_nmp, until_end
from tailfan.data.options import ReadOptions
from tailfan.features.nmp.given import PredictedBars
from tailfan.features.nmp.outlook import table as issues


def built_in(bars: Bars) -> pd.DataFrame:
    """The built-in prediction, as a table that `with_nmp` takes. A row is issued when its bar ends."""
    rows = issues(bars)
    return rows.assign(issue=rows["issue"] + until_end(bars))


def with_nmp(panel: Sequence[Bars], source: Any, options: Mapping[str, Any]) -> list[Bars]:
    """The panel with the table in `source`, which the intraday paper's models then take for their prediction."""
    if source is None:
        return list(panel)
    table = read_nmp(source, ReadOptions(options.get("date_order"), options.get("decimal")))
    if len(panel) > 1 and "symbol" not in table.rows:
        raise InputError(f"{table.source}: needs a symbol column, since there are prices of {len(panel):,} symbols")
    if daily := [bars for bars in panel if bars.interval is None]:
        raise InputError(f"{daily[0].source}: has daily bars, but --nmp is a prediction of intraday ones")
    names = [field.name for field in fields(Bars)]
    return [PredictedBars(**{name: getattr(bars, name) for name in names}, nmp=table.of(bars)) for bars in panel]
