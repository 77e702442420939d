"""The intraday paper's study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tailfan.api import arguments, reading
from tailfan.api.arguments import MOST_HORIZONS, FitKeywords, PathLike
from tailfan.api.backtest import BacktestResult
from tailfan.api.intraday import accuracy, days, refits
from tailfan.api.intraday.trial import Trial, first_origin, run_trial
from tailfan.api.nmp import built_in, with_nmp
from tailfan.api.results import Summary
from tailfan.api.running import Setup, summary
from tailfan.core.errors import Failure, FitError, InputError, TailfanError
from tailfan.core.files import expanded
from tailfan.data.options import ReadOptions
from tailfan.data.outside import read_dated
from tailfan.data.table import Table
from tailfan.engine import schedule
from tailfan.engine.inputs import compute
from tailfan.features.nmp.market import calendar_of
from tailfan.recipes.catalogue import named
from tailfan.recipes.intraday_paper import Design
from tailfan.report import intraday as view
from tailfan.report.page import Page
from tailfan.storage import runs
from tailfan.storage.folder import check_folder, write_folder

TABLES = ("table1", "table2", "table3", "table4", "table5", "criterion", "limits", "breaks", "transfer", "ablation")
CAP = 0.99


@dataclass(frozen=True, eq=False, repr=False)
class IntradayResult(BacktestResult):
    """A backtest of the paper's models, with the `volatility` forecasts and the study's `tables` by name."""

    volatility: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per symbol, model, quantity and horizon."""
        return self.tables["metrics"]

    def summary(self) -> Summary:
        return view.summary(self.run, self.tables)

    def page(self) -> Page:
        return view.page(self.run, self.tables, self.comparison)

    def files(self) -> dict[str, pd.DataFrame | str]:
        issued = _stacked({bars.symbol: built_in(bars) for bars in self.run.panel})
        tables = {f"{name}.csv": self.tables[name] for name in TABLES}
        return {**super().files(), **tables, "volatility.parquet": self.volatility, "nmp.parquet": issued}


