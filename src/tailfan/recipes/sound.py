"""Our own recipe: scale-free inputs, returns as the target, observation noise and online calibration."""

from dataclasses import replace

from tailfan.core.recipe import Calibration, Member, Recipe
from tailfan.features.calendar import Timing
from tailfan.features.events import Events, Recurrence
from tailfan.features.limit import AtLimit
from tailfan.features.outside import Outside
from tailfan.features.trend import Trend
from tailfan.features.volatility import ScaledReturn, Volatility
from tailfan.features.volume import Volume
from tailfan.recipes.baselines import har

FEATURES = (Volatility(), Trend(), Volume(), Timing(), Recurrence(), AtLimit(), Events(), Outside())
MARKET = ("range", "range 5", "usual", "trend 3", "trend 15", "volume")
# Small short-term effects that had the same sign in four markets before 2015. One share's history is too short to
# find them, so the prior starts there, and the data may overrule it. Those of a price limit are from Shenzhen.
LEANINGS = (
    ("return", 0.2, 0.0),
    ("return before", -0.15, -0.1),
    ("echo", 0.1, 0.0),
    ("trend under stress", 0.0, -0.1),
    ("trend in a flare", -0.1, -0.2),
    ("run", 0.0, -0.1),
    ("close in range", -0.2, -0.1),
    ("closes in range", -0.4, -0.3),
    ("edge echo", 0.2, 0.05),
    ("turn of the month", 0.2, 0.3),
    ("after a holiday", 0.1, 0.0),
    ("before a holiday", 0.1, 0.0),
    ("return before a break", 0.1, 0.0),
    ("at the limit", 1.0, 0.4),
    ("locked at the limit", 2.0, 1.2),
)


def bnn() -> Recipe:
    from tailfan.models.neural.bnn import BayesianNetwork

    member = Member(
        BayesianNetwork(leanings=LEANINGS), FEATURES, ScaledReturn(), pooled=True, market=MARKET, compact=True
    )
    return Recipe("bnn", (member,), Calibration())


def ensemble() -> Recipe:
    """The network reads the next few days best, and each symbol's own log-HAR the next month."""
    network, own = bnn().members[0], har().members[0]
    members = replace(network, weight=(0.88, 0.82, 0.6)), replace(own, weight=(0.12, 0.18, 0.4))
    return Recipe("ensemble", members, Calibration())


def gp() -> Recipe:
    from tailfan.models.gp.model import RecentGP

    return Recipe("gp", (Member(RecentGP(), (Volatility(), Volume(), Outside()), ScaledReturn()),), Calibration())


def lstm() -> Recipe:
    from tailfan.models.neural.lstm import Lstm

    member = Member(
        Lstm(), (Volatility(), Trend(), Volume(), Timing(), Events(), Outside()), ScaledReturn(), pooled=True, window=20
    )
    return Recipe("lstm", (member,), Calibration())
