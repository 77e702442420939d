"""Value at risk, expected shortfall and position sizes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from tailfan.api import arguments, book, reading, risk_history, risk_options, risk_tables
from tailfan.api.arguments import FitKeywords, Horizons, Models, PathLike
from tailfan.api.book import Book, Order
from tailfan.api.results import Result, Summary
from tailfan.api.running import Setup
from tailfan.core.errors import Failure, InputError
from tailfan.core.files import expanded
from tailfan.core.forecast import Forecast
from tailfan.data.currencies import read_rates
from tailfan.data.options import ReadOptions
from tailfan.data.positions import Lot, read_positions
from tailfan.engine.run import Run, latest
from tailfan.engine.table import stamped
from tailfan.engine.walk import Walk
from tailfan.exposure import portfolio
from tailfan.exposure.assessment import PORTFOLIO, Assessment
from tailfan.plots import risk as charts
from tailfan.plots import style
from tailfan.report import risk as view
from tailfan.report.page import Page, render
from tailfan.storage.folder import check_folder, write_folder

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_TABLES = {"sizes.csv": "sizes", "replay.csv": "replay", "var_history.csv": "history", "var_tests.csv": "tests"}
_REPLAYED = 20  # Periods of this many bars are replayed, beside those of each horizon.


@dataclass(frozen=True, eq=False, repr=False)
class RiskResult(Result):
    """What each share and the portfolio could lose. `sizes`, `replay`, `history` and `tests` are further tables."""

    run: Run
    assessment: Assessment
    _symbols: Sequence[str]
    _scenarios: risk_tables.Scenarios

    @property
    def failures(self) -> Sequence[Failure]:
        return self.run.failures

    sizes = property(lambda self: self.assessment.sizes)
    replay = property(lambda self: self.assessment.replay)
    history = property(lambda self: self.assessment.history)
    tests = property(lambda self: self.assessment.tests)

    def to_frame(self) -> pd.DataFrame:
        """The risk table: a row per symbol and horizon, and the portfolio's."""
        return self.assessment.table.copy(deep=False)

    def scenarios(self, horizon: int | None = None) -> pd.DataFrame:
        """Equally likely simple returns over a horizon (by default the shortest), with a column per holding."""
        if not self._scenarios:
            raise InputError(f"there are no scenarios: {self.assessment.stopped}")
        if (horizon := horizon or min(self._scenarios)) not in self._scenarios:
            raise InputError(f"no horizon {horizon!r} in this result; it has {', '.join(map(str, self._scenarios))}")
        return pd.DataFrame(self._scenarios[horizon].T, columns=list(self._symbols), dtype=float)

    def plot(self) -> "Figure":
        """The largest contributions to the portfolio's shortfall, or without positions the riskiest shares."""
        return style.figure(charts.largest(self.assessment.shares))

    def summary(self) -> Summary:
        return view.summary(self.run, self.assessment)

    def page(self) -> Page:
        return view.page(self.run, self.assessment)


def risk(
    source: Any = None,
    *,
    positions: Any = None,
    horizon: Horizons | None = None,
    level: float | str | Sequence[float | str] | None = None,
    model: Models | None = None,
    load: PathLike | None = None,
    start: Any = None,
    rate: Any = None,
    currency: str | None = None,
    target_vol: float | str | None = None,
    target_es: float | str | None = None,
    cap: float | str | None = None,
    leverage: float = 1.0,
    capital: float | None = None,
    participation: float | str = "20%",
    scenarios: bool = False,
    demo: bool = False,
    out: PathLike | None = None,
    **options: Unpack[FitKeywords],
) -> RiskResult:
    """Measure what each share, and the portfolio of `positions`, could lose over `horizon` bars: 1 and 10 by default.

    `positions` is a file or frame with the columns symbol and value (or shares), or a mapping from symbol to value.
    `level` adds levels to 97.5% and 99%. `rate` gives exchange rates, as "USDZAR=FILE" or {"USDZAR": frame}, and
    `currency` the one to report in. Sizes meet `target_vol` (10% a year by default) or `target_es`, on `capital`,
    within `cap` each and `leverage` in all. Liquidation takes `participation` of the daily volume. `start` tests the
    portfolio's figures from that date. Without positions, sizes, replays and tests are of all symbols in equal parts.
    `out` is a folder for the files, and `scenarios` adds the scenarios to them. The rest is as for `forecast`.
    """
    levels, budget = risk_options.levels(level), risk_options.budget(target_vol, target_es, cap, leverage, capital)
    share = risk_options.share(participation, "--participation")
    first, folder = None if start is None else arguments.date(start), None if out is None else expanded(out)
    if folder:
        check_folder(folder, ["risk.csv", "report.html", *_TABLES, *_exports(folder)])
    style_of_files = ReadOptions(options.get("date_order"), options.get("decimal"))
    name, lots = ("", []) if positions is None else read_positions(positions, style_of_files)
    pairs = read_rates(arguments.listed(rate), style_of_files)
    setup = _checked(Setup.live(reading.sources(source, demo), model, horizon, (1, 10), load, options))
    symbols = [*(bars.symbol for bars in setup.panel), *(one.symbol for one in setup.failures if one.symbol)]
    held = book.match(name, lots, list(dict.fromkeys(symbols))) if lots else {}
    needed = bool(scenarios or pairs) or any(asked is not None for asked in (first, target_vol, target_es, capital))
    order = Order(name, held, pairs, currency, capital, needed)

    # A portfolio that cannot be valued or tested is refused before anything is fitted.
    holdings, stopped = order.book(setup.panel)
    if holdings and first is not None:
        risk_history.check_start(first, holdings, min(setup.horizons))
    rates = [f"{pair.base}{pair.quote}={pair.source}" for pair in pairs]
    given = {"positions": name or None, "rate": rates, "capital": capital, "cap": budget.cap}
    run, forecasts = _latest(setup, **given, start=start and str(first))
    if len(forecasts) < len(setup.panel):
        holdings, stopped = order.book([one.bars for one in forecasts.values()])
    simulated = {}
    if holdings:
        own = [forecasts[bars.symbol] for bars in holdings.panel]
        simulated = portfolio.simulate(holdings.market, holdings.weights, own, options.get("seed", 0))
    table = _of_shares(list(forecasts.values()), levels, held, holdings, simulated)
    sized = any(asked is not None for asked in (target_vol, target_es, cap, capital))
    found = Assessment(table, levels, bool(held), budget, share, stopped=stopped, sized=sized)
    if holdings:
        found = _of_portfolio(found, holdings, simulated, capital)
    if holdings and first is not None:
        run, found = risk_history.backtested(setup, run, found, holdings, first)
    found.table["origin"] = stamped(found.table["origin"], setup.panel)
    for note in (*found.notes, *filter(None, [stopped and f"no portfolio figure: {stopped}"])):
        reading.log.warning("%s", note)

    result = RiskResult(run, found, [bars.symbol for bars in holdings.panel] if holdings else [], simulated)
    if folder:
        _write(folder, result, setup.horizons if scenarios else ())
    return result


