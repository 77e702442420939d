"""What a model sees: inputs without answers (`Windows`) and with them (`Examples`)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True, eq=False)
class History:
    """One symbol's features, a row per bar up to its last origin, and the `rows` that are origins."""

    symbol: str
    times: np.ndarray
    features: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Windows:
    """The `length` bars up to each origin, symbol after symbol, held as views of each symbol's features."""

    histories: tuple[History, ...]
    names: tuple[str, ...]
    horizons: tuple[int, ...]
    length: int = 1

    def __len__(self) -> int:
        return sum(len(history.rows) for history in self.histories)

    @property
    def _dtype(self) -> np.dtype:
        return np.promote_types(self.histories[0].features.dtype, np.float32)

    @property
    def symbols(self) -> np.ndarray:
        """Each window's symbol, as a position in `histories`."""
        return np.repeat(np.arange(len(self.histories)), [len(history.rows) for history in self.histories])

    @property
    def origins(self) -> np.ndarray:
        return np.concatenate([history.times[history.rows] for history in self.histories])

    def latest(self) -> np.ndarray:
        """The features at each origin: (windows, features)."""
        return np.concatenate([history.features[history.rows] for history in self.histories], dtype=self._dtype)

    def pick(self, positions: np.ndarray) -> np.ndarray:
        """`latest()[positions]`, without a copy of the rest."""
        order = np.argsort(positions)
        edges = np.cumsum([0, *(len(history.rows) for history in self.histories)])
        picked = np.empty((len(positions), len(self.names)), self._dtype)
        parts = np.split(order, positions[order].searchsorted(edges[1:-1]))
        for history, edge, part in zip(self.histories, edges, parts, strict=False):
            picked[part] = history.features.take(history.rows[positions[part] - edge], axis=0)
        return picked

    def sequences(self) -> np.ndarray:
        """A copy of every window, oldest bar first: (windows, length, features). `packed` avoids the copy."""
        table, ends = self.packed()
        return sliding_window_view(table, self.length, axis=0).swapaxes(1, 2)[ends - self.length + 1]

    def packed(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the windows span, end to end, and the position there of each window's last row."""
        tables, ends, offset = [], [], 0
        for history in self.histories:
            first = history.rows[0] - self.length + 1
            tables.append(history.features[first : history.rows[-1] + 1])
            ends.append(history.rows - first + offset)
            offset += len(tables[-1])
        return np.concatenate(tables, dtype=self._dtype), np.concatenate(ends)


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows with a label per horizon, as (windows, horizons).

    A label is NaN where its target bar lies past the cutoff. `censored` is +1 or -1 where the price stopped at an
    upper or lower limit, so that the label is only a bound, and 0 elsewhere.
    """

    windows: Windows
    labels: np.ndarray
    censored: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)
