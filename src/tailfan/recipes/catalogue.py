"""The built-in models by name. A model's code is loaded only when it is asked for."""

from difflib import get_close_matches
from importlib import import_module

from tailfan.core.errors import InputError
from tailfan.core.recipe import Recipe

# Each name is a function of its module, with underscores for hyphens.
_MODULES = {
    "baselines": ("naive", "garch", "har"),
    "sound": ("ensemble", "bnn", "gp", "lstm"),
    "daily_paper": ("paper-bnn", "paper-lstm", "paper-plain-lstm", "paper-gp", "arima"),
    "extensions": ("xgboost", "forest", "transformer", "sparse-gp"),
    "intraday_paper": ("gp-cprice", "gp-direct", "mlp-cprice", "nmp", "persistence"),
}
NAMES = {name: module for module, names in _MODULES.items() for name in names}


def named(name: str) -> Recipe:
    """The built-in recipe called `name`."""
    if name not in NAMES:
        guess = "".join(f" (did you mean {match}?)" for match in get_close_matches(name, NAMES, 1))
        raise InputError(f"unknown model {name!r}{guess}; the models are {', '.join(sorted(NAMES))}")
    return getattr(import_module(f"tailfan.recipes.{NAMES[name]}"), name.replace("-", "_"))()
