"""Our own recipe: scale-free inputs, returns as the target, observation noise and online calibration."""

from dataclasses import replace

from tailfan.core.recipe import Calibration, Member, Recipe
from tailfan.features.calendar import Recurrence, Timing
from tailfan.features.outside import Outside
from tailfan.features.volatility import ScaledReturn, Volatility
from tailfan.features.volume import Volume
from tailfan.recipes.baselines import garch

FEATURES = (Volatility(), Volume(), Timing(), Recurrence(), Outside())
MARKET = ("range", "range 5", "range 20", "usual", "return", "trend 3", "trend 15", "volume")


def bnn() -> Recipe:
    from tailfan.models.neural.bnn import BayesianNetwork

    member = Member(BayesianNetwork(), FEATURES, ScaledReturn(), pooled=True, market=MARKET, compact=True)
    return Recipe("bnn", (member,), Calibration())


def ensemble() -> Recipe:
    network, baseline = bnn().members[0], garch().members[0]
    members = replace(network, weight=(0.85, 0.8, 0.75)), replace(baseline, weight=(0.15, 0.2, 0.25))
    return Recipe("ensemble", members, Calibration())


def gp() -> Recipe:
    from tailfan.models.gp.model import RecentGP

    return Recipe("gp", (Member(RecentGP(), (Volatility(), Volume(), Outside()), ScaledReturn()),), Calibration())


def lstm() -> Recipe:
    from tailfan.models.neural.lstm import Lstm

    member = Member(Lstm(), (Volatility(), Volume(), Timing(), Outside()), ScaledReturn(), pooled=True, window=20)
    return Recipe("lstm", (member,), Calibration())
