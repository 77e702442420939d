"""The study's tables that need fits of their own: relevances in two periods, and one share's model on another."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from tailfan.api.intraday.trial import YEAR, Trial
from tailfan.core.errors import FitError
from tailfan.core.model import State
from tailfan.core.quantiles import MIDDLE
from tailfan.core.recipe import Member
from tailfan.engine.inputs import Inputs, Pool, compute
from tailfan.recipes.intraday_paper import Pair

MOST_TRANSFERS = 6


def _pool(member: Member, trial: Trial) -> Pool:
    inputs = compute(member, trial.bars, trial.horizons)
    assert isinstance(inputs, Inputs), "the study screens its symbols"
    return Pool(trial.bars.symbol, member, trial.horizons, (inputs,))


def _fit(pool: Pool, since: np.datetime64, cutoff: np.datetime64, seed: int) -> State | None:
    """None where the period is too short to learn from."""
    with suppress(FitError):
        if train := pool.examples(cutoff, since):
            return pool.member.model.fit(train, None, seed)
    return None


def relevances(trial: Trial, chain: Pair, seed: int) -> pd.DataFrame:
    """Table 3: each input's share of the relevance at short leads, in the two halves of the training period."""
    pool, days = _pool(chain["return"].members[0], trial), trial.bars.days[trial.training]
    middle = days[len(days) // 2]
    shares: dict[str, dict[str, float | str]] = {}
    for period, dates in {"first": (days[0], middle), "second": (middle, trial.start)}.items():
        state = _fit(pool, *dates, seed)
        for name, share in state.diagnostics.items() if state else ():
            error, found, candidate = name.partition(" relevance: ")
            if found:
                shares.setdefault(candidate, {"input": candidate})[f"{error}_{period}"] = share
    return pd.DataFrame(list(shares.values()))


def transfer(trials: Sequence[Trial], chain: Pair, seed: int) -> pd.DataFrame:
    """The MAE on each symbol of each symbol's model, for the first six, and its ratio to that of the symbol's own.

    All are fitted on the year before the latest of their starts and tested on the year after, so that none has seen
    another's future. Symbols with different inputs are not paired.
    """
    trials, rows = trials[:MOST_TRANSFERS], []
    cutoff = max(trial.start for trial in trials)
    for quantity, recipe in chain.items() if len(trials) > 1 else ():
        member = recipe.members[0]
        each = [_pool(member, trial) for trial in trials]
        states = {pool: state for pool in each if (state := _fit(pool, cutoff - YEAR, cutoff, seed))}
        for pool in states:
            if (test := pool.examples(cutoff + YEAR, cutoff)) is None:
                continue
            scale = pool.inputs[0].scale[test.windows.histories[0].rows]
            actual, errors = member.target.decode(test.labels, scale), {}
            for source in (source for source in states if source.names == pool.names):
                median = member.model.predict(states[source], test.windows, seed).quantiles[..., MIDDLE]
                errors[source.key] = np.nanmean(np.abs(actual - member.target.decode(median, scale)))
            rows += [(pool.key, quantity, source, mae, mae / errors[pool.key]) for source, mae in errors.items()]
    return pd.DataFrame(rows, columns=["symbol", "quantity", "fitted_on", "mae", "ratio"])
