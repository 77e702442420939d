"""A portfolio's scenarios today, and its value at risk at each origin of the past."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from tailfan.core import quantiles
from tailfan.core.forecast import Forecast, returns_ahead
from tailfan.core.seeds import derive
from tailfan.exposure import dependence, measures, scenarios
from tailfan.exposure.market import Market, with_rates

SCENARIOS, PAST_SCENARIOS = 20_000, 4_000
_REESTIMATE = 5  # Origins of a backtest that share a correlation matrix.


def _exposure(market: Market, weights: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """The portfolio's move for a move of one deviation in each series."""
    foreign = market.rates >= 0
    held = np.bincount(market.rates[foreign], weights[foreign], len(tables)).astype(float)
    held[: len(weights)] = weights
    return held * quantiles.deviation(tables)


def simulate(market: Market, weights: np.ndarray, forecasts: Sequence[Forecast], seed: int) -> dict[int, np.ndarray]:
    """For each horizon, the holdings' simple returns in the home currency, as (holdings, scenarios)."""
    own, volatility = np.array([one.quantiles[-1] for one in forecasts]), market.rate_volatility()[:, -1]
    horizons, present = forecasts[0].horizons, market.present
    tables = [with_rates(own[:, column], volatility, horizon) for column, horizon in enumerate(horizons)]
    history = dependence.shocks(market.prices[:, max(0, present - dependence.WINDOW - 100) : present])
    copula = scenarios.Copula(len(history), SCENARIOS, derive(seed, "scenarios"))
    scores = copula.scores(dependence.correlation(history, market.clocks), _exposure(market, weights, tables[0]))
    return {h: market.at_home(scenarios.returns(table, scores)) for h, table in zip(horizons, tables, strict=True)}


def walk(
    market: Market, weights: np.ndarray, forecasts: Sequence[Sequence[Forecast]], horizons: tuple[int, ...], seed: int
) -> dict[str, list]:
    """Columns with a row per horizon and origin, spaced so that outcomes do not overlap. `forecasts` is by holding.

    The weights are restored at every origin. A holding with no forecast or outcome there is out of both the figure
    and the result, and its move over a missing bar counts at its last one. An origin needs half the portfolio.
    """
    places = [[np.searchsorted(market.times, one.origins) for one in own] for own in forecasts]
    part, row = np.full((2, len(weights), len(market.times)), -1, np.int32)
    outcomes = np.full((len(market.prices), len(market.times), len(horizons)), np.nan, np.float32)
    for holding, own in enumerate(forecasts):
        for index, (one, place) in enumerate(zip(own, places[holding], strict=True)):
            part[holding, place], row[holding, place] = index, np.arange(len(place))
            outcomes[holding, place] = np.expm1(returns_ahead(one.bars, horizons)[one.rows])
    rates, volatility = market.prices[len(weights) :], market.rate_volatility()
    for column, horizon in enumerate(horizons):
        outcomes[len(weights) :, :-horizon, column] = rates[:, horizon:] / rates[:, :-horizon] - 1
    outcomes = market.at_home(outcomes)
    covered = np.einsum("i,itk->tk", np.abs(weights), np.isfinite(outcomes))
    usable = (covered >= 0.499 * np.abs(weights).sum()) & np.isfinite(volatility).all(axis=0)[:, None]

    history, made = dependence.shocks(market.prices), defaultdict(list)
    copula = scenarios.Copula(len(history), PAST_SCENARIOS, derive(seed, "scenarios"))
    due, estimated = np.zeros(len(horizons), int), -_REESTIMATE
    for time in np.flatnonzero(usable.any(axis=1)).tolist():
        latest = np.zeros((len(weights), len(horizons), len(quantiles.SCORES)), np.float32)
        for holding in np.flatnonzero(part[:, time] >= 0).tolist():
            latest[holding] = forecasts[holding][part[holding, time]].quantiles[row[holding, time]]
        for column in np.flatnonzero(usable[time] & (due <= time)).tolist():
            tables = with_rates(latest[:, column], volatility[:, time], horizons[column])
            held = weights * np.isfinite(outcomes[:, time, column])
            if time >= estimated + _REESTIMATE:
                matrix = dependence.correlation(history[:, : time + 1], market.clocks)
                scores, estimated = copula.scores(matrix, _exposure(market, held, tables)), time
            gains = held.astype(np.float32) @ market.at_home(scenarios.returns(tables, scores))
            due[column] = (
                _next_origin(part[held != 0, time : time + 2 * horizons[column]] >= 0, horizons[column]) + time
            )
            result = {"return": held @ np.nan_to_num(outcomes[:, time, column]), "covered": covered[time, column]}
            entry = {"horizon": horizons[column], "origin": market.times[time], **result, **_tails(gains)}
            for name, value in entry.items():
                made[name].append(value)
    return made


def _next_origin(traded: np.ndarray, horizon: int) -> int:
    """The steps until every holding's outcome is in, bar those suspended. `traded` marks their bars from now on."""
    matured = (traded.cumsum(axis=1) > horizon).argmax(axis=1)
    return max(horizon, int(matured.max(initial=0)))


def _tails(gains: np.ndarray) -> Mapping[str, float]:
    made = {}
    for name, side in measures.SIDES.items():
        losses = -side * gains.astype(float)
        made[f"var_99_{name}"] = measures.tail(losses, measures.VAR_LEVEL)[0]
        made[f"var_975_{name}"], beyond = measures.tail(losses, measures.ES_LEVEL)
        made[f"es_975_{name}"], made[f"es_spread_{name}"] = losses[beyond].mean(), losses[beyond].std()
    return made
