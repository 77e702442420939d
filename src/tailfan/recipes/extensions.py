"""The rivals and extensions that the daily paper proposes, each in a sound form."""

from tailfan.core.model import Model
from tailfan.core.recipe import Calibration, Member, Recipe
from tailfan.features.volatility import ScaledReturn
from tailfan.recipes import sound


def _pooled(name: str, model: Model, window: int = 1) -> Recipe:
    member = Member(
        model, sound.FEATURES, ScaledReturn(), pooled=True, window=window, market=sound.MARKET, compact=True
    )
    return Recipe(name, (member,), Calibration())


def xgboost() -> Recipe:
    from tailfan.models.trees.boosted import BoostedTrees

    return _pooled("xgboost", BoostedTrees())


def forest() -> Recipe:
    from tailfan.models.trees.forest import Forest

    return _pooled("forest", Forest())


def transformer() -> Recipe:
    from tailfan.models.neural.transformer import Transformer

    return _pooled("transformer", Transformer(), window=16)


def sparse_gp() -> Recipe:
    from tailfan.models.gp.sparse import SparseGP

    return _pooled("sparse-gp", SparseGP())
