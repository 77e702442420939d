"""Windows as one row for each origin and horizon, since the lead time is an input like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailfan.core.errors import FitError
from tailfan.core.windows import Examples, Windows

FEWEST_ROWS = 20
MOST_ROWS = 60_000


@dataclass(frozen=True, eq=False)
class Leads:
    """Named columns over (origin, horizon) pairs, origin after origin. "_horizon" is in bars."""

    columns: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, windows: Windows, first: int = 0) -> Self:
        """The windows from the `first` on."""
        latest, count = windows.latest()[first:], len(windows.horizons)
        places: dict[str, list[int]] = {}
        for place, name in enumerate(windows.names):
            places.setdefault(name.partition("@")[0], []).append(place)
        columns = {name: np.broadcast_to(latest[:, own], (len(latest), count)).ravel() for name, own in places.items()}
        return cls(columns | {"_horizon": np.tile(windows.horizons, len(latest))})

    def __len__(self) -> int:
        return len(self["_horizon"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def where(self, rows: np.ndarray) -> Self:
        return type(self)({name: column[rows] for name, column in self.columns.items()})

    def inputs(self, without: tuple[str, ...] = ()) -> list[str]:
        """The names of the candidate inputs, less those that start with any of `without`."""
        return [name for name in self.columns if not name.startswith(("_", *without))]

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([self[name] for name in names]).astype(float)

    def tables(self, values: np.ndarray, windows: Windows) -> np.ndarray:
        """Values with a row for each pair, as (windows, horizons, ...)."""
        return values.reshape(len(windows), len(windows.horizons), *values.shape[1:])


def training(train: Examples, days: int) -> Leads:
    """One symbol's pairs from its last `days` days, with "_label", "_censored" and the prediction's "_miss".

    The last is the error in volatility. It is read from the target bar's own row, so a fit on returns has it too.
    """
    windows, origins = train.windows, train.windows.origins
    first = int(np.searchsorted(origins, origins[-1] - np.timedelta64(days, "D")))
    first = max(first, len(origins) - MOST_ROWS // len(windows.horizons))
    (history,), labels = windows.histories, train.labels[first:].ravel()
    targets = np.minimum(history.rows[first:, None] + windows.horizons, len(history.features) - 1)
    misses = history.features[targets, [windows.names.index(f"_error@{horizon}") for horizon in windows.horizons]]
    extra = {"_label": labels.astype(np.float32), "_censored": train.censored[first:].ravel(), "_miss": misses.ravel()}
    leads = Leads({**Leads.of(windows, first).columns, **extra}).where(np.isfinite(labels))
    if min(np.count_nonzero(leads["_horizon"] == horizon) for horizon in windows.horizons) < FEWEST_ROWS:
        raise FitError(f"fewer than {FEWEST_ROWS} outcomes were known to learn from")
    if np.ptp(leads["_label"]) == 0:
        raise FitError("the price had not moved")
    return leads


def within(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays that `under` put under `prefix`."""
    return {name.removeprefix(f"{prefix}."): one for name, one in arrays.items() if name.startswith(f"{prefix}.")}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": one for name, one in arrays.items()}
