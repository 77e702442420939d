"""Coarser bars from finer ones."""

import re

import numpy as np

from tailfan.core.errors import InputError
from tailfan.data.calendars.clock import DAY, changes, convert
from tailfan.data.calendars.intraday import Timetable
from tailfan.data.repairs.draft import Draft

_SECONDS = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hour": 3600, "d": 86_400, "day": 86_400, "w": 604_800}


def duration(text: str) -> int | None:
    """The nanoseconds in a span such as "30min" or "2d"; None if it is not one."""
    match = re.fullmatch(r"(\d{1,4}) ?([a-z]+?)s?", text.strip())
    return int(match[1]) * _SECONDS[match[2]] * 10**9 if match and match[2] in _SECONDS else None


def spell(span: int) -> str:
    """Nanoseconds as `duration` reads them."""
    unit = next((unit for unit in ("d", "h", "min") if span % (_SECONDS[unit] * 10**9) == 0), "s")
    return f"{span / (_SECONDS[unit] * 10**9):g}{unit}"


def resample(draft: Draft, fine: Timetable, interval: int) -> Timetable | None:
    """Merge bars into ones of `interval`, and give their timetable: None for daily bars."""
    if interval % fine.interval and interval != DAY:
        raise InputError(f"--interval {spell(interval)} is not a whole multiple of its {spell(fine.interval)} bars")
    days, moments = fine.locate(draft.times)
    coarse = None if interval == DAY else fine.coarser(interval)
    if coarse is None:
        stamps, due = days.astype("datetime64[ns]"), min(fine.closes(days[-1:])[0], fine.stops[-1])
    else:
        slots = coarse.slots(moments)
        stamps, due = coarse.stamps(days, slots), coarse.ends(days[-1:], slots[-1:])[0]
        if (stray := ~coarse.covers(moments)).any():
            stamps[stray] = _stamps_outside(coarse, days[stray], moments[stray])
    firsts = changes(stamps)
    lasts = np.append(firsts[1:], len(draft)) - 1
    for name, column in draft.columns.items():
        if name in ("high", "low"):
            draft.columns[name] = (np.maximum if name == "high" else np.minimum).reduceat(column, firsts)
        elif name in ("volume", "trades"):
            known = np.logical_or.reduceat(~np.isnan(column), firsts)
            draft.columns[name] = np.where(known, np.add.reduceat(np.nan_to_num(column), firsts), np.nan)
        else:
            draft.columns[name] = column[firsts if name == "open" else lasts]
    draft.times = stamps[firsts]
    unfinished = np.zeros(len(draft), bool)
    unfinished[-1] = fine.ends(days[-1:], fine.slots(moments[-1:]))[0] < due
    draft.drop("unfinished", f"dropped the last {spell(interval)} bar, which the finer bars do not fill", unfinished)
    return coarse


def _stamps_outside(table: Timetable, days: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Bars outside every slot form bars of their own, counted from the end of the slot before."""
    place = np.searchsorted(table.stops, moments, side="right")
    since, until = np.append(0, table.stops)[place], np.append(table.starts, DAY)[place]
    starts = moments - (moments - since) % table.interval
    edges = np.minimum(starts + table.interval, until) if table.end_stamped else starts
    return convert(days + edges.view("timedelta64[ns]"), table.zone, table.stamp_zone)
