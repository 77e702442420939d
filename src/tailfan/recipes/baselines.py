"""The forecasts to beat."""

from tailfan.core.recipe import Calibration, Member, Recipe
from tailfan.features.component import DeflatedReturn, DeflatedReturns
from tailfan.features.ranges import RangeAverages, SeasonalReturn
from tailfan.features.returns import LogReturn, Returns
from tailfan.models.baselines.har import Har
from tailfan.models.baselines.naive import Naive


def naive() -> Recipe:
    return Recipe("naive", (Member(Naive(), (Returns(),), LogReturn()),))


def garch() -> Recipe:
    from tailfan.models.baselines.garch import Garch

    return Recipe("garch", (Member(Garch(), (DeflatedReturns(),), DeflatedReturn()),))


def har() -> Recipe:
    return Recipe("har", (Member(Har(), (RangeAverages(),), SeasonalReturn()),), Calibration())
