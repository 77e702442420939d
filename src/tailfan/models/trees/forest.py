"""A random forest: scikit-learn grows the trees, which are kept as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tailfan.core.windows import Windows
from tailfan.models.trees.committee import Committee


@dataclass(frozen=True)
class Forest(Committee):
    """`trees` trees, each on up to `rows` rows of its half, with `leaf` rows or more in a leaf.

    A split chooses among a random share `columns` of the features.
    """

    trees: int = 60
    rows: int = 3000
    leaf: int = 30
    columns: float = 0.2

    @property
    def pairs(self) -> int:
        return -(-self.trees // 2)

    def grow(
        self, windows: Windows, targets: np.ndarray, halves: list[np.ndarray], rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        from sklearn.tree import DecisionTreeRegressor

        grown = []
        for half in halves:
            rows = rng.choice(half, min(self.rows, len(half)), replace=False)
            learner = DecisionTreeRegressor(
                min_samples_leaf=self.leaf, max_features=float(self.columns), random_state=rng.integers(2**31)
            )
            grown.append(learner.fit(windows.pick(rows), targets[rows]).tree_)
        return {
            "roots": np.cumsum([0, *(tree.node_count for tree in grown[:-1])]),
            "children": np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in grown]),
            "columns": np.concatenate([tree.feature for tree in grown]),
            "thresholds": np.concatenate([tree.threshold for tree in grown]),
            "values": np.concatenate([tree.value[..., 0] for tree in grown]),
        }

    def votes(self, arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
        """A tree's nodes are numbered from its root, and a leaf has a negative column."""
        children, columns, thresholds = arrays["children"].ravel(), arrays["columns"], arrays["thresholds"]
        leaves, flat = np.repeat(arrays["roots"][:, None], len(inputs), axis=1), inputs.ravel()
        for root, reached in zip(arrays["roots"], leaves, strict=True):
            rows, nodes = np.arange(len(inputs)), reached
            while (inner := columns[nodes] >= 0).any():
                rows, nodes = rows[inner], nodes[inner]
                right = flat[rows * inputs.shape[1] + columns[nodes]] > thresholds[nodes]
                reached[rows] = nodes = root + children[2 * nodes + right]
        return arrays["values"][leaves]