def intraday(
    source: Any = None,
    *,
    start: Any = None,
    refit: str = "1y",
    implied: Any = None,
    high: str = "price",
    upper: float | None = None,
    out: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> IntradayResult:
    """Forecast the return and volatility of each bar up to a day ahead, from every bar dated `start` or later.

    `start` defaults to the end of each symbol's first year, and each fit learns from the year before it. `implied` is
    a dated series of implied volatility, and `nmp` a prediction table to use in place of the built-in one. `high` is
    what the high subset is split on: "price" or "volatility". Without a `limit`, training prices are censored at
    `upper`, or else at their 99th percentile. The other arguments are those of `backtest`.
    """
    first, folder = None if start is None else arguments.date(start), None if out is None else expanded(out)
    schedule.period(refit)
    design = _design(high, upper, limited=options.get("limit") is not None)
    if folder:
        check_folder(folder, [*runs.FILES, *(f"{name}.csv" for name in TABLES), "volatility.parquet", "nmp.parquet"])
    setup = _read(source, design, options)
    named_files = {"implied": reading.described(arguments.listed(implied), {})["sources"]}
    settings = {**setup.settings, "horizons": setup.horizons, "refit": refit, "high": high, "upper": upper}
    setup = replace(setup, settings=settings | named_files)
    result = _study(setup, design, first, refit, _implied(implied, setup, first))
    if folder:
        write_folder(folder, result.files())
    return result


def _study(
    setup: Setup, design: Design, start: np.datetime64 | None, refit: str, implied: Mapping[str, Table]
) -> IntradayResult:
    trials, failures = _trials(setup, design, start, refit)
    seed, parts = setup.options.get("seed", 0), [trial.run for trial in trials]
    with threadpool_limits(1):
        own = {trial.bars.symbol: _tables(trial, design, implied.get(trial.bars.symbol), seed) for trial in trials}
        names = ("metrics", *TABLES)
        tables = {name: _stacked({symbol: made.get(name) for symbol, made in own.items()}) for name in names}
        tables["transfer"] = refits.transfer(trials, design.gp_cprice(), seed)
    run = replace(
        parts[0],
        settings={**setup.settings, "start": str(min(trial.start for trial in trials))},
        panel=[trial.bars for trial in trials],
        table=_joined([part.table for part in parts]),
        failures=[*failures, *(failure for part in parts for failure in part.failures)],
        notes=[note for part in parts for note in part.notes],
        fits=[fit for part in parts for fit in part.fits],
    )
    return IntradayResult(run, _joined([trial.volatility for trial in trials]), tables)


def _design(high: str, upper: float | None, limited: bool) -> Design:
    if high not in ("price", "volatility"):
        raise InputError(f"--high {high!r} must be price or volatility")
    if upper is not None and not 0 < upper < np.inf:
        raise InputError(f"the limits are crossed: --upper {upper:g} must lie above the lower limit, a price of 0")
    if upper is not None and limited:
        raise InputError("give either --limit, the venue's own, or --upper, an artificial one")
    return Design(high, upper, None if limited else CAP)


def _read(source: Any, design: Design, options: FitKeywords) -> Setup:
    """The panel, with a horizon for each bar of a day."""
    if not (given := arguments.listed(source)):
        raise InputError("give a file of intraday prices")
    recipes = [*(pair["return"] for pair in design.models()), named("naive")]
    # A prediction table is matched to the bars only once their size is settled.
    setup = Setup.read(given, recipes, (1,), {**options, "nmp": None})
    if setup.panel[0].interval is None:
        raise InputError(
            f"{setup.panel[0].source}: has daily bars, but this study needs intraday ones, such as 30-minute bars; "
            "see tailfan reproduce daily"
        )
    count = max(calendar_of(bars).slot_count for bars in setup.panel)
    if count > MOST_HORIZONS and options.get("interval") is None:
        reading.log.warning("a day has %s bars, so they are merged into the paper's bars of 30 minutes", count)
        return _read(source, design, {**options, "interval": "30min"})
    if count > MOST_HORIZONS:
        raise InputError(f"a day has {count} bars, but the study takes at most {MOST_HORIZONS}: use --interval 30min")
    panel, settings = with_nmp(setup.panel, options.get("nmp"), options), reading.described(given, options)
    return replace(setup, panel=panel, horizons=tuple(range(1, count + 1)), settings={**setup.settings, **settings})


def _implied(source: Any, setup: Setup, start: np.datetime64 | None) -> dict[str, Table]:
    """Each symbol's implied volatility: the file's only series, or the one with the symbol's name."""
    if source is None:
        return {}
    tables = read_dated(source, ReadOptions(setup.options.get("date_order"), setup.options.get("decimal")))
    series = {}
    for bars in setup.panel:
        for table in tables:
            dated = (table.times >= (bars.days[0] if start is None else start)) & (table.times <= bars.times[-1])
            if (len(tables) == 1 or table.symbol == bars.symbol) and dated.any():
                series[bars.symbol] = table
    if not series:
        raise InputError(f"{tables[0].source}: has no implied volatility for the symbols and dates of the test")
    return series


def _trials(setup: Setup, design: Design, start: np.datetime64 | None, refit: str) -> tuple[list[Trial], list[Failure]]:
    """One symbol at a time, which bounds the memory. A symbol that cannot be studied is left out."""
    kind: type[TailfanError] = InputError
    trials, failures = [], []
    for bars in setup.panel:
        try:
            if isinstance(inputs := compute(setup.recipes[0].members[0], bars, setup.horizons), Failure):
                raise InputError(inputs.reason)
            first = first_origin(bars, start, len(setup.horizons))
            trials.append(run_trial(replace(setup, panel=[bars], failures=[]), design, first, refit))
        except TailfanError as error:
            failures.append(
                Failure(bars.source, bars.symbol, str(error).removeprefix(f"{bars.source}: {bars.symbol}: "))
            )
            kind = FitError if isinstance(error, FitError) else kind
    if not trials:
        raise kind(summary(failures))
    for failure in (failures := [*setup.failures, *failures]):
        reading.log.warning("%s", failure)
    return trials, failures


def _tables(trial: Trial, design: Design, implied: Table | None, seed: int) -> dict[str, pd.DataFrame]:
    tables = {
        "metrics": accuracy.metrics(trial),
        "table3": refits.relevances(trial, design.gp_cprice(), seed),
        "table4": accuracy.errors(trial, "return"),
        "table5": accuracy.errors(trial, "volatility"),
        "criterion": accuracy.criterion(trial),
        "limits": days.near_limits(trial, design.upper, design.cap),
        "ablation": accuracy.ablation(trial),
    }
    if len(tested := days.daily(trial)):
        tables["table1"] = days.volatility_by_month(trial, tested, implied)
        tables |= {"table2": days.returns_by_month(tested), "breaks": days.breaks(tested)}
    return tables


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables end to end. Each column leaves them as it is joined, so that the forecasts are never held twice."""
    tables = [table for table in tables if len(table)] or tables
    columns = {name: pd.concat([table.pop(name) for table in tables], ignore_index=True) for name in list(tables[0])}
    return pd.DataFrame(columns, copy=False)


def _stacked(tables: Mapping[str, pd.DataFrame | None]) -> pd.DataFrame:
    """The symbols' tables as one, with the symbol first."""
    filled = {symbol: table for symbol, table in tables.items() if table is not None and len(table)}
    if not filled:
        return pd.DataFrame(columns=["symbol"])
    return pd.concat(filled, names=["symbol"]).reset_index("symbol").reset_index(drop=True)
