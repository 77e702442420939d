"""Gradient-boosted trees by XGBoost, kept in its own binary JSON."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tailfan.core.errors import extra
from tailfan.core.windows import Windows
from tailfan.models.trees.committee import Committee


@dataclass(frozen=True)
class BoostedTrees(Committee):
    """For each half, on up to `rows` of its rows, `trees` rounds of `depth` levels at a learning rate of `rate`.

    A leaf holds `leaf` rows or more, and a tree sees a random share `columns` of the features.
    """

    trees: int = 80
    depth: int = 3
    rate: float = 0.07
    leaf: int = 100
    columns: float = 0.4
    rows: int = 50_000

    @property
    def pairs(self) -> int:
        return 1

    def grow(
        self, windows: Windows, targets: np.ndarray, halves: list[np.ndarray], rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        xgboost = extra("xgboost", "trees")
        # Fits run side by side, and one thread gives the same sums on any machine.
        settings = {"nthread": 1, "max_bin": 32, "base_score": 0.0, "max_depth": self.depth, "eta": self.rate}
        settings |= {"min_child_weight": self.leaf, "lambda": self.leaf, "colsample_bytree": self.columns}
        arrays = {}
        for number, half in enumerate(halves):
            rows = np.sort(rng.permutation(half)[: self.rows])
            data = xgboost.QuantileDMatrix(windows.pick(rows), targets[rows], max_bin=settings["max_bin"], nthread=1)
            booster = xgboost.train(settings | {"seed": int(rng.integers(2**31))}, data, self.trees)
            arrays[f"booster {number}"] = np.frombuffer(booster.save_raw("ubj"), np.uint8)
        return arrays

    def votes(self, arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
        xgboost, votes = extra("xgboost", "trees"), []
        for number in range(2 * self.pairs):
            booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(arrays[f"booster {number}"]))
            votes.append(booster.inplace_predict(inputs, strict_shape=True))
        return np.array(votes)
