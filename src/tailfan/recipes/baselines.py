"""The forecasts to beat."""

from tailfan.core.recipe import Member, Recipe
from tailfan.features.component import DeflatedReturn, DeflatedReturns
from tailfan.features.returns import LogReturn, Returns
from tailfan.models.baselines.garch import Garch
from tailfan.models.baselines.naive import Naive


def naive() -> Recipe:
    return Recipe("naive", (Member(Naive(), (Returns(),), LogReturn()),))


def garch() -> Recipe:
    return Recipe("garch", (Member(Garch(), (DeflatedReturns(),), DeflatedReturn()),))
