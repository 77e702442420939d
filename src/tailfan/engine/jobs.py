"""One unit of work: fit a pool at a cutoff, and forecast its origins until the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.model import State
from tailfan.core.seeds import derive
from tailfan.engine.inputs import Pool
from tailfan.engine.schedule import Fold


@dataclass(frozen=True, eq=False)
class Outcome:
    """A job's fit and, for each of its spans, the quantiles and the model's share; or in `error` why it has none."""

    state: State | None = None
    tables: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """The fit sees only dates before `cutoff`. `spans` maps positions in the pool to the rows to forecast from.

    It holds no data, so that a pool is sent to a worker once however many jobs use it.
    """

    cutoff: np.datetime64
    spans: Mapping[int, range]
    seed: int

    @classmethod
    def plan(cls, pool: Pool, fold: Fold, origins: Mapping[str, range], seed: int) -> "Job | None":
        """The pool's job for a fold's `origins`. One that gains enough history in mid-fold has its first fit then."""
        spans = {}
        for position, one in enumerate(pool.inputs):
            if (rows := origins.get(one.symbol)) and rows.stop > one.first:
                spans[position] = range(max(rows.start, one.first), rows.stop)
        if not spans:
            return None
        ready = min(one.times[one.first] for one in pool.inputs if one.first < len(one.times))
        return cls(max(fold.start, ready.astype("datetime64[D]")), spans, seed + pool.member.seed)

    @property
    def fit_seed(self) -> int:
        return derive(self.seed, "fit", self.cutoff)

    def run(self, pool: Pool, state: State | None = None) -> Outcome:
        """Fit, unless `state` is given, and forecast."""
        try:
            return self._predict(pool, state or self._fit(pool))
        except FitError as error:
            return Outcome(error=f"the fit at {self.cutoff} failed: {error}")

    def _fit(self, pool: Pool) -> State:
        train, validation = pool.split(self.cutoff)
        if train is None:
            raise FitError("the price had not moved, or no outcome was known by then")
        return pool.member.model.fit(train, validation, self.fit_seed)

    def _predict(self, pool: Pool, state: State) -> Outcome:
        origins = [(pool.inputs[position], np.arange(rows.start, rows.stop)) for position, rows in self.spans.items()]
        windows = pool.windows([one.history(rows, rows[-1] + 1) for one, rows in origins])
        prediction = pool.member.model.predict(state, windows, derive(self.seed, "predict"))
        shares = prediction.model_share
        shares = np.full(prediction.quantiles.shape[:2], np.nan) if shares is None else shares
        tables, start = [], 0
        for one, rows in origins:
            span = slice(start, start := start + len(rows))
            table = pool.member.target.decode(prediction.quantiles[span], one.scale[rows, :, None])
            if not np.isfinite(table).all():
                raise FitError(f"its forecasts of {one.symbol} are not finite")
            tables.append((table.astype(np.float32, copy=False), shares[span].copy()))
        return Outcome(state, tables, prediction.notes)
