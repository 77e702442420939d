"""Testing a portfolio's past value at risk against what followed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tailfan.api import book, risk_tables
from tailfan.api.book import Book
from tailfan.api.running import Setup
from tailfan.core.errors import InputError
from tailfan.core.forecast import Forecast
from tailfan.engine.run import Run, historical
from tailfan.engine.schedule import usual_refit
from tailfan.engine.table import stamped
from tailfan.engine.walk import Walk
from tailfan.exposure import portfolio
from tailfan.exposure.assessment import Assessment


def check_start(start: np.datetime64, holdings: Book, step: int) -> None:
    """Refuse a `start` after which no outcome `step` bars ahead is known."""
    if start > (last := holdings.market.times[holdings.market.present - 1 - step].astype(start.dtype)):
        raise InputError(f"--start {start} is too late: the portfolio's last origin with an outcome is {last}")


def backtested(
    setup: Setup, run: Run, found: Assessment, holdings: Book, start: np.datetime64
) -> tuple[Run, Assessment]:
    """Walk forward from `start` with today's weights, and test the figures against what followed."""
    past: dict[str, list[Forecast]] = defaultdict(list)
    symbols = dict.fromkeys(bars.symbol for bars in holdings.panel)
    start = max(start, holdings.market.times[0].astype(start.dtype))

    def keeping(walk: Walk) -> Iterator[tuple[str, Forecast]]:
        for model, one in historical(walk, start, usual_refit(setup.panel)):
            if one.bars.symbol in symbols:
                past[one.bars.symbol].append(one)
            yield model, replace(one, rows=one.rows[:1], quantiles=one.quantiles[:1], model_share=one.model_share[:1])

    failures = replace(setup, failures=[], notes=(), saved=None).run("risk", keeping, scored=False).failures
    forecasts, seed = [past[symbol] for symbol in symbols], setup.options.get("seed", 0)
    history = pd.DataFrame(portfolio.walk(holdings.market, holdings.weights, forecasts, setup.horizons, seed))
    if history.empty:
        raise InputError(f"--start {start} leaves no origin at which half the portfolio has a forecast and an outcome")
    since, until = history["origin"].min() + book.STALE, history["origin"].max() - book.STALE
    partly = [
        name for name in symbols if not (own := past[name]) or own[0].origins[0] > since or own[-1].origins[-1] < until
    ]
    notes = [f"the test covers {book.listing(partly)} only while they have forecasts"] if partly else []
    history = history.sort_values(["horizon", "origin"], ignore_index=True)
    tests = risk_tables.tests(history)
    history["origin"] = stamped(history["origin"], setup.panel)
    run = replace(run, failures=list(dict.fromkeys([*run.failures, *failures])))
    return run, replace(found, history=history, tests=tests, notes=(*found.notes, *notes))
