"""What each `--with` series and kind of event was worth: the same backtest without it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars, input_names
from tailfan.core.forecast import Forecast, returns_ahead
from tailfan.core.recipe import Recipe
from tailfan.features.events import Events
from tailfan.features.outside import Outside
from tailfan.metrics.comparison import compare
from tailfan.metrics.scores import crps


def _without(recipe: Recipe, name: str) -> Recipe:
    members = []
    for member in recipe.members:
        features = [
            replace(one, without=(*one.without, name)) if isinstance(one, Outside | Events) else one
            for one in member.features
        ]
        members.append(replace(member, features=tuple(features)))
    return replace(recipe, name=f"{recipe.name} without {name}", members=tuple(members))


class Ablation:
    """Twins of the first recipe that takes extra inputs, each lacking one of them."""

    def __init__(self, recipes: Sequence[Recipe], panel: Sequence[Bars]) -> None:
        takers = [recipe for recipe in recipes if _without(recipe, "").members != recipe.members]
        self.model = takers[0].name if takers else ""
        self.twins = {name: _without(takers[0], name) for name in input_names(panel)} if takers else {}
        self._losses: dict[str, dict[tuple, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)

    def divert(self, parts: Iterable[tuple[str, Forecast]]) -> Iterator[tuple[str, Forecast]]:
        """Pass on all forecasts but the twins', and keep the losses that `table` needs."""
        hidden = {twin.name for twin in self.twins.values()}
        for model, one in parts:
            if model in hidden or (hidden and model == self.model):
                losses = crps(one.quantiles, returns_ahead(one.bars, one.horizons)[one.rows])
                self._losses[model][one.bars.symbol, one.rows[0]] = one.origins, losses
            if model not in hidden:
                yield model, one

    def table(self, horizons: tuple[int, ...]) -> pd.DataFrame:
        """A row per input and horizon: CRPS with it over CRPS without it, and the Diebold-Mariano test of that."""
        rows, full = [], self._losses[self.model]
        for name, twin in self.twins.items():
            if pairs := [(*full[key], losses) for key, (_, losses) in self._losses[twin.name].items() if key in full]:
                origins, own, other = map(np.concatenate, zip(*pairs, strict=True))
                dates = np.unique(origins, return_inverse=True)[1]
                for column, horizon in enumerate(horizons):
                    rows.append((name, self.model, horizon, *compare(own[:, column], other[:, column], dates, horizon)))
        return pd.DataFrame(rows, columns=["input", "model", "horizon", "ratio", "dm", "p"])
