"""Giving a panel a user's own market prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from tailfan.api.reading import log
from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.data.nmp import PredictionTable, read_nmp, until_end
from tailfan.data.options import ReadOptions
from tailfan.features.nmp.given import PredictedBars
from tailfan.features.nmp.outlook import table as issues
from tailfan.report.text import stamp

_FARTHEST = 3.0  # The largest believable ratio of a predicted price to the one at its issue, either way.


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
    return [PredictedBars(**{name: getattr(bars, name) for name in names}, nmp=_own(table, bars)) for bars in panel]


def _own(table: PredictionTable, bars: Bars) -> pd.DataFrame:
    """One symbol's rows, checked against its prices."""
    rows = table.of(bars)
    spot = pd.Series(bars.traded[bars.times.searchsorted(rows["issue"].to_numpy(), side="right") - 1], rows.index)
    for row in rows.index[np.abs(np.log(rows["price"] / spot)) > np.log(_FARTHEST)][:1]:
        raise InputError(
            f"{table.source}: row {row} predicts a price of {rows['price'][row]:g} when {bars.symbol} traded at "
            f"{spot[row]:g}; give prices as traded, and returns as fractions"
        )
    if len(rows) and (end := rows["valid"].max()) <= bars.times[-1]:
        log.warning(
            "%s: ends at %s for %s, so the built-in prediction serves later bars", table.source, stamp(end), bars.symbol
        )
    return rows
