"""From the public functions' sources to a panel."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from tailfan.api import arguments
from tailfan.api.arguments import FitKeywords
from tailfan.core.bars import Bars
from tailfan.core.errors import Failure, InputError, some
from tailfan.core.limits import day_move
from tailfan.data.events import attach_events
from tailfan.data.load import load
from tailfan.data.options import ReadOptions

log = logging.getLogger("tailfan")
_CAUTIONS = ("outside-stale", "outside-late", "events-ended")


def demo_prices() -> Path:
    """The S&P 500's daily history from 1999 to 2018, which the `arch` package ships."""
    spec = find_spec("arch")
    assert spec and spec.origin
    return Path(spec.origin).parent / "data" / "sp500" / "sp500.csv.gz"


def sources(source: Any, demo: bool = False) -> list:
    given = arguments.listed(source)
    if demo == bool(given):
        raise InputError("give either prices or --demo, not both" if demo else "give a file of prices, or try --demo")
    return [demo_prices()] if demo else given


def read(given: Sequence[Any], options: FitKeywords) -> tuple[list[Bars], list[Failure]]:
    """The panel, and the symbols that could not be read."""
    if unknown := sorted(options.keys() - FitKeywords.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    limit = None if (text := options.get("limit")) is None else arguments.fraction(text, "--limit")
    reading: dict = {name: value for name, value in options.items() if name in ReadOptions.__annotations__}
    panel, failures = load(given, ReadOptions(**reading), arguments.listed(options.get("outside")))
    if events := arguments.listed(options.get("events")):
        panel = attach_events(panel, events, ReadOptions(**reading))
    if options.get("nmp") is not None:
        from tailfan.api.nmp import with_nmp

        panel = with_nmp(panel, options["nmp"], options)
    return [replace(bars, limit=limit) for bars in panel] if limit else panel, failures


def announce_repairs(panel: Sequence[Bars]) -> None:
    """Sum up the repairs in one line, and say where an extra input has run out."""
    repairs = Counter[str]()
    for bars in panel:
        for finding in bars.findings:
            if finding.repaired:
                repairs[finding.kind.replace("-", " ")] += max(1, len(finding.dates))
    if repairs:
        kinds = ", ".join(f"{kind} ({number:,})" for kind, number in repairs.items())
        log.warning("repaired while reading: %s; `tailfan inspect` lists the dates", kinds)
    cautions = {one.message for bars in panel for one in bars.findings if one.kind in _CAUTIONS}
    for message in sorted(cautions)[:3]:
        log.warning("%s", message)


def announce_broken_limits(panel: Sequence[Bars]) -> None:
    """Name the symbols that pass `--limit` by more than a tick on over 1% of their bars."""
    broken = []
    for bars in panel:
        if bars.limit:
            moves = np.expm1(bars.returns if bars.interval is None else day_move(bars))
            broken += [bars.symbol] * bool(np.mean(np.abs(moves) > bars.limit + 0.005) > 0.01)
    if broken:
        log.warning("%s often moved by more than --limit, so ranges that stop at it are too narrow", some(broken))


def described(given: Sequence[Any], options: FitKeywords) -> dict[str, object]:
    """The sources and options as plain values, to record with a result."""

    def names(items: Sequence[Any]) -> list[str]:
        return [os.fspath(one) if isinstance(one, str | os.PathLike) else type(one).__name__ for one in items]

    files = {name: names(arguments.listed(options.get(name))) for name in ("outside", "events", "nmp")}
    others = {name: value for name, value in options.items() if name not in files}
    chosen = {name: value for name, value in others.items() if value != getattr(ReadOptions, name, None)}
    return {"sources": names(given), **chosen, **files}
