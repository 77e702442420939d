"""From positions, prices and exchange rates to one portfolio in one currency."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from tailfan.core.bars import Bars
from tailfan.core.errors import InputError
from tailfan.data import currencies
from tailfan.data.currencies import IN_HUNDREDTHS, Pair, Unit
from tailfan.data.positions import Lot
from tailfan.exposure.market import Market, Rate

STALE = np.timedelta64(7, "D")
MOST_HOLDINGS = 2000


@dataclass(frozen=True, eq=False)
class Book:
    """Holdings in the panel's order, with their signed `values` and the `prices` of one share, both in `currency`."""

    panel: list[Bars]
    values: np.ndarray
    prices: np.ndarray
    currency: str
    market: Market
    notes: list[str]

    @property
    def gross(self) -> float:
        return float(np.abs(self.values).sum())

    @property
    def weights(self) -> np.ndarray:
        return self.values / self.gross


def listing(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def match(source: str, lots: Sequence[Lot], symbols: Sequence[str]) -> dict[str, list[Lot]]:
    """The lots of each symbol. Case and the leading zeros that spreadsheets drop matter only to tell symbols apart."""
    loosely, exact, held, missing = defaultdict(list), set(symbols), defaultdict(list), []
    for symbol in exact:
        loosely[symbol.casefold().lstrip("0")].append(symbol)
    for lot in lots:
        found = [lot.symbol] if lot.symbol in exact else loosely[lot.symbol.casefold().lstrip("0")]
        if len(found) == 1:
            held[found[0]].append(lot)
        elif lot.value or lot.shares:
            missing.append(lot.symbol)
    if missing:
        hint = "".join(f" (did you mean {name}?)" for name in get_close_matches(missing[0], symbols, 1))
        names = listing(list(dict.fromkeys(missing)))
        raise InputError(f"{source}: no prices for {names}{hint}; a portfolio figure needs those of every position")
    held = defaultdict(list, {name: own for name, own in held.items() if any(lot.value or lot.shares for lot in own)})
    if not held:
        raise InputError(f"{source}: every position is zero")
    return dict(held)


@dataclass(frozen=True, eq=False)
class Order:
    """The portfolio that was asked for: the lots `held` in `source`, or with none the same value in every symbol.

    The latter is a by-product, which may fail without failing the run, unless it is `needed`.
    """

    source: str
    held: dict[str, list[Lot]]
    pairs: Sequence[Pair]
    currency: str | None
    capital: float | None
    needed: bool

    def book(self, panel: Sequence[Bars]) -> tuple[Book | None, str]:
        """The portfolio on the symbols that can be forecast, or else why there is none."""
        if lacking := sorted(self.held.keys() - {bars.symbol for bars in panel}):
            return None, f"{self.source} holds {listing(lacking)}, for which there is no forecast"
        if self.held:
            return _build(self.source, panel, self.held, self.pairs, self.currency), ""
        try:
            book = _build("prices", panel, None, self.pairs, self.currency)
        except InputError as error:
            if self.needed:
                raise
            return None, str(error)
        # Doubts about units matter only to sizes in money.
        notes = _stale(panel) if self.capital is None else book.notes
        return replace(book, values=np.full(len(panel), 1 / len(panel)), notes=notes), ""


def _build(
    source: str, panel: Sequence[Bars], held: dict[str, list[Lot]] | None, pairs: Sequence[Pair], currency: str | None
) -> Book:
    """Value the lots that are `held`; None stands for all of the panel, with no values yet."""
    lots = {bars.symbol: [] for bars in panel} if held is None else held
    panel = [bars for bars in panel if bars.symbol in lots]
    if len(panel) > MOST_HOLDINGS:
        raise InputError(f"{source}: has {len(panel):,} holdings, but a portfolio takes at most {MOST_HOLDINGS:,}")
    if len({bars.zone for bars in panel}) > 1:
        raise InputError(f"{source}: the holdings' bars are stamped in different time zones; use one, or --interval 1d")
    units = [_price_unit(source, bars, lots[bars.symbol]) for bars in panel]
    stated = [
        [_stated(source, lot, unit) for lot in lots[bars.symbol]] for bars, unit in zip(panel, units, strict=True)
    ]
    seen = {unit.currency: bars.symbol for bars, own in zip(panel, stated, strict=True) for unit in own if unit}
    seen |= {unit.currency: bars.symbol for bars, unit in zip(panel, units, strict=True) if unit.currency}
    home = _home(source, seen, pairs, currency)
    end = max(bars.times[-1] for bars in panel)
    rates = [_rate(source, f"{seen[code]} in {code}", code, home, pairs, end) for code in sorted(seen.keys() - {home})]
    if rates and panel[0].interval is not None:
        raise InputError(f"{source}: currencies are converted for daily bars only; add --interval 1d")
    worth = defaultdict(lambda: 1.0, {rate.currency: float(rate.close[-1]) for rate in rates})

    # Prices that may be cents stay as they are if all positions are shares quoted alike, in no named currency.
    counted = bool(held) and all(lot.value is None for own in lots.values() for lot in own)
    named = currency or any(unit for own in stated for unit in own)
    as_quoted = counted and len(set(units)) == 1 and units[0].size is None and not named
    sizes = [worth[unit.currency] * (unit.size or (1.0 if as_quoted else 0.01)) for unit in units]
    prices, values = np.array([bars.traded[-1] for bars in panel]) * sizes, np.zeros(len(panel))
    for index, (bars, unit) in enumerate(zip(panel, units, strict=True)):
        for lot, own in zip(lots[bars.symbol], stated[index], strict=True):
            where = f"{source}: row {lot.row}: {bars.symbol}"
            if lot.value is None and unit.size is None and not as_quoted:
                choice = f"{IN_HUNDREDTHS[unit.currency]} or {unit.currency}"
                raise InputError(f"{where} could be priced in {choice}; say which in a price_unit column")
            if lot.value is not None and own is None and rates:
                choice = " or ".join(sorted({*seen, home}))
                raise InputError(f"{where} has a value that could be in {choice}; add a currency column")
            scale = 1.0 if own is None else worth[own.currency] * (own.size or 1.0)
            values[index] += (lot.shares or 0.0) * prices[index] + (lot.value or 0.0) * scale
    if held and not values.any():
        raise InputError(f"{source}: every position is zero")
    codes, notes = [unit.currency for unit in units], _stale(panel) + _cents(units, as_quoted)
    if home and (unknown := listing([bars.symbol for bars, code in zip(panel, codes, strict=True) if not code])):
        if rates:
            raise InputError(f"{source}: the currency of {unknown} is unknown; add a currency column")
        notes.append(f"{unknown} taken to trade in {home}; a currency column in the positions settles it")
    used = [rate for rate in rates if rate.currency in codes]
    market = Market.align(panel, currencies.closing_hours(panel), codes, used)
    return Book(panel, values, prices, "" if as_quoted else home, market, notes)


def _stale(panel: Sequence[Bars]) -> list[str]:
    end = max(bars.times[-1] for bars in panel)
    old = listing([f"{bars.symbol} ({bars.days[-1]})" for bars in panel if end - bars.times[-1] > STALE])
    day = end.astype("datetime64[D]")
    return [f"stale holdings, whose risk is that of their last bar and not of {day}: {old}"] if old else []


def _cents(units: Sequence[Unit], as_quoted: bool) -> list[str]:
    """What was assumed of prices that may or may not be in cents or pence."""
    small = " and ".join(sorted({IN_HUNDREDTHS[unit.currency] for unit in units if unit.size is None}))
    assumed = (
        "money is in the unit of the prices, usually" if as_quoted else "share counts and liquidity take prices as"
    )
    return [f"{assumed} {small}; a price_unit column in the positions settles it"] if small else []


def _unit(source: str, lot: Lot, text: str, near: str) -> Unit:
    if unit := currencies.unit(text, near):
        return unit
    raise InputError(f"{source}: row {lot.row}: {text!r} is not a currency such as USD, ZAR or ZAc")


def _stated(source: str, lot: Lot, price_unit: Unit) -> Unit | None:
    """The unit that a lot's value is written in, where the file says."""
    column = _unit(source, lot, lot.currency, price_unit.currency) if lot.currency else None
    return _unit(source, lot, lot.sign, (column or price_unit).currency) if lot.sign else column


def _price_unit(source: str, bars: Bars, lots: Sequence[Lot]) -> Unit:
    """A price_unit column decides, then the prices or their exchange, then a currency column."""
    unit = currencies.price_unit(bars)
    for lot in lots:
        if lot.price_unit:
            return _unit(source, lot, lot.price_unit, unit.currency)
        stated = _unit(source, lot, text, unit.currency) if (text := lot.currency or lot.sign) else None
        if stated and (not unit.currency or (stated == Unit(unit.currency, 0.01) and unit.size is None)):
            unit = stated
    return unit


def _home(source: str, seen: dict[str, str], pairs: Sequence[Pair], currency: str | None) -> str:
    """The currency that was asked for, or the only one, or the one that all the rates are quoted in."""
    if currency:
        if (unit := currencies.unit(currency)) is None or unit.size != 1:
            raise InputError(f"--currency {currency!r} is not a currency's code, such as USD or ZAR")
        return unit.currency
    if len(seen) < 2:
        return next(iter(seen), "")
    if len(quotes := {pair.quote for pair in pairs}) == 1:
        return quotes.pop()
    mixed, (one, other, *_) = ", ".join(f"{symbol} in {code}" for code, symbol in seen.items()), seen
    fix = "choose one with --currency" if pairs else f"give the exchange rate, as in --rate {one}{other}=FILE"
    raise InputError(f"{source}: mixes currencies ({mixed}); {fix}")


def _rate(source: str, holder: str, code: str, home: str, pairs: Sequence[Pair], end: np.datetime64) -> Rate:
    """The price of `code` in `home`, up to the last bar."""
    found = [pair for pair in pairs if {pair.base, pair.quote} == {code, home}]
    if len(found) != 1:
        raise InputError(f"{source}: has {holder}, which needs one exchange rate, as in --rate {code}{home}=FILE")
    pair, day = found[0], end.astype("datetime64[D]")
    count = int(np.searchsorted(pair.times, end, side="right"))
    if count < 60 or np.median(np.diff(pair.times[:count][-60:])) > STALE:
        raise InputError(f"{pair.source}: a rate's own risk needs at least 60 daily or weekly values up to {day}")
    if end - pair.times[count - 1] > 2 * STALE:
        raise InputError(
            f"{pair.source}: has no rate since {pair.times[count - 1].astype(day.dtype)}, but prices run to {day}"
        )
    return Rate(code, pair.times[:count], pair.close[:count] ** (1 if pair.base == code else -1))
