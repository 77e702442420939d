"""Scoring forecasts that were issued earlier, from today's bars."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from tailfan.core import quantiles
from tailfan.core.bars import Bars
from tailfan.core.reported import widening
from tailfan.metrics.scores import crps


def _same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(first / second - 1) < 1e-9


def _on_clock(origins: np.ndarray, zone: str, bars: Bars) -> np.ndarray:
    """Stamps that were issued in `zone`, on the clock of today's bars."""
    if not zone or bars.zone in (None, zone):
        return origins
    issued = pd.DatetimeIndex(origins).tz_localize(zone, ambiguous=np.ones(len(origins), bool))
    return issued.tz_convert(bars.zone).tz_localize(None).to_numpy()


def due(month: str, waiting: Iterable[tuple[str, str, int, str]], panel: Mapping[str, Bars]) -> bool:
    """Whether the bars reach back to `month`, and on to an outcome that it waits for."""
    for symbol, zone, horizon, origin in waiting:
        if (bars := panel.get(symbol)) is not None and bars.times[0].astype("datetime64[M]") <= np.datetime64(month):
            start = _on_clock(np.array([origin], "datetime64[ns]"), zone, bars)[0]
            if len(bars) - np.searchsorted(bars.times, start, side="right") >= horizon:
                return True
    return False


def settle(rows: pd.DataFrame, panel: Mapping[str, Bars], now: pd.Timestamp) -> tuple[int, set[str]]:
    """Fill in the outcomes that have arrived. Give their number, and the symbols whose bars skip an origin.

    The outcome is the bar `horizon` bars after the origin, wherever holidays put it. Its return is taken wholly from
    today's adjusted history and applied to the issued `last`, so that no change of basis since can affect it. If the
    origin's close has changed and the `previous` one has not, that is a correction and no change of basis, and the
    return is applied to the corrected close.
    """
    waiting = np.flatnonzero(rows["actual"].isna())
    origins, horizons, last, previous = (rows[name].to_numpy() for name in ("origin", "horizon", "last", "previous"))
    actual, reached, lost = np.full(len(rows), np.nan), np.zeros(len(rows), "datetime64[ns]"), set()
    groups = rows[["symbol", "zone"]].iloc[waiting].fillna("").groupby(["symbol", "zone"]).indices
    for (symbol, zone), places in groups.items():
        if (bars := panel.get(symbol)) is None:
            continue
        own = waiting[places]
        times = _on_clock(origins[own], zone, bars)
        start = np.minimum(np.searchsorted(bars.times, times), len(bars) - 1)
        found = bars.times[start] == times
        if (~found & (times < bars.times[-1])).any():
            lost.add(symbol)
        forming = any(finding.kind == "unfinished" and not finding.repaired for finding in bars.findings)
        arrived = found & (start + horizons[own] < len(bars) - forming)
        own, start = own[arrived], start[arrived]
        end = start + horizons[own]
        corrected = (start > 0) & _same(bars.traded[start - 1], previous[own])
        value = np.where(corrected, bars.traded[start], last[own]) * bars.close[end] / bars.close[start]
        actual[own], reached[own] = np.where(_same(value, bars.traded[end]), bars.traded[end], value), bars.times[end]
    known = np.isfinite(actual)
    if known.any():
        table = np.log(rows.loc[known, quantiles.COLUMNS].to_numpy() / last[known, None]) @ widening()
        outcome = np.log(actual[known] / last[known])
        scores = {
            "actual": actual[known],
            "pit": quantiles.cdf(table, outcome),
            "crps": last[known] * crps(np.expm1(table), np.expm1(outcome)),
            "crps_return": crps(table, outcome),
            "reached": reached[known],
            "scored": now,
        }
        for name, score in scores.items():
            rows.loc[known, name] = score
    return int(known.sum()), lost
