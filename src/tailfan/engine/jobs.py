"""One unit of work: fit a pool at a cutoff, and forecast its origins until the next."""

from dataclasses import dataclass, field

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.forecast import Forecast
from tailfan.core.model import State
from tailfan.core.seeds import derive
from tailfan.engine.inputs import Inputs, Pool
from tailfan.engine.schedule import Fold


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a job made, or in `error` why it made nothing."""

    state: State | None = None
    forecasts: list[Forecast] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """`origins` pairs symbols with their rows to forecast. The fit sees only dates before `cutoff`."""

    pool: Pool
    cutoff: np.datetime64
    origins: tuple[tuple[Inputs, np.ndarray], ...]
    seed: int

    @classmethod
    def plan(cls, pool: Pool, fold: Fold, seed: int) -> "Job | None":
        """The pool's job in a fold. A pool that gains enough history in mid-fold has its first fit then."""
        spans = [(one, np.arange(max(one.first, one.row(fold.start)), one.row(fold.end))) for one in pool.inputs]
        origins = tuple((one, rows) for one, rows in spans if len(rows))
        if not origins:
            return None
        ready = min(one.days[one.first] for one in pool.inputs)
        return cls(pool, max(fold.start, ready), origins, seed)

    def run(self) -> Outcome:
        try:
            return self.predict(self.fit())
        except FitError as error:
            return Outcome(error=f"the fit at {self.cutoff} failed: {error}")

    def fit(self) -> State:
        train, validation = self.pool.split(self.cutoff)
        if train is None:
            raise FitError("no outcome was known by then")
        return self.pool.member.model.fit(train, validation, derive(self.seed, "fit", self.cutoff))

    def predict(self, state: State) -> Outcome:
        member = self.pool.member
        windows = self.pool.windows([one.history(rows, rows[-1] + 1) for one, rows in self.origins])
        prediction = member.model.predict(state, windows, derive(self.seed, "predict"))
        shares = prediction.model_share
        if shares is None:
            shares = np.full(prediction.quantiles.shape[:2], np.nan)
        forecasts, start = [], 0
        for one, rows in self.origins:
            span = slice(start, start := start + len(rows))
            table = member.target.decode(prediction.quantiles[span], one.scale[rows, :, None]).astype(np.float32)
            if not np.isfinite(table).all():
                raise FitError(f"its forecasts of {one.bars.symbol} are not finite")
            forecasts.append(Forecast(one.bars, rows, self.pool.horizons, table, shares[span]))
        return Outcome(state, forecasts, prediction.notes)
