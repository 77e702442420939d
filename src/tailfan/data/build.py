"""From one symbol's raw table to its validated bars."""

import numpy as np

from tailfan.core.bars import Bars, Finding
from tailfan.core.errors import InputError
from tailfan.data.calendars import exchanges, timetables
from tailfan.data.calendars.clock import DAY, changes, convert, dates
from tailfan.data.calendars.daily import Succession, TradingDays
from tailfan.data.calendars.exchanges import WEEKDAYS, Exchange
from tailfan.data.calendars.inference import infer
from tailfan.data.calendars.intraday import Sessions, Timetable
from tailfan.data.options import ReadOptions
from tailfan.data.repairs import actions, ranges, rows, units
from tailfan.data.repairs.draft import PRICES, Draft, previous
from tailfan.data.resample import duration, resample, spell
from tailfan.data.table import Table


def check(options: ReadOptions) -> None:
    """Refuse options that no table could meet."""
    if options.exchange:
        exchanges.named(options.exchange)
    if options.stamps not in (None, "start", "end"):
        raise InputError(f"--stamps must be start or end, not {options.stamps!r}")
    if options.interval and not 0 < (duration(options.interval.lower()) or 0) <= DAY:
        raise InputError(f"--interval must be a day at most, such as 5min, 30min, 1h or 1d, not {options.interval!r}")


def build(table: Table, options: ReadOptions, now: np.datetime64 | None = None) -> Bars:
    """Validate and repair `table`, or raise `InputError` with the cause. `now` is the present time in UTC."""
    exchange = exchanges.named(options.exchange) if options.exchange else exchanges.of_symbol(table.symbol)
    draft = Draft(table.times, dict(table.columns), list(table.findings))
    rows.drop_empty(draft)
    rows.drop_repeats(draft, table.zone)
    timetable, assumed = _timetable(draft, table.zone, exchange, options)
    rows.fill_gaps(draft)
    days = timetable.locate(draft.times)[0] if timetable else dates(draft.times)
    unit = table.unit
    if options.repair:
        unit = None if units.unify(draft) else unit
        ranges.mend_closes(draft)
        actions.adjust(draft, days, exchange, timetable is not None)
    idle = rows.filler(draft, days, exchange, timetable is not None)
    active = days[~idle]
    trading_days = infer(active[changes(active)], exchange, assumed)
    if options.repair:
        if not options.keep_zero_volume:
            draft.drop("filler", "dropped {bars} without trading (holiday filler or suspension)", idle)
            rows.mark_unknown_volume(draft)
        ranges.mend_ranges(draft)
        _drop_unfinished(draft, timetable, trading_days, np.datetime64("now", "ns") if now is None else now)
    interval = duration(options.interval.lower()) if options.interval else None
    if interval and interval != (timetable.interval if timetable else DAY) and len(draft):
        if timetable is None:
            raise InputError(f"--interval {options.interval} needs finer bars, and these are not intraday")
        timetable = resample(draft, timetable, interval)
    if not len(draft):
        raise InputError("its only bar is unfinished")
    columns: dict = {name: draft.columns[name] for name in draft.present(PRICES)}
    columns |= {
        name: draft.columns[name] for name in draft.present(("volume", "trades")) if (draft.columns[name] > 0).any()
    }
    columns["traded"] = draft.columns.get("traded", columns["close"])
    return Bars(
        table.symbol,
        draft.times.view(),
        **{name: column.view() for name, column in columns.items()},
        calendar=Sessions(timetable, trading_days) if timetable else trading_days,
        interval=np.timedelta64(timetable.interval, "ns") if timetable else None,
        zone=table.zone if timetable else None,
        unit=unit,
        source=table.source,
        findings=tuple(draft.findings),
    )


def _timetable(
    draft: Draft, zone: str | None, exchange: Exchange | None, options: ReadOptions
) -> tuple[Timetable | None, Exchange]:
    """Find the timetable of intraday rows, and drop those outside it. Daily rows have none, and get plain dates."""
    interval = timetables.spacing(draft.times)
    if interval is None:
        if (draft.times.view(np.int64) % DAY).any():
            draft.times = dates(draft.times).astype("datetime64[ns]")
            if len(changes(draft.times)) < len(draft):
                raise InputError("its bars start daily and turn intraday: give one kind of bar in a file")
        return None, WEEKDAYS
    columns = draft.columns
    activity = columns.get("volume")
    if activity is None or not activity[0] > 0:
        ranged = {"high", "low"} <= columns.keys()
        activity = np.abs(columns["high"] - columns["low"] if ranged else columns["close"] - previous(columns["close"]))
    table, assumed = timetables.find(
        draft.times, activity, interval, zone, exchange, options.stamps, options.extended_hours
    )
    hours = f"the hours of {assumed.name}" if assumed.code else "the hours of its first days"
    clock = " in UTC" if table.stamp_zone != zone else ""
    edge = "end" if table.end_stamped else "start"
    message = f"read as {spell(interval)} bars stamped at their {edge}{clock} (see --stamps), on {hours}"
    draft.findings.append(Finding("timetable", message, repaired=False))
    if assumed.code and not options.extended_hours:
        days, moments = table.locate(draft.times)
        outside = ~table.covers(moments)
        if outside.any():
            # Bars after an early close are extended hours only in a file that has had such hours just before.
            lately = np.maximum.accumulate(np.where(outside, days, days[0] - np.timedelta64(9, "D")))
            outside |= (moments >= table.closes(days)) & (days - lately <= np.timedelta64(4, "D"))
        draft.drop("extended-hours", "dropped {bars} outside regular hours (--extended-hours keeps them)", outside)
    return table, assumed


def _drop_unfinished(draft: Draft, timetable: Timetable | None, trading_days: Succession, now: np.datetime64) -> None:
    """Drop the last bar if the clock says that it is still forming."""
    last, present = draft.times[-1:], np.array([now], "datetime64[ns]")
    if abs(last[0] - now) > np.timedelta64(2, "D"):
        return
    calendar = trading_days.calendars[-1]
    if timetable and timetable.zone:
        end = Sessions(timetable, trading_days).ends(last)
        start, present = end - np.timedelta64(timetable.interval, "ns"), convert(present, "UTC", timetable.zone)
    elif not timetable and isinstance(calendar, TradingDays) and calendar.exchange != WEEKDAYS:
        end = last + calendar.exchange.closes(dates(last)).view("timedelta64[ns]")
        start, present = last, convert(present, "UTC", calendar.exchange.zone)
    else:
        message = "kept the last bar, which may be unfinished: its market's clock is unknown (see --exchange)"
        draft.note("unfinished", message, np.flatnonzero(dates(last) == dates(present)) - 1, repaired=False)
        return
    if start[0] <= present[0] < end[0]:
        draft.drop("unfinished", "dropped the last bar, since its market is still open", draft.times == last)