def _checked(setup: Setup) -> Setup:
    if len(setup.recipes) > 1 or setup.recipes[0].members[0].target.quantity != "return":
        raise InputError("--model must name one model, which forecasts returns")
    for bars in setup.panel:
        if bars.symbol == PORTFOLIO:
            raise InputError(f"{bars.source}: the symbol {PORTFOLIO} is kept for the portfolio's row; rename it")
    return setup


def _latest(setup: Setup, **settings: object) -> tuple[Run, dict[str, Forecast]]:
    """The run from the last bars, and its whole distributions by symbol, in the panel's order."""
    kept: dict[str, Forecast] = {}

    def keeping(walk: Walk) -> Iterator[tuple[str, Forecast]]:
        for model, one in latest(walk):
            kept[one.bars.symbol] = one
            yield model, one

    run = setup.run("risk", keeping, scored=False, **settings)
    return run, {bars.symbol: kept[bars.symbol] for bars in setup.panel if bars.symbol in kept}


def _of_shares(
    forecasts: Sequence[Forecast],
    levels: Sequence[float],
    held: Mapping[str, Sequence[Lot]],
    holdings: Book | None,
    simulated: risk_tables.Scenarios,
) -> pd.DataFrame:
    """Money is that of each position, or without positions of one share. A stopped portfolio has only its sides."""
    values, foreign = {one.bars.symbol: one.bars.traded[-1] for one in forecasts if not held}, {}
    if holdings and held:
        values = {bars.symbol: value for bars, value in zip(holdings.panel, holdings.values, strict=True)}
        foreign = risk_tables.foreign_tables(holdings, simulated)
    nets = values or {symbol: sum(lot.value or lot.shares or 0 for lot in own) for symbol, own in held.items()}
    return risk_tables.shares(forecasts, levels, values, {symbol for symbol in nets if nets[symbol] < 0}, foreign)


def _of_portfolio(
    found: Assessment, holdings: Book, simulated: risk_tables.Scenarios, capital: float | None
) -> Assessment:
    table = risk_tables.with_portfolio(found.table, holdings, simulated, found.levels) if found.held else found.table
    sizes, used = risk_tables.sizes(holdings, simulated, found.budget, capital, found.participation, found.held)
    replay = risk_tables.worst_periods(holdings, sorted({*simulated, _REPLAYED}), found.held)
    about: dict = {"currency": holdings.currency, "notes": tuple(holdings.notes)}
    return replace(found, table=table, sizes=sizes, used=used, replay=replay, **about)


def _exports(folder: Path) -> list[str]:
    """The scenario files that are there already."""
    return [path.name for path in folder.glob("scenarios_*.parquet") if path.stem.removeprefix("scenarios_").isdigit()]


def _write(folder: Path, result: RiskResult, exported: Sequence[int]) -> None:
    found = result.assessment
    tables = {file: getattr(found, field) for file, field in _TABLES.items()}
    tables |= {f"scenarios_{steps}.parquet": result.scenarios(steps) for steps in exported if not found.stopped}
    files = {file: rows for file, rows in tables.items() if len(rows)}
    write_folder(folder, {"risk.csv": found.table, "report.html": render(result.page()), **files})
