"""The daily paper's recipes as printed. Each imports its own model, so that only the networks load JAX."""

from dataclasses import replace

from tailfan.core.model import Model
from tailfan.core.recipe import Member, Recipe
from tailfan.features.indicators import LeakedTargetDay, PaperIndicators
from tailfan.features.price import Price
from tailfan.features.returns import LogReturn, Returns
from tailfan.models.composite.standardized import Standardized

WINDOW = 60
TEST = 0.2
# A quarter of the first 80% of the bars, which makes the paper's split of 60, 20 and 20.
VALIDATION = 0.25
# The indicators' warm-up, a window, and enough bars after those to train on and to hold out.
HISTORY = 200


def _printed(name: str, model: Model) -> Recipe:
    features = (PaperIndicators(),)
    member = Member(Standardized(model), features, Price(), window=WINDOW, validation=VALIDATION, history=HISTORY)
    return Recipe(name, (member,))


def paper_bnn() -> Recipe:
    from tailfan.models.neural.paper_bnn import PaperBnn

    return _printed("paper-bnn", PaperBnn())


def paper_lstm() -> Recipe:
    from tailfan.models.neural.paper_lstm import PaperLstm

    return _printed("paper-lstm", PaperLstm())


def paper_plain_lstm() -> Recipe:
    from tailfan.models.neural.paper_lstm import PaperLstm

    return _printed("paper-plain-lstm", PaperLstm(dropout=0.0, passes=1, observation_noise=True))


def paper_gp() -> Recipe:
    from tailfan.models.gp.model import ExactGP

    return _printed("paper-gp", ExactGP())


def arima() -> Recipe:
    from tailfan.models.baselines.arima import Arima

    member = Member(Arima(), (Returns(),), LogReturn(), window=WINDOW, validation=VALIDATION, history=HISTORY)
    return Recipe("arima", (member,))


def is_printed(recipe: Recipe) -> bool:
    """Whether the recipe reads the paper's features."""
    return any(isinstance(feature, PaperIndicators) for member in recipe.members for feature in member.features)


def leaked(recipe: Recipe) -> Recipe:
    """The diagnostic's twin, which also sees the open, high and low of the day that it forecasts."""
    members = tuple(replace(member, features=(*member.features, LeakedTargetDay())) for member in recipe.members)
    return replace(recipe, name=f"leaked-{recipe.name}", members=members)


def reseeded(recipe: Recipe, step: int) -> Recipe:
    """The same recipe as it would run with `step` added to the seed."""
    members = tuple(replace(member, seed=member.seed + step) for member in recipe.members)
    return replace(recipe, name=f"{recipe.name} (seed +{step})", members=members)
